// Barriers in shared memory that count arrivals and bytes, and at which threads wait separately.
// They need sm_80; counting bytes and cluster scope need sm_90.
//
//   static cxo::mbarrier_storage<2> storage;
//   const cxo::mbarrier_array barriers(storage, cxo::block::size());
//   auto token = barriers[0].arrive();
//   barriers[0].wait(token);
//
// The types enforce the life cycle. Storage has no operations. The only way to a barrier is through
// an `mbarrier_array`, which all threads construct and destroy together, so none can use a barrier
// before it is initialised, and it is invalidated only once all have finished with it. Left to the
// user: not to keep an `mbarrier` beyond its array, nor to make two arrays on one storage at once.
//
// A phase ends when the expected arrivals and bytes have all come, and the next starts at once. A
// thread can wait only for the current phase or the one before.
#pragma once

#include <cxo/block.hpp>
#include <cxo/cluster.hpp>
#include <cxo/detail/assembly.hpp>
#include <cxo/detail/macros.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/fence.hpp>

#include <cstddef>
#include <cstdint>

namespace cxo {

template <scope Scope> class mbarrier;
template <std::size_t Count, scope Scope> class mbarrier_array;

namespace detail {

inline constexpr unsigned mbarrier_limit = (1U << 20) - 1;

template <scope Scope> CXO_INLINE std::uint64_t *address_of(mbarrier<Scope> barrier) noexcept;

CXO_INLINE void require_byte_counts() noexcept {
  __cxo_require("counting bytes at an mbarrier", "90", 80);
}

// The address that `.shared::cluster` instructions take for another block's `local`.
CXO_INLINE std::uint32_t in_block(const void *local, unsigned rank) noexcept {
  expect_index(rank, cluster::size());
  return compute<std::uint32_t, "mapa.shared::cluster.u32 %0, %1, %2;">(in_shared(local), rank);
}

} // namespace detail

// Names the phase in which a thread arrived.
class mbarrier_token {
  template <scope> friend class mbarrier;
  CXO_INLINE explicit mbarrier_token(std::uint64_t state) noexcept : state_(state) {}

  std::uint64_t state_;
};

// Room for `Count` barriers, as a static variable. With `scope::cluster`, the other blocks of the
// cluster may arrive at them too.
template <std::size_t Count = 1, scope Scope = scope::block>
class CXO_ROLE("shared") mbarrier_storage {
  static_assert(Count > 0, "an mbarrier_storage cannot be empty");
  static_assert(Scope == scope::block || Scope == scope::cluster,
                "an mbarrier's scope is the block or the cluster");

public:
  mbarrier_storage() = default;
  mbarrier_storage(const mbarrier_storage &) = delete;
  mbarrier_storage &operator=(const mbarrier_storage &) = delete;

private:
  friend mbarrier_array<Count, Scope>;

