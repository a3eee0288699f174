// What the reduction and the scan share: each thread works through a run of adjacent elements.
//
// A warp moves its 32 runs between global and shared memory as one piece, so global accesses are
// wide and adjacent whatever the element's size. Elements are only ever combined with their
// neighbours, left to right, and never with padding, so an operation needs no identity.
//
// On a GPU a fault ends only its own thread. Whoever would then take a value from it faults too,
// which the first fault hides: the operation never sees a value that nobody made.
#pragma once

#include <cxo/block.hpp>
#include <cxo/copy_async.hpp>
#include <cxo/shared.hpp>
#include <cxo/target.hpp>
#include <cxo/vec.hpp>
#include <cxo/warp.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cxo::detail {

// The largest power of two, up to 16, that divides `bytes`.
constexpr std::size_t widest_access(std::size_t bytes) noexcept {
  return least(bytes & (0 - bytes), 16);
}

// Room for N elements, which need no default constructor.
template <class T, std::size_t N, std::size_t Alignment = widest_access(N * sizeof(T))>
union alignas(Alignment > alignof(T) ? Alignment : alignof(T)) [[gnu::may_alias]] pack {
  // NOLINTNEXTLINE(modernize-use-equals-default): T's constructor must not run
  CXO_INLINE pack() noexcept {}
  pack(const pack &) = default;
  pack &operator=(const pack &) = default;
  // A union has no assignment of its own where T's is not trivial.
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): the ranges of memmove may overlap
  CXO_INLINE pack &operator=(const pack &other) noexcept
    requires(!std::is_trivially_copy_assignable_v<T>)
  {
    __builtin_memmove(static_cast<void *>(at), other.at, sizeof at);
    return *this;
  }

  T at[N];
};

// The combination of the values added so far.
template <class T> struct running {
  // Empty ones are shuffled too, so their bytes must be defined.
  CXO_INLINE running() noexcept { __builtin_memset(static_cast<void *>(&value), 0, sizeof value); }
  CXO_INLINE running(const pack<T, 1, 1> &held, bool valid) noexcept : value(held), any(valid) {}

  CXO_INLINE T &get() noexcept { return value.at[0]; }
  CXO_INLINE void set(const T &next) noexcept {
    __builtin_memcpy(static_cast<void *>(value.at), __builtin_addressof(next), sizeof(T));
    any = true;
  }
  template <class Op> CXO_INLINE void add(const T &next, Op &op) {
    set(any ? static_cast<T>(op(static_cast<const T &>(get()), next)) : next);
  }

  pack<T, 1, 1> value;
  bool any = false;
};

// How elements of up to `Size` bytes are dealt out to a block of `Warps` warps.
template <std::size_t Size, unsigned Warps, std::size_t RunBytes> struct run_layout {
  // Larger elements stay in global memory.
  static constexpr bool staged = Size <= 128;
  // The elements that a thread reads at once.
  static constexpr unsigned piece =
      16 / widest_access(Size) * Size <= 48 ? 16 / widest_access(Size) : 1;
  // An odd number of pieces starts the lanes' runs in different banks.
  static constexpr unsigned pieces =
      RunBytes < piece * Size ? 1 : (RunBytes / piece / Size - 1) | 1;
  static constexpr unsigned run = pieces * piece, per_warp = 32 * run;
  static constexpr unsigned warps = Warps, threads = 32 * Warps, per_block = Warps * per_warp;

  // How many of `size` elements lie in a warp's part that starts at `first`.
  CXO_INLINE static unsigned in_warp(std::size_t first, std::size_t size) noexcept {
    return first < size ? static_cast<unsigned>(least(size - first, per_warp)) : 0;
  }
  // How many of a warp's `count` lie in this lane's run.
  CXO_INLINE static unsigned in_lane(unsigned count) noexcept {
    const unsigned first = warp::lane() * run;
    return first < count ? static_cast<unsigned>(least(count - first, run)) : 0;
  }
  CXO_INLINE static unsigned busy_lanes(unsigned count) noexcept { return (count + run - 1) / run; }

  // This warp's shared memory for its part.
  template <class T> CXO_INLINE static T *stage() noexcept {
    // An asynchronous copy is slower if the lines of its source and its target do not match.
    alignas(128) static shared_array<T, Warps * per_warp> parts;
    return parts.data() + warp::rank() * per_warp;
  }
};

CXO_INLINE void expect_whole_warp() noexcept {
  if (on_gpu())
    expect(warp::ballot(true) == warp::all_lanes, "another thread has faulted");
}

