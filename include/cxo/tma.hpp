// The copy engine: bulk copies between global and shared memory, which one thread starts and which
// end later. It needs sm_90, and the CPU device lacks it.
//
// A copy into shared memory counts its bytes at an mbarrier, which must expect them:
//
//   barrier.arrive_and_expect(tile.size_bytes);
//   cxo::tma::load(tile, map, {row, column}, barrier);
//
// A copy out of it belongs to a group, for which the thread must wait before the block ends or
// writes that memory again. If threads wrote the data, each needs `cxo::fence_async_proxy` and then
// a barrier before the copy starts.
#pragma once

#include <cxo/cluster.hpp>
#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/fence.hpp>
#include <cxo/mbarrier.hpp>
#include <cxo/slice.hpp>
#include <cxo/tensor_map.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo {

namespace tma {

// What a reducing copy does to each element of its target, atomically.
enum class reduction { add, min, max, bit_and, bit_or, bit_xor, increment, decrement };

// Where a box starts in its tensor, outermost first. In the last dimension, it is a multiple of 16
// bytes. The box may reach beyond the tensor, and for a load may start before it.
template <class Box> using coordinates = detail::for_each_dimension<std::int32_t, Box::rank>;

} // namespace tma

namespace detail {

CXO_INLINE void require_tma() noexcept {
  __cxo_uses(traps_on_fault);
  __cxo_require("TMA", "90", 80);
}

template <class Box> CXO_INLINE const void *checked_handle(const tensor_map<Box> &map) noexcept {
  require_tma();
  expect(!on_gpu() || !nvvm::is_local(map.native_handle()),
         "the tensor_map is a local copy; hand the kernel's parameter on by reference");
  return map.native_handle();
}

// Innermost first, as PTX lists them.
template <class Box> struct engine_coordinates {
  CXO_INLINE explicit engine_coordinates(tma::coordinates<Box> at, bool storing = false) noexcept {
    for (unsigned i = 0; i < Box::rank; ++i) {
      values[i] = at.values[Box::rank - 1 - i];
      expect(!storing || values[i] >= 0, "a box that is stored cannot start before its tensor");
    }
    expect(static_cast<unsigned>(values[0]) * sizeof(typename Box::value_type) % 16 == 0,
           "a box must start at a multiple of 16 bytes in its last dimension");
  }

  std::int32_t values[Box::rank];
};

// `barrier` is a pointer or a `.shared::cluster` address.
template <text Qualifiers, class Box, class Barrier, class... Mask>
CXO_INLINE void load_box(std::remove_const_t<Box> &target, const tensor_map<Box> &map,
                         tma::coordinates<Box> at, Barrier barrier, Mask... blocks) noexcept {
  emit<join("cp.async.bulk.tensor.", Box::rank,
            "d.shared::cluster.global.tile.mbarrier::complete_tx::bytes", Qualifiers,
            " [%0], [%1, %2], [%3]", sizeof...(Mask) ? ", %4;" : ";")>(
      in_shared(&target), checked_handle(map), engine_coordinates<Box>(at).values, barrier,
      blocks...);
}

CXO_INLINE std::uint16_t checked_blocks(unsigned blocks) noexcept {
  expect(blocks != 0 && blocks >> cluster::size() == 0,
         "the mask of a multicast must name blocks of this cluster");
  return static_cast<std::uint16_t>(blocks);
}

template <class T>
CXO_INLINE unsigned checked_bytes(slice<const T> target, slice<const T> source) noexcept {
  require_tma();
  expect(target.size() == source.size(), "the two sides of a bulk copy differ in size");
  expect(is_aligned(target.data(), 16) && is_aligned(source.data(), 16) &&
             source.size() * sizeof(T) % 16 == 0,
         "a bulk copy moves multiples of 16 bytes that are aligned to 16");
  return static_cast<unsigned>(source.size() * sizeof(T));
}

template <tma::reduction Op, class T> consteval const char *reduction_name() {
  using enum tma::reduction;
  constexpr bool integer = std::is_integral_v<T> && sizeof(T) >= 4;
  static_assert(Op == add                            ? integer || ptx_type<T> != nullptr
                : Op == min || Op == max             ? integer || sixteen_bit_float<T>
                : Op == increment || Op == decrement ? std::is_same_v<T, std::uint32_t>
                                                     : integer,
                "the copy engine has no such reduction for this type");
  const char *const names[] = {".add", ".min", ".max", ".and", ".or", ".xor", ".inc", ".dec"};
  return names[static_cast<int>(Op)];
}

template <tma::reduction Op, class T> consteval auto reduction_type() {
  using enum tma::reduction;
  if constexpr (!std::is_integral_v<T>)
    return join(when(Op == add && sizeof(T) == 2, ".noftz"), ".", ptx_type<T>);
  else
    return join(Op == bit_and || Op == bit_or || Op == bit_xor    ? ".b"
                : (Op == min || Op == max) && std::is_signed_v<T> ? ".s"
                                                                  : ".u",
                8 * sizeof(T));
}

} // namespace detail