  std::uint64_t words_[Count];
};

// A handle to a live barrier, cheap to copy.
//
// An arrival releases the thread's earlier writes and a wait acquires them, for the threads of
// `Ordering`. In a cluster, `scope::block` is much cheaper, and enough where a barrier hands over
// only what `cxo::tma` wrote or permission to overwrite.
template <scope Scope = scope::block> class mbarrier {
public:
  template <scope Ordering = Scope> CXO_INLINE mbarrier_token arrive() const noexcept {
    if (!detail::on_gpu())
      return update_on_cpu(word_, 1, 0, 0);
    return arrive_on_gpu<detail::join("arrive", released(Ordering))>();
  }

  // Counts as `count` arrivals.
  template <scope Ordering = Scope>
  CXO_INLINE mbarrier_token arrive(unsigned count) const noexcept {
    detail::expect(count - 1 < detail::mbarrier_limit, "an arrival counts from 1 to 2^20 - 1");
    if (!detail::on_gpu())
      return update_on_cpu(word_, count, 0, 0);
    if (__cxo_arch_in("90"))
      return arrive_on_gpu<detail::join("arrive", released(Ordering))>(count);
    if (count > 1)
      arrive_on_gpu<"arrive.noComplete">(count - 1);
    return arrive();
  }

  // Arrives, and makes every later phase expect one arrival fewer.
  template <scope Ordering = Scope> CXO_INLINE void arrive_and_drop() const noexcept {
    if (detail::on_gpu())
      arrive_on_gpu<detail::join("arrive_drop", released(Ordering))>();
    else
      update_on_cpu(word_, 1, 1, 0);
  }

  // Makes this phase also wait for `bytes`, below 2^20, from copies that name this barrier.
  CXO_INLINE void expect(unsigned bytes) const noexcept {
    if (on_gpu_counting(bytes))
      detail::emit<"mbarrier.expect_tx.shared.b64 [%0], %1;">(detail::in_shared(word_), bytes);
    else
      update_on_cpu(word_, 0, 0, static_cast<int>(bytes));
  }

  template <scope Ordering = Scope>
  CXO_INLINE mbarrier_token arrive_and_expect(unsigned bytes) const noexcept {
    if (!on_gpu_counting(bytes))
      return update_on_cpu(word_, 1, 0, static_cast<int>(bytes));
    return arrive_on_gpu<detail::join("arrive.expect_tx", released(Ordering))>(bytes);
  }

  // Counts `bytes` as come, as a copy does when it ends. It releases nothing.
  CXO_INLINE void complete(unsigned bytes) const noexcept {
    if (on_gpu_counting(bytes))
      detail::emit<"mbarrier.complete_tx.shared.b64 [%0], %1;">(detail::in_shared(word_), bytes);
    else
      update_on_cpu(word_, 0, 0, -static_cast<int>(bytes));
  }

  // Arrives at this barrier's counterpart in the cluster's block of rank `rank`.
  template <scope Ordering = Scope>
    requires(Scope == scope::cluster)
  CXO_INLINE void arrive_at(unsigned rank) const noexcept {
    using namespace detail;
    if (on_gpu())
      emit<join("mbarrier.arrive", released(Ordering), ".shared::cluster.b64 _, [%0];")>(
          in_block(word_, rank));
    else
      update_on_cpu(cluster::map_shared(word_, rank), 1, 0, 0);
  }

  template <scope Ordering = Scope>
    requires(Scope == scope::cluster)
  CXO_INLINE void arrive_and_expect_at(unsigned rank, unsigned bytes) const noexcept {
    using namespace detail;
    if (on_gpu_counting(bytes))
      emit<join("mbarrier.arrive.expect_tx", released(Ordering),
                ".shared::cluster.b64 _, [%0], %1;")>(in_block(word_, rank), bytes);
    else
      update_on_cpu(cluster::map_shared(word_, rank), 1, 0, static_cast<int>(bytes));
  }

  // Waits for the end of the token's phase.
  template <scope Ordering = Scope> CXO_INLINE void wait(mbarrier_token token) const noexcept {
    if (detail::on_gpu())
      wait_on_gpu<"", Ordering>(token.state_);
    else
      __cxo_cpu_mbarrier_wait(detail::wait_site(), word_, token.state_ != 0, true);
  }

  // Waits for the end of phase number `phase`, counting from 0. Only its last bit matters, so on a
  // new barrier, phase 1 passes for the one before the first and has already ended.
  template <scope Ordering = Scope> CXO_INLINE void wait_phase(unsigned phase) const noexcept {
    if (detail::on_gpu())
      wait_on_gpu<".parity", Ordering>(phase % 2);
    else
      __cxo_cpu_mbarrier_wait(detail::wait_site(), word_, phase % 2 != 0, true);
  }

  // Whether the wait would return at once. If so, this is as good as one.
  template <scope Ordering = Scope>
  [[nodiscard]] CXO_INLINE bool try_wait(mbarrier_token token) const noexcept {
    if (detail::on_gpu())
      return test_on_gpu<"test_wait", Ordering>(token.state_);
    return __cxo_cpu_mbarrier_wait(detail::wait_site(), word_, token.state_ != 0, false);
  }

  template <scope Ordering = Scope>
  [[nodiscard]] CXO_INLINE bool try_wait_phase(unsigned phase) const noexcept {
    if (detail::on_gpu())
      return test_on_gpu<"test_wait.parity", Ordering>(phase % 2);
    return __cxo_cpu_mbarrier_wait(detail::wait_site(), word_, phase % 2 != 0, false);
  }

  template <scope Ordering = Scope> CXO_INLINE void arrive_and_wait() const noexcept {
    wait<Ordering>(arrive<Ordering>());
  }

private:
  template <std::size_t, scope> friend class mbarrier_array;
  friend std::uint64_t *detail::address_of<Scope>(mbarrier) noexcept;

  CXO_INLINE explicit mbarrier(std::uint64_t *word) noexcept : word_(word) {}

  static consteval const char *released(scope ordering) {
    return detail::when(ordering != scope::block, ".release.cluster");
  }

  CXO_INLINE static bool on_gpu_counting(unsigned bytes) noexcept {
    detail::expect(bytes <= detail::mbarrier_limit, "an mbarrier counts fewer than 2^20 bytes");
    if (detail::on_gpu())
      detail::require_byte_counts();
    return detail::on_gpu();
  }

  CXO_INLINE static mbarrier_token update_on_cpu(std::uint64_t *word, unsigned arrivals,
                                                 unsigned drops, int bytes) noexcept {
    return mbarrier_token(
        __cxo_cpu_mbarrier_update(detail::wait_site(), word, arrivals, drops, bytes));
  }

  template <detail::text Op, class... Count>
  CXO_INLINE mbarrier_token arrive_on_gpu(Count... count) const noexcept {
    using namespace detail;
    return mbarrier_token(
        compute<std::uint64_t,
                join("mbarrier.", Op, ".shared.b64 %0, [%1]", sizeof...(Count) ? ", %2;" : ";"),
                ptx_ordered>(in_shared(word_), count...));
  }

  template <detail::text Op, scope Ordering, class Phase>
  CXO_INLINE bool test_on_gpu(Phase phase) const noexcept {
    using namespace detail;
    static_assert(Ordering <= Scope, "an mbarrier orders memory within its own scope at most");
    return compute<bool,
                   join("mbarrier.", Op, when(Ordering != scope::block, ".acquire.cluster"),
                        ".shared.b64 %0, [%1], %2;"),
                   ptx_ordered>(in_shared(word_), phase);
  }

  // `try_wait` lets the thread sleep, and came later than `test_wait`.
  template <detail::text Form, scope Ordering, class Phase>
  CXO_INLINE void wait_on_gpu(Phase phase) const noexcept {
    while (!(__cxo_arch_in("90") ? test_on_gpu<detail::join("try_wait", Form), Ordering>(phase)
                                 : test_on_gpu<detail::join("test_wait", Form), Ordering>(phase))) {
    }
  }

  std::uint64_t *word_;
};

template <scope Scope>
CXO_INLINE std::uint64_t *detail::address_of(mbarrier<Scope> barrier) noexcept {
  return barrier.word_;
}

// The life of the barriers in one storage. Every thread of `Scope` must construct one, and waits
// for the others both then and when it is destroyed.
template <std::size_t Count, scope Scope> class [[nodiscard]] mbarrier_array {
public:
  // Each phase of each barrier expects `arrivals`, from 1 to 2^20 - 1, as thread 0 passes it.
  CXO_INLINE mbarrier_array(mbarrier_storage<Count, Scope> &storage, unsigned arrivals) noexcept
      : words_(storage.words_) {
    using namespace detail;
    __cxo_uses(traps_on_fault);
    if (on_gpu())
      __cxo_require("an mbarrier", "80", 71);
    if (thread::rank() == 0) {
      expect(arrivals - 1 < mbarrier_limit, "an mbarrier expects from 1 to 2^20 - 1 arrivals");
      for (std::size_t i = 0; i < Count; ++i) {
        if (on_gpu())
          emit<"mbarrier.init.shared.b64 [%0], %1;">(in_shared(words_ + i), arrivals);
        else
          __cxo_cpu_mbarrier_init(words_ + i, arrivals);
      }
      // The copy engine must see them too.
      if (__cxo_arch_in("90"))
        fence_async_proxy();
    }
    sync();
  }

  mbarrier_array(const mbarrier_array &) = delete;
  mbarrier_array &operator=(const mbarrier_array &) = delete;

  CXO_INLINE ~mbarrier_array() {
    sync();
    if (thread::rank() != 0)
      return;
    for (std::size_t i = 0; i < Count; ++i) {
      if (detail::on_gpu())
        detail::emit<"mbarrier.inval.shared.b64 [%0];">(detail::in_shared(words_ + i));
      else
        __cxo_cpu_mbarrier_init(words_ + i, 0);
    }
  }

  CXO_INLINE static constexpr std::size_t size() noexcept { return Count; }

  // Faults if `i` is out of bounds.
  CXO_INLINE mbarrier<Scope> operator[](std::size_t i) const & noexcept {
    detail::expect_index(i, Count);
    return mbarrier<Scope>(words_ + i);
  }

  CXO_REFUSED("the barrier would outlive its mbarrier_array; make the array a variable first")
  mbarrier<Scope> operator[](std::size_t) const &&;

private:
  CXO_INLINE static void sync() noexcept {
    if constexpr (Scope == scope::cluster)
      cluster::sync();
    else
      detail::sync_block_from_anywhere();
  }

  std::uint64_t *words_;
};

} // namespace cxo