CXO_INLINE void sync_without_faults() noexcept {
  expect(block::sync_count(true) == block::size(), "another thread has faulted");
}

// The warp copies the whole units of `Width` among `bytes`, which are at most `Most`.
template <std::size_t Width, bool ToShared, unsigned Most>
CXO_INLINE void copy_units(void *to, const void *from, unsigned bytes) noexcept {
  using unit = std::conditional_t<(Width < 4), vec<unsigned char, Width>,
                                  vec<std::uint32_t, (Width + 3) / 4>>;
  for (unsigned first = 0; first < Most / Width; first += 32) {
    unroll<Width == 16 ? 0 : 8>();
    const unsigned i = first + warp::lane();
    if (i >= bytes / Width)
      continue;
    unit &target = static_cast<unit *>(to)[i];
    const unit &source = static_cast<const unit *>(from)[i];
    if constexpr (!ToShared) {
      // Results must not push out the lines that other blocks have prefetched.
      cxo::store<cache::streaming>(target, source);
      continue;
    } else if constexpr (Width >= 4) {
      if (target::supports<"sm_80">()) {
        cxo::copy_async(target, source);
        continue;
      }
    }
    target = source;
  }
}

// The warp copies its part to or from its stage, and sees all of it afterwards.
template <bool ToShared, unsigned Most, class T>
CXO_INLINE void copy_part(T *to, const T *from, unsigned count) noexcept {
  constexpr unsigned most = Most * sizeof(T);
  const unsigned bytes = count * unsigned{sizeof(T)};
  warp::sync();
  if (!is_aligned(ToShared ? from : to, 16)) {
    copy_units<least(alignof(T), 16), ToShared, most>(to, from, bytes);
  } else if (count == Most) {
    copy_units<16, ToShared, most>(to, from, most);
  } else {
    copy_units<16, ToShared, most>(to, from, bytes);
    if (const unsigned i = bytes / 16 * 16 + warp::lane(); i < bytes)
      reinterpret_cast<unsigned char *>(to)[i] = reinterpret_cast<const unsigned char *>(from)[i];
  }
  if (ToShared && target::supports<"sm_80">())
    wait_copies();
  warp::sync();
}

// This lane's run of the `count` elements at `part`.
template <class Layout, class T> CXO_INLINE const T *load_run(const T *part, unsigned count) {
  if constexpr (Layout::staged) {
    T *const stage = Layout::template stage<T>();
    copy_part<true, Layout::per_warp>(stage, part, count);
    return stage + warp::lane() * Layout::run;
  } else {
    return part + least(warp::lane() * Layout::run, count);
  }
}

// Adds a run to `total`. With an `out`, which may be `run`, it writes each step there.
template <class Layout, class In, class T, class Op, class Out = std::nullptr_t>
CXO_INLINE void add_run(running<T> &total, const In *run, unsigned count, Op &op, Out out = {}) {
  constexpr bool writes = std::is_pointer_v<Out>;
  const unsigned whole = Layout::staged ? count / Layout::piece : 0;
  for (unsigned piece = 0; piece < whole; ++piece) {
    unroll<Layout::piece <= 4 ? 4 : 1>();
    const auto values = reinterpret_cast<const pack<In, Layout::piece> *>(run)[piece];
    pack<T, Layout::piece> results;
    for (unsigned i = 0; i < Layout::piece; ++i) {
      unroll();
      total.add(static_cast<T>(values.at[i]), op);
      results.at[i] = total.get();
    }
    if constexpr (writes)
      reinterpret_cast<pack<T, Layout::piece> *>(out)[piece] = results;
  }
  for (unsigned i = whole * Layout::piece; i < count; ++i) {
    unroll<1>();
    total.add(static_cast<T>(run[i]), op);
    if constexpr (writes)
      out[i] = total.get();
  }
}

// Each of the first `busy` lanes has a value, and gets the combination of those up to its own.
template <class T, class Op> CXO_INLINE void scan_lanes(running<T> &mine, unsigned busy, Op &op) {
  for (unsigned step = 1; step < 32; step *= 2) {
    expect_whole_warp();
    const auto below = warp::shuffle_up(mine.value, step);
    if (warp::lane() >= step && warp::lane() < busy)
      mine.set(static_cast<T>(op(below.at[0], static_cast<const T &>(mine.get()))));
  }
  expect_whole_warp();
}

} // namespace cxo::detail