namespace tma {

// Starts loading the box at `at` into this block's shared memory. It always counts
// `Box::size_bytes`; what lies outside the tensor is filled as the map says.
template <class Box, scope Scope>
CXO_INLINE void load(std::remove_const_t<Box> &target, const tensor_map<Box> &map,
                     coordinates<Box> at, mbarrier<Scope> barrier) noexcept {
  detail::load_box<"">(target, map, at, detail::in_shared(detail::address_of(barrier)));
}

// The same into each block of the cluster whose rank is a bit of `blocks`, counting at that block's
// own barrier.
template <class Box>
CXO_INLINE void load_multicast(std::remove_const_t<Box> &target, const tensor_map<Box> &map,
                               coordinates<Box> at, mbarrier<scope::cluster> barrier,
                               unsigned blocks) noexcept {
  detail::load_box<".multicast::cluster">(target, map, at,
                                          detail::in_shared(detail::address_of(barrier)),
                                          detail::checked_blocks(blocks));
}

// Starts storing a box. What lies outside the tensor is dropped.
template <class Box>
CXO_INLINE void store(const tensor_map<Box> &map, coordinates<Box> at,
                      const std::type_identity_t<Box> &source) noexcept {
  using namespace detail;
  static_assert(!std::is_const_v<Box>, "a tensor_map<const Box> only loads");
  emit<join("cp.async.bulk.tensor.", Box::rank,
            "d.global.shared::cta.tile.bulk_group [%0, %1], [%2];")>(
      checked_handle(map), engine_coordinates<Box>(at, true).values, in_shared(&source));
}

// The same, combining each element with what is there.
template <reduction Op, class Box>
CXO_INLINE void reduce(const tensor_map<Box> &map, coordinates<Box> at,
                       const std::type_identity_t<Box> &source) noexcept {
  using namespace detail;
  using element = typename Box::value_type;
  static_assert(!std::is_const_v<Box>, "a tensor_map<const Box> only loads");
  static_assert(
      Op == reduction::min || Op == reduction::max ||
          !(std::is_integral_v<element> && std::is_signed_v<element> && sizeof(element) == 8),
      "a tensor of signed 64-bit integers takes only min and max");
  emit<join("cp.reduce.async.bulk.tensor.", Box::rank, "d.global.shared::cta",
            reduction_name<Op, element>(), ".tile.bulk_group [%0, %1], [%2];")>(
      checked_handle(map), engine_coordinates<Box>(at, true).values, in_shared(&source));
}

// Starts bringing the map itself into the engine's cache.
template <class Box> CXO_INLINE void prefetch(const tensor_map<Box> &map) noexcept {
  detail::emit<"prefetch.tensormap [%0];">(detail::checked_handle(map));
}

// Starts bringing a box into the second-level cache.
template <class Box>
CXO_INLINE void prefetch(const tensor_map<Box> &map, coordinates<Box> at) noexcept {
  using namespace detail;
  emit<join("cp.async.bulk.prefetch.tensor.", Box::rank, "d.L2.global.tile [%0, %1];")>(
      checked_handle(map), engine_coordinates<Box>(at).values);
}

// The same copies for plain runs of memory. Each faults unless both sides have the same size, and
// that and their addresses are multiples of 16 bytes.

template <class T, scope Scope>
CXO_INLINE void load(slice<T> shared, slice<const std::type_identity_t<T>> global,
                     mbarrier<Scope> barrier) noexcept {
  using namespace detail;
  emit<"cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];">(
      in_shared(shared.data()), in_global(global.data()), checked_bytes<T>(shared, global),
      in_shared(address_of(barrier)));
}

template <class T>
CXO_INLINE void load_multicast(slice<T> shared, slice<const std::type_identity_t<T>> global,
                               mbarrier<scope::cluster> barrier, unsigned blocks) noexcept {
  using namespace detail;
  emit<"cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
       "[%0], [%1], %2, [%3], %4;">(in_shared(shared.data()), in_global(global.data()),
                                    checked_bytes<T>(shared, global),
                                    in_shared(address_of(barrier)), checked_blocks(blocks));
}

template <class T>
CXO_INLINE void store(slice<T> global, slice<const std::type_identity_t<T>> shared) noexcept {
  using namespace detail;
  static_assert(!std::is_const_v<T>, "the target of a copy cannot be const");
  emit<"cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;">(
      in_global(global.data()), in_shared(shared.data()), checked_bytes<T>(global, shared));
}

template <reduction Op, class T>
CXO_INLINE void reduce(slice<T> global, slice<const std::type_identity_t<T>> shared) noexcept {
  using namespace detail;
  static_assert(!std::is_const_v<T>, "the target of a copy cannot be const");
  emit<join("cp.reduce.async.bulk.global.shared::cta.bulk_group", reduction_name<Op, T>(),
            reduction_type<Op, T>(), " [%0], [%1], %2;")>(
      in_global(global.data()), in_shared(shared.data()), checked_bytes<T>(global, shared));
}

template <class T> CXO_INLINE void prefetch(slice<T> global) noexcept {
  using namespace detail;
  emit<"cp.async.bulk.prefetch.L2.global [%0], %1;", ptx_volatile>(
      in_global(global.data()), checked_bytes<std::remove_const_t<T>>(global, global));
}

// Starts copying `source`, in this block's shared memory, to the counterpart of `target` in another
// block of the cluster, counting at that block's barrier.
template <class T>
CXO_INLINE void send(unsigned rank, slice<T> target, slice<const std::type_identity_t<T>> source,
                     mbarrier<scope::cluster> barrier) noexcept {
  using namespace detail;
  const unsigned bytes = checked_bytes<T>(target, source);
  expect(rank != cluster::block_rank(), "a block cannot send to itself");
  emit<"cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes "
       "[%0], [%1], %2, [%3];">(in_block(target.data(), rank), in_shared(source.data()), bytes,
                                in_block(address_of(barrier), rank));
}

// Closes a group: the stores and reductions that this thread has started since the last.
CXO_INLINE void commit() noexcept {
  detail::require_tma();
  detail::emit<"cp.async.bulk.commit_group;">();
}

// Waits for all of this thread's groups but the newest `Pending`.
template <unsigned Pending = 0> CXO_INLINE void wait() noexcept {
  detail::require_tma();
  detail::emit<detail::join("cp.async.bulk.wait_group ", Pending, ";")>();
}

// Waits only until they have read their shared memory.
template <unsigned Pending = 0> CXO_INLINE void wait_read() noexcept {
  detail::require_tma();
  detail::emit<detail::join("cp.async.bulk.wait_group.read ", Pending, ";")>();
}

} // namespace tma
} // namespace cxo
