// The kernel of `cxo::transform`.
#pragma once

#include <cxo/detail/runs.hpp>
#include <cxo/slice.hpp>

#include <cstddef>

namespace cxo::detail {

template <class Out, class... In> struct transform_layout {
  static constexpr std::size_t largest = [] {
    std::size_t most = sizeof(Out);
    ((most = sizeof(In) > most ? sizeof(In) : most), ...);
    return most;
  }();
  // The adjacent elements that a thread takes with one access.
  static constexpr unsigned width = largest <= 8 && 16 % largest == 0 ? 16 / largest : 1;
  // How many such accesses it has under way to each input: 32 bytes in all keep memory busy, and
  // more are slower.
  static constexpr unsigned depth = least(1 + 31 / (width * (sizeof(In) + ...)), 4);
  static constexpr unsigned threads = 128, per_block = threads * width * depth;
};

// A thread's `Depth` accesses to an input of `count` packs, a block's threads apart.
template <class T, unsigned Width, unsigned Depth, unsigned Threads, std::size_t Alignment>
struct loaded {
  CXO_INLINE loaded(const T *from, unsigned first, unsigned count) noexcept {
    for (unsigned i = 0; i < Depth; ++i) {
      unroll();
      if (first + i * Threads < count)
        packs[i] = reinterpret_cast<const pack<T, Width, Alignment> *>(from)[first + i * Threads];
    }
  }

  pack<T, Width, Alignment> packs[Depth];
};

template <class T, unsigned Width, bool Aligned>
inline constexpr std::size_t pack_alignment = Aligned ? widest_access(Width * sizeof(T)) : 1;

// All loads come before the first store, so that they overlap even if `out` is an input.
template <class Layout, unsigned Width, bool Aligned, class F, class Out, class... In>
CXO_INLINE void transform_packs(F &f, unsigned first, unsigned count, Out *out, const In *...in) {
  using results = pack<Out, Width, pack_alignment<Out, Width, Aligned>>;
  [&](const auto &...inputs) __attribute__((always_inline)) {
    for (unsigned i = 0; i < Layout::depth; ++i) {
      unroll();
      if (first + i * Layout::threads >= count)
        break;
      results made;
      for (unsigned j = 0; j < Width; ++j) {
        unroll();
        made.at[j] = f(inputs.packs[i].at[j]...);
      }
      reinterpret_cast<results *>(out)[first + i * Layout::threads] = made;
    }
  }(loaded<In, Width, Layout::depth, Layout::threads, pack_alignment<In, Width, Aligned>>(
      in, first, count)...);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
template <class Layout, class F, class Out, class... In>
[[cxo::kernel, cxo::block_dims(Layout::threads)]] void
transform_kernel(F f, [[cxo::may_alias]] slice<Out> out, [[cxo::may_alias]] slice<const In>... in) {
  constexpr unsigned width = Layout::width, batch = Layout::depth * Layout::threads;
  const std::size_t first = std::size_t{block::id().x} * Layout::per_block;
  const auto count = static_cast<unsigned>(least(out.size() - first, Layout::per_block));
  if (count == Layout::per_block && is_aligned(out.data(), pack_alignment<Out, width, true>) &&
      (is_aligned(in.data(), pack_alignment<In, width, true>) && ...)) {
    transform_packs<Layout, width, true>(f, thread::id().x, batch, out.data() + first,
                                         in.data() + first...);
    return;
  }
  for (unsigned i = thread::id().x; i < count; i += batch) {
    unroll<1>();
    transform_packs<Layout, 1, false>(f, i, count, out.data() + first, in.data() + first...);
  }
}
#pragma GCC diagnostic pop

} // namespace cxo::detail
