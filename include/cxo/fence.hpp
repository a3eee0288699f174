// Scopes, and fences that order a thread's memory accesses for the others in a scope.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>

#include <type_traits>

namespace cxo {

// The threads for which an operation is atomic or ordered. `system` adds the host and other GPUs.
// `cluster` needs sm_90.
enum class scope { block, cluster, device, system };

namespace detail {

extern "C" void __cxo_cpu_ordering(bool acquires, bool releases, scope within) noexcept;

// Takes a `std::memory_order` without the cost of including <atomic>.
class order {
public:
  enum value_type { relaxed, acquire, release, acq_rel, seq_cst };

  CXO_INLINE constexpr order(value_type value = seq_cst) noexcept : value_(value) {}

  template <class Standard>
    requires std::is_enum_v<Standard> && requires { Standard::consume; }
  CXO_INLINE constexpr order(Standard standard) noexcept
      : value_(standard == Standard::relaxed   ? relaxed
               : standard == Standard::release ? release
               : standard == Standard::acq_rel ? acq_rel
               : standard == Standard::seq_cst ? seq_cst
                                               : acquire) {}

  CXO_INLINE constexpr bool is(value_type value) const noexcept { return value_ == value; }

  // The weakest order that is as strong as both.
  CXO_INLINE constexpr order with(order other) const noexcept {
    return is(seq_cst) || other.is(seq_cst) ? seq_cst
                                            : static_cast<value_type>(value_ | other.value_);
  }

private:
  value_type value_;
};

consteval const char *scope_name(scope s) {
  return s == scope::block     ? ".cta"
         : s == scope::cluster ? ".cluster"
         : s == scope::device  ? ".gpu"
                               : ".sys";
}

template <scope Scope> CXO_INLINE void require_scope() noexcept {
  if constexpr (Scope == scope::cluster)
    __cxo_require("cluster scope", "90", 78);
}

// The CPU device makes every atomic operation, fence and arrival sequentially consistent. This
// tells the sanitizer how much less the next one promises on a GPU.
template <scope Scope> CXO_INLINE void note_ordering(order o) noexcept {
  if (__cxo_on_device())
    __cxo_cpu_ordering(!o.is(order::relaxed) && !o.is(order::release),
                       !o.is(order::relaxed) && !o.is(order::acquire), Scope);
}

} // namespace detail

// `std::atomic_thread_fence` for one scope. It takes a `std::memory_order`, by default `seq_cst`.
template <scope Scope = scope::device> CXO_INLINE void fence(detail::order order = {}) noexcept {
  if (order.is(detail::order::relaxed))
    return;
  if (!detail::on_gpu()) {
    detail::note_ordering<Scope>(order);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return;
  }
  detail::require_scope<Scope>();
  if (order.is(detail::order::seq_cst))
    detail::emit<detail::join("fence.sc", detail::scope_name(Scope), ";")>();
  else
    detail::emit<detail::join("fence.acq_rel", detail::scope_name(Scope), ";")>();
}

// Orders this thread's ordinary accesses to shared memory with the copy engine's and the tensor
// cores' (`cxo::tma`, `cxo::wgmma`, `cxo::tcgen05`). Each thread that wrote what they read next
// calls it after writing and before the barrier. `<scope::device>` covers global memory too. Needs
// sm_90.
template <scope Scope = scope::block> CXO_INLINE void fence_async_proxy() noexcept {
  if (!detail::on_gpu())
    return;
  __cxo_require("a proxy fence", "90", 80);
  detail::emit<detail::join("fence.proxy.async", Scope == scope::block     ? ".shared::cta;"
                                                 : Scope == scope::cluster ? ".shared::cluster;"
                                                                           : ";")>();
}

// The two halves of `fence_async_proxy<scope::cluster>`, which cost less. A thread releases its
// accesses to its own block's shared memory before it arrives at a barrier, and the one that then
// starts work on the shared memory of any block acquires them after its wait.
CXO_INLINE void release_to_async_proxy() noexcept {
  if (!detail::on_gpu())
    return;
  __cxo_require("a proxy fence", "90", 86);
  detail::emit<"fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster;">();
}
CXO_INLINE void acquire_for_async_proxy() noexcept {
  if (!detail::on_gpu())
    return;
  __cxo_require("a proxy fence", "90", 86);
  detail::emit<"fence.proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster;">();
}

} // namespace cxo
