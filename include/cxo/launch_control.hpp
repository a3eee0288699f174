// Cluster launch control: a running cluster takes over the work of one that has not started. It
// needs sm_100, and the CPU device lacks it. This code is assembled by ptxas and has never run.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/dim3.hpp>
#include <cxo/mbarrier.hpp>

#include <cstdint>

namespace cxo::cluster {

// The answer to `try_cancel`, to be kept in shared memory. Before the next request writes it again,
// those who read it need `cxo::fence_async_proxy` and a barrier.
class alignas(16) cancellation {
public:
  static constexpr unsigned size_bytes = 16;

  // Whether a cluster was cancelled. If not, this block must not ask again.
  CXO_INLINE explicit operator bool() const noexcept { return query<bool, "is_canceled.pred">(); }

  // The place in the grid of the cancelled cluster's first block.
  CXO_INLINE dim3 first_block() const noexcept {
    return {query<unsigned, "get_first_ctaid::x.b32">(),
            query<unsigned, "get_first_ctaid::y.b32">(),
            query<unsigned, "get_first_ctaid::z.b32">()};
  }

private:
  template <class Result, detail::text What> CXO_INLINE Result query() const noexcept {
    using namespace detail;
    __cxo_require("cluster launch control", "100", 86);
    return compute<Result, join("{ .reg .b128 answer;\nmov.b128 answer, %1;\n"
                                "clusterlaunchcontrol.query_cancel.",
                                What, ".b128 %0, answer; }")>(words_);
  }

  std::uint64_t words_[2];
};

// One thread asks to cancel a cluster. The answer comes later, and counts its bytes at `barrier`.
template <scope Scope>
CXO_INLINE void try_cancel(cancellation &answer, mbarrier<Scope> barrier) noexcept {
  using namespace detail;
  __cxo_require("cluster launch control", "100", 86);
  emit<"clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 "
       "[%0], [%1];">(in_shared(&answer), in_shared(address_of(barrier)));
}

// The same, and every block of this cluster gets the answer. It needs an `a` or `f` architecture.
CXO_INLINE void try_cancel_multicast(cancellation &answer,
                                     mbarrier<scope::cluster> barrier) noexcept {
  using namespace detail;
  __cxo_require("cluster launch control", "100f,101f,110f,120f", 86);
  emit<"clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes"
       ".multicast::cluster::all.b128 [%0], [%1];">(in_shared(&answer),
                                                    in_shared(address_of(barrier)));
}

} // namespace cxo::cluster
