// Values sent from a thread's registers to another block of its cluster. It needs sm_90.
//
// Each counts its bytes at an mbarrier of that block, which must expect them. A wait there is then
// all that the receiver needs, which is much cheaper than a `cluster::sync`:
//
//   cxo::cluster::store_async(next, inbox[t], value, barrier); // in each thread of the sender
//   barrier.arrive_and_expect(sizeof(value));                  // in each thread of the receiver
//   barrier.wait_phase(0);
#pragma once

#include <cxo/atomic.hpp>
#include <cxo/cluster.hpp>
#include <cxo/detail/assembly.hpp>
#include <cxo/mbarrier.hpp>
#include <cxo/reduction_op.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo {
namespace detail {

CXO_INLINE bool sends_on_gpu(unsigned rank) noexcept {
  use_cluster();
  expect(rank != cluster::block_rank(), "a block cannot send to itself");
  if (on_gpu())
    __cxo_require("an asynchronous store", "90", 81);
  return on_gpu();
}

CXO_INLINE void count_sent_on_cpu(unsigned rank, mbarrier<scope::cluster> barrier,
                                  int bytes) noexcept {
  std::uint64_t *const word = cluster::map_shared(address_of(barrier), rank);
  note_ordering<scope::cluster>(order::release);
  __cxo_cpu_mbarrier_update(wait_site(), word, 0, 0, -bytes);
}

consteval atomic_op atomic_op_of(reduction_op op) {
  using enum atomic_op;
  const atomic_op all[] = {add, min, max, bit_and, bit_or, bit_xor, increment, decrement};
  return all[static_cast<int>(op)];
}

} // namespace detail

namespace cluster {

// Starts writing `value` to the counterpart of `target`, which is in this block's shared memory, in
// the block of rank `rank`. Faults unless that is another block of the cluster.
template <class T>
CXO_INLINE void store_async(unsigned rank, T &target, const std::type_identity_t<T> &value,
                            mbarrier<scope::cluster> barrier) noexcept {
  using namespace detail;
  static_assert(
      std::is_trivially_copyable_v<T> && !std::is_const_v<T> && alignof(T) == sizeof(T) &&
          (sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16),
      "store_async writes 4, 8 or 16 bytes that are aligned to their size, such as a vec");
  if (!sends_on_gpu(rank)) {
    __builtin_memcpy(static_cast<void *>(cluster::map_shared(&target, rank)), &value, sizeof(T));
    count_sent_on_cpu(rank, barrier, sizeof(T));
    return;
  }
  std::conditional_t<sizeof(T) == 16, std::uint64_t[2], bits_of<T>> bits;
  __builtin_memcpy(&bits, &value, sizeof(T));
  emit<join("st.async.shared::cluster.mbarrier::complete_tx::bytes", when(sizeof(T) == 16, ".v2"),
            sizeof(T) == 4 ? ".b32" : ".b64", " [%0], %1, [%2];")>(
      in_block(&target, rank), bits, in_block(address_of(barrier), rank));
}

// The same, combining `value` with what is there, atomically for the cluster.
template <reduction_op Op, class T>
CXO_INLINE void reduce_async(unsigned rank, T &target, std::type_identity_t<T> value,
                             mbarrier<scope::cluster> barrier) noexcept {
  using namespace detail;
  static_assert(std::is_integral_v<T> && !std::is_const_v<T> &&
                    (sizeof(T) == 4 || (sizeof(T) == 8 && Op == reduction_op::add)) &&
                    (std::is_unsigned_v<T> || Op < reduction_op::increment),
                "reduce_async takes 32-bit integers, which count only if unsigned, or adds 64-bit "
                "ones");
  if (!sends_on_gpu(rank)) {
    atomic_fetch<scope::cluster, atomic_op_of(Op)>(cluster::map_shared(&target, rank), value,
                                                   order::relaxed);
    count_sent_on_cpu(rank, barrier, sizeof(T));
    return;
  }
  emit<join("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes",
            operation_name(Op), integer_operand_type<Op, T>(), " [%0], %1, [%2];")>(
      in_block(&target, rank), value, in_block(address_of(barrier), rank));
}

} // namespace cluster
} // namespace cxo
