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
//
// Each copy that touches global memory takes a `cache_policy` as an optional last argument.
#pragma once

#include <cxo/cache_policy.hpp>
#include <cxo/cluster.hpp>
#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/fence.hpp>
#include <cxo/mbarrier.hpp>
#include <cxo/reduction_op.hpp>
#include <cxo/slice.hpp>
#include <cxo/tensor_map.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo {

namespace tma {

// Where a box starts in its tensor, outermost first. In the last dimension, it is a multiple of 16
// bytes. The box may reach beyond the tensor, and for a load may start before it.
template <class Box> using coordinates = detail::for_each_dimension<std::int32_t, Box::rank>;

// For an `im2col_map`: the image, the first pixel's place in it, and the first channel, which is at
// a multiple of 16 bytes.
template <unsigned Rank> using pixel_coordinates = detail::for_each_dimension<std::int32_t, Rank>;

// What is added to each pixel's place, outermost first: a filter's tap times its dilation. Each is
// below 2^16, 2^8 or 2^5 for images of 1, 2 or 3 dimensions.
template <unsigned Rank> using pixel_offsets = detail::for_each_dimension<std::uint32_t, Rank - 2>;

} // namespace tma

namespace detail {

CXO_INLINE void require_tma() noexcept {
  __cxo_uses(traps_on_fault);
  __cxo_require("TMA", "90", 80);
}

template <class Box> CXO_INLINE const void *checked_handle(const encoded_map<Box> &map) noexcept {
  require_tma();
  expect(!on_gpu() || !nvvm::is_local(map.native_handle()),
         "the tensor_map is a local copy; hand the kernel's parameter on by reference");
  return map.native_handle();
}

// Innermost first, as PTX lists them.
template <class Box, unsigned Rank = Box::rank> struct engine_coordinates {
  CXO_INLINE explicit engine_coordinates(for_each_dimension<std::int32_t, Rank> at,
                                         bool storing = false) noexcept {
    for (unsigned i = 0; i < Rank; ++i) {
      values[i] = at.values[Rank - 1 - i];
      expect(!storing || values[i] >= 0, "a box that is stored cannot start before its tensor");
    }
    expect(static_cast<unsigned>(values[0]) * sizeof(typename Box::value_type) % 16 == 0,
           "a box must start at a multiple of 16 bytes in its last dimension");
  }

  std::int32_t values[Rank];
};

template <unsigned Rank> struct engine_offsets {
  CXO_INLINE explicit engine_offsets(tma::pixel_offsets<Rank> offsets) noexcept {
    for (unsigned i = 0; i < Rank - 2; ++i) {
      expect_index(offsets.values[Rank - 3 - i], 1U << 16 / (Rank - 2));
      values[i] = static_cast<std::uint16_t>(offsets.values[Rank - 3 - i]);
    }
  }

  std::uint16_t values[Rank - 2];
};

// `barrier` is a pointer or a `.shared::cluster` address.
template <text Qualifiers, class Box, class Barrier, class Policy, class... Mask>
CXO_INLINE void load_box(std::remove_const_t<Box> &target, const tensor_map<Box> &map,
                         tma::coordinates<Box> at, Barrier barrier, Policy policy,
                         Mask... blocks) noexcept {
  emit<join("cp.async.bulk.tensor.", Box::rank,
            "d.shared::cluster.global.tile.mbarrier::complete_tx::bytes", Qualifiers,
            policy_qualifier<Policy>, " [%0], [%1, %2], [%3]", when(sizeof...(Mask), ", %5"),
            policy_operand<Policy>(4))>(in_shared(&target), checked_handle(map),
                                        engine_coordinates<Box>(at).values, barrier,
                                        policy.native_handle(), blocks...);
}

template <class Box, unsigned Rank, class Policy, class... Mask>
CXO_INLINE void load_pixels(std::remove_const_t<Box> &target, const im2col_map<Box, Rank> &map,
                            tma::pixel_coordinates<Rank> at, tma::pixel_offsets<Rank> offsets,
                            const std::uint64_t *barrier, Policy policy, Mask... blocks) noexcept {
  emit<join("cp.async.bulk.tensor.", Rank,
            "d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes",
            when(sizeof...(Mask), ".multicast::cluster"), policy_qualifier<Policy>,
            " [%0], [%1, %2], [%3], %4", when(sizeof...(Mask), ", %6"), policy_operand<Policy>(5))>(
      in_shared(&target), checked_handle(map), engine_coordinates<Box, Rank>(at).values,
      in_shared(barrier), engine_offsets<Rank>(offsets).values, policy.native_handle(), blocks...);
}

// `Form` is the reduction, if there is one, and the map's mode.
template <text Opcode, text Form, class Box, unsigned Rank, class Policy>
CXO_INLINE void store_box(const encoded_map<Box> &map, for_each_dimension<std::int32_t, Rank> at,
                          const Box &source, Policy policy) noexcept {
  static_assert(!std::is_const_v<Box>, "a tensor_map<const Box> only loads");
  emit<join(Opcode, ".async.bulk.tensor.", Rank, "d.global.shared::cta", Form, ".bulk_group",
            policy_qualifier<Policy>, " [%0, %1], [%2]", policy_operand<Policy>(3))>(
      checked_handle(map), engine_coordinates<Box, Rank>(at, true).values, in_shared(&source),
      policy.native_handle());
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

template <reduction_op Op, class T> consteval const char *reduction_name() {
  using enum reduction_op;
  constexpr bool integer = std::is_integral_v<T> && sizeof(T) >= 4;
  static_assert(Op == add                            ? integer || ptx_type<T> != nullptr
                : Op == min || Op == max             ? integer || sixteen_bit_float<T>
                : Op == increment || Op == decrement ? std::is_same_v<T, std::uint32_t>
                                                     : integer,
                "the copy engine has no such reduction for this type");
  return operation_name(Op);
}

template <reduction_op Op, class T> consteval const char *tensor_reduction_name() {
  static_assert(Op == reduction_op::min || Op == reduction_op::max ||
                    !(std::is_integral_v<T> && std::is_signed_v<T> && sizeof(T) == 8),
                "a tensor of signed 64-bit integers takes only min and max");
  return reduction_name<Op, T>();
}

template <reduction_op Op, class T> consteval auto reduction_type() {
  using enum reduction_op;
  if constexpr (!std::is_integral_v<T>)
    return join(when(Op == add && sizeof(T) == 2, ".noftz"), ".", ptx_type<T>);
  else
    return integer_operand_type<Op, T>();
}

// A gather or scatter of four rows: the coordinates as PTX lists them, and the rows in `tile`.
template <class Row> struct four_rows {
  CXO_INLINE four_rows(const std::int32_t (&rows)[4], std::int32_t column, bool storing) noexcept {
    for (unsigned i = 0; i < 4; ++i)
      values[i + 1] = engine_coordinates<Row>({rows[i], column}, storing).values[1];
    values[0] = column;
  }

  template <class Tile> CXO_INLINE static auto within(const Tile &tile, unsigned run) noexcept {
    static_assert(Row::rank == 2 && Row::extents[0] == 1 && Row::size_bytes % 32 == 0,
                  "the map's box must be a single row of a multiple of 32 bytes");
    static_assert(
        std::is_same_v<
            Tile, box<typename Row::value_type, Row::pattern, Tile::extents[0], Row::extents[1]>>,
        "the box in shared memory must be made of the map's rows");
    expect_index(run, Tile::extents[0] / 4);
    return in_shared(tile.data() + run * 4 * Row::extents[1]);
  }

  std::int32_t values[5];
};

} // namespace detail

namespace tma {

// Starts loading the box at `at` into this block's shared memory. It always counts
// `Box::size_bytes`; what lies outside the tensor is filled as the map says.
template <class Box, scope Scope, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void load(std::remove_const_t<Box> &target, const tensor_map<Box> &map,
                     coordinates<Box> at, mbarrier<Scope> barrier, Policy policy = {}) noexcept {
  detail::load_box<"">(target, map, at, detail::in_shared(detail::address_of(barrier)), policy);
}

// The same into each block of the cluster whose rank is a bit of `blocks`, counting at that block's
// own barrier.
template <class Box, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void load_multicast(std::remove_const_t<Box> &target, const tensor_map<Box> &map,
                               coordinates<Box> at, mbarrier<scope::cluster> barrier,
                               unsigned blocks, Policy policy = {}) noexcept {
  detail::load_box<".multicast::cluster">(target, map, at,
                                          detail::in_shared(detail::address_of(barrier)), policy,
                                          detail::checked_blocks(blocks));
}

// Starts storing a box. What lies outside the tensor is dropped.
template <class Box, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void store(const tensor_map<Box> &map, coordinates<Box> at,
                      const std::type_identity_t<Box> &source, Policy policy = {}) noexcept {
  detail::store_box<"cp", ".tile", Box>(map, at, source, policy);
}

// The same, combining each element with what is there.
template <reduction_op Op, class Box, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void reduce(const tensor_map<Box> &map, coordinates<Box> at,
                       const std::type_identity_t<Box> &source, Policy policy = {}) noexcept {
  using namespace detail;
  store_box<"cp.reduce", join(tensor_reduction_name<Op, typename Box::value_type>(), ".tile"), Box>(
      map, at, source, policy);
}

// Starts bringing a map of either kind into the engine's cache.
template <class Box> CXO_INLINE void prefetch(const detail::encoded_map<Box> &map) noexcept {
  detail::emit<"prefetch.tensormap [%0];">(detail::checked_handle(map));
}

// Starts bringing a box into the second-level cache.
template <class Box, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void prefetch(const tensor_map<Box> &map, coordinates<Box> at,
                         Policy policy = {}) noexcept {
  using namespace detail;
  emit<join("cp.async.bulk.prefetch.tensor.", Box::rank, "d.L2.global.tile",
            policy_qualifier<Policy>, " [%0, %1]", policy_operand<Policy>(2))>(
      checked_handle(map), engine_coordinates<Box>(at).values, policy.native_handle());
}

// The same copies for an `im2col_map`. Row N of the box is the Nth pixel of the map's window from
// `at` on, moved by `offsets`. `at` must lie in the window.

template <class Box, unsigned Rank, scope Scope, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void load(std::remove_const_t<Box> &target, const im2col_map<Box, Rank> &map,
                     std::type_identity_t<pixel_coordinates<Rank>> at, pixel_offsets<Rank> offsets,
                     mbarrier<Scope> barrier, Policy policy = {}) noexcept {
  detail::load_pixels(target, map, at, offsets, detail::address_of(barrier), policy);
}

template <class Box, unsigned Rank, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void load_multicast(std::remove_const_t<Box> &target, const im2col_map<Box, Rank> &map,
                               std::type_identity_t<pixel_coordinates<Rank>> at,
                               pixel_offsets<Rank> offsets, mbarrier<scope::cluster> barrier,
                               unsigned blocks, Policy policy = {}) noexcept {
  detail::load_pixels(target, map, at, offsets, detail::address_of(barrier), policy,
                      detail::checked_blocks(blocks));
}

// For this and `reduce`, the window must lie within the image.
template <class Box, unsigned Rank, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void store(const im2col_map<Box, Rank> &map,
                      std::type_identity_t<pixel_coordinates<Rank>> at,
                      const std::type_identity_t<Box> &source, Policy policy = {}) noexcept {
  detail::store_box<"cp", ".im2col_no_offs", Box>(map, at, source, policy);
}

template <reduction_op Op, class Box, unsigned Rank,
          detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void reduce(const im2col_map<Box, Rank> &map,
                       std::type_identity_t<pixel_coordinates<Rank>> at,
                       const std::type_identity_t<Box> &source, Policy policy = {}) noexcept {
  using namespace detail;
  store_box<"cp.reduce",
            join(tensor_reduction_name<Op, typename Box::value_type>(), ".im2col_no_offs"), Box>(
      map, at, source, policy);
}

template <class Box, unsigned Rank, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void prefetch(const im2col_map<Box, Rank> &map,
                         std::type_identity_t<pixel_coordinates<Rank>> at,
                         pixel_offsets<Rank> offsets, Policy policy = {}) noexcept {
  using namespace detail;
  emit<join("cp.async.bulk.prefetch.tensor.", Rank, "d.L2.global.im2col", policy_qualifier<Policy>,
            " [%0, %1], %2", policy_operand<Policy>(3))>(
      checked_handle(map), engine_coordinates<Box, Rank>(at).values,
      engine_offsets<Rank>(offsets).values, policy.native_handle());
}

// Starts loading any four `rows` of a matrix, from `column` on, into run number `run` of four rows
// of `target`. The map's box is one such row, and the copy counts its bytes four times. It needs
// sm_100; this and `scatter` are assembled by ptxas and have never run.
template <class Tile, class Row, scope Scope, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void gather(Tile &target, unsigned run, const tensor_map<Row> &map,
                       const std::int32_t (&rows)[4], std::int32_t column, mbarrier<Scope> barrier,
                       Policy policy = {}) noexcept {
  using namespace detail;
  __cxo_require("a TMA gather", "100", 86);
  emit<join("cp.async.bulk.tensor.2d.shared::cta.global.tile::gather4.mbarrier::complete_tx::bytes",
            policy_qualifier<Policy>, " [%0], [%1, %2], [%3]", policy_operand<Policy>(4))>(
      four_rows<Row>::within(target, run), checked_handle(map),
      four_rows<Row>(rows, column, false).values, in_shared(address_of(barrier)),
      policy.native_handle());
}

// The reverse, which ends as a `store` does. It needs an `a` or `f` architecture.
template <class Row, class Tile, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void scatter(const tensor_map<Row> &map, const std::int32_t (&rows)[4],
                        std::int32_t column, const Tile &source, unsigned run,
                        Policy policy = {}) noexcept {
  using namespace detail;
  static_assert(!std::is_const_v<Row>, "a tensor_map<const Box> only loads");
  __cxo_require("a TMA scatter", "100f,101f,110f", 86);
  emit<join("cp.async.bulk.tensor.2d.global.shared::cta.tile::scatter4.bulk_group",
            policy_qualifier<Policy>, " [%0, %1], [%2]", policy_operand<Policy>(3))>(
      checked_handle(map), four_rows<Row>(rows, column, true).values,
      four_rows<Row>::within(source, run), policy.native_handle());
}

// The same copies for plain runs of memory. Each faults unless both sides have the same size, and
// that and their addresses are multiples of 16 bytes.

template <class T, scope Scope, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void load(slice<T> shared, slice<const std::type_identity_t<T>> global,
                     mbarrier<Scope> barrier, Policy policy = {}) noexcept {
  using namespace detail;
  emit<join("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes",
            policy_qualifier<Policy>, " [%0], [%1], %2, [%3]", policy_operand<Policy>(4))>(
      in_shared(shared.data()), in_global(global.data()), checked_bytes<T>(shared, global),
      in_shared(address_of(barrier)), policy.native_handle());
}

template <class T, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void load_multicast(slice<T> shared, slice<const std::type_identity_t<T>> global,
                               mbarrier<scope::cluster> barrier, unsigned blocks,
                               Policy policy = {}) noexcept {
  using namespace detail;
  emit<join("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster",
            policy_qualifier<Policy>, " [%0], [%1], %2, [%3], %4", policy_operand<Policy>(5))>(
      in_shared(shared.data()), in_global(global.data()), checked_bytes<T>(shared, global),
      in_shared(address_of(barrier)), checked_blocks(blocks), policy.native_handle());
}

template <class T, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void store(slice<T> global, slice<const std::type_identity_t<T>> shared,
                      Policy policy = {}) noexcept {
  using namespace detail;
  static_assert(!std::is_const_v<T>, "the target of a copy cannot be const");
  emit<join("cp.async.bulk.global.shared::cta.bulk_group", policy_qualifier<Policy>,
            " [%0], [%1], %2", policy_operand<Policy>(3))>(
      in_global(global.data()), in_shared(shared.data()), checked_bytes<T>(global, shared),
      policy.native_handle());
}

template <reduction_op Op, class T, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void reduce(slice<T> global, slice<const std::type_identity_t<T>> shared,
                       Policy policy = {}) noexcept {
  using namespace detail;
  static_assert(!std::is_const_v<T>, "the target of a copy cannot be const");
  emit<join("cp.reduce.async.bulk.global.shared::cta.bulk_group", policy_qualifier<Policy>,
            reduction_name<Op, T>(), reduction_type<Op, T>(), " [%0], [%1], %2",
            policy_operand<Policy>(3))>(in_global(global.data()), in_shared(shared.data()),
                                        checked_bytes<T>(global, shared), policy.native_handle());
}

template <class T, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void prefetch(slice<T> global, Policy policy = {}) noexcept {
  using namespace detail;
  emit<join("cp.async.bulk.prefetch.L2.global", policy_qualifier<Policy>, " [%0], %1",
            policy_operand<Policy>(2)),
       ptx_volatile>(in_global(global.data()),
                     checked_bytes<std::remove_const_t<T>>(global, global), policy.native_handle());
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
