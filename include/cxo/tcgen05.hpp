// Blackwell's matrix products, which one thread starts and which sum into tensor memory. What
// <cxo/tensor_memory.hpp> says of architectures and pairs holds here too: this code is assembled by
// ptxas and has never run.
#pragma once

#include <cxo/block_scale.hpp>
#include <cxo/detail/assembly.hpp>
#include <cxo/fragment.hpp>
#include <cxo/mbarrier.hpp>
#include <cxo/shared_operand.hpp>
#include <cxo/tensor_memory.hpp>
#include <cxo/tma.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo {
namespace tcgen05 {

// A matrix in tensor memory: an accumulator, or an `a`. A pair's rows are split between its blocks.
template <class T, unsigned Rows, unsigned Columns> struct matrix {
  address start;
};

// The scales of an operand of a block-scaled product, `Count` for each row or column, laid out in
// tensor memory as the PTX manual says. In each cell they start at `byte`, a multiple of `Count`.
template <class Scale, unsigned Count> struct scales {
  address start;
  unsigned byte = 0;
};

// What happens to the buffer in which the tensor cores can keep an operand for the next product.
enum class reuse { discard, fill, use, last_use };

struct product_options {
  unsigned blocks = 1;
  mma::product product = mma::product::plain;
  // Applies to `a`, or with `weight_stationary` to `b`, which has four buffers.
  reuse operand = reuse::discard;
  unsigned buffer = 0;
  // Moves an `a` in tensor memory down by a row afterwards.
  bool shift_a = false;
  bool weight_stationary = false;
  // With that: how far `b` may be shifted to reuse it, 0, 8, 16 or 32 columns.
  unsigned max_shift = 0;
  // Which part of a sparse `a`'s metadata applies, from 0 to 3.
  unsigned selector = 0;
};

} // namespace tcgen05

namespace detail {

template <class T>
inline constexpr unsigned tcgen05_type = is_one_of<T, bfloat16, float8_e5m2, std::int8_t> ? 1
                                         : std::is_same_v<T, tfloat32>                    ? 2
                                         : std::is_same_v<T, float6_e2m3>                 ? 3
                                         : std::is_same_v<T, float6_e3m2>                 ? 4
                                         : std::is_same_v<T, float4_e2m1>                 ? 5
                                                                                          : 0;

template <class C, class A, class B> consteval const char *tcgen05_kind() {
  if (std::is_same_v<C, std::int32_t>)
    return is_one_of<A, std::int8_t, std::uint8_t> && is_one_of<B, std::int8_t, std::uint8_t>
               ? "i8"
               : nullptr;
  if (!is_one_of<C, float, half> || !is_narrow_float<A> || !is_narrow_float<B>)
    return nullptr;
  if (sizeof(A) == 1 && sizeof(B) == 1)
    return "f8f6f4";
  if (!std::is_same_v<A, B> || !(std::is_same_v<C, float> || std::is_same_v<A, half>))
    return nullptr;
  return sizeof(A) == 2 ? "f16" : "tf32";
}

consteval bool is_tcgen05_shape(tcgen05::product_options how, unsigned m, unsigned n, bool integers,
                                bool sparse) {
  if (how.weight_stationary)
    return how.blocks == 1 && (m == 32 || m == 64 || m == 128) &&
           (n == 64 || n == 128 || (n == 256 && !sparse));
  const unsigned step = 8 * how.blocks * (integers && (how.blocks == 2 || n > 32) ? 2 : 1);
  return (m == 64 * how.blocks || m == 128 * how.blocks) && n > 0 && n <= 256 && n % step == 0;
}

// The two places in which an `a` can be.
template <class T, unsigned Rows, unsigned Depth, bool Transposed, bool InTensorMemory>
struct tcgen05_a_traits {
  using element = T;
  static constexpr unsigned rows = Rows, depth = Depth;
  static constexpr bool transposed = Transposed, in_tensor_memory = InTensorMemory;
};
template <class A, unsigned Blocks> struct tcgen05_a;
template <class T, major_dimension Major, unsigned Extent, unsigned Depth, unsigned Blocks>
struct tcgen05_a<shared_operand<T, Major, Extent, Depth>, Blocks>
    : tcgen05_a_traits<T, Extent * Blocks, Depth, Major == major_dimension::mn, false> {};
template <class T, unsigned Rows, unsigned Depth, unsigned Blocks>
struct tcgen05_a<tcgen05::matrix<T, Rows, Depth>, Blocks>
    : tcgen05_a_traits<T, Rows, Depth, false, true> {};

template <class A> CXO_INLINE auto tcgen05_a_operand(A a) noexcept {
  if constexpr (tcgen05_a<A, 1>::in_tensor_memory)
    return a.start.bits;
  else
    return tcgen05_descriptor(a);
}

consteval const char *reuse_name(tcgen05::reuse how) {
  const char *const names[] = {"::discard", "::fill", "::use", "::lastuse"};
  return names[static_cast<int>(how)];
}

template <tcgen05::product_options How, bool Sparse, class C, unsigned M, unsigned N, class Left,
          class B, major_dimension BMajor, unsigned BExtent, unsigned K>
CXO_INLINE void issue_tcgen05(tcgen05::matrix<C, M, N> c, Left a,
                              shared_operand<B, BMajor, BExtent, K> b, tcgen05::address metadata,
                              bool accumulate, std::uint64_t zero_columns) noexcept {
  using left = tcgen05_a<Left, How.blocks>;
  using A = typename left::element;
  constexpr bool integers = std::is_same_v<C, std::int32_t>;
  constexpr bool kept = How.operand == tcgen05::reuse::fill || How.operand == tcgen05::reuse::use;
  static_assert(tcgen05_kind<C, A, B>() != nullptr,
                "no tcgen05 instruction multiplies these types");
  static_assert(is_tcgen05_shape(How, M, N, integers, Sparse), "tcgen05 has no such shape");
  static_assert(left::rows == M && BExtent * How.blocks == N,
                "the operands do not have the accumulator's rows and columns");
  static_assert(left::depth * sizeof(A) == 32 && K * sizeof(B) == (Sparse ? 64 : 32),
                "one product takes 32 bytes along K, or 64 of `b` if `a` is sparse");
  static_assert(How.product == mma::product::plain ||
                    How.product == (integers ? mma::product::saturating : mma::product::negated),
                "integer products may saturate, and others may be negated");
  static_assert(!How.shift_a ||
                    (left::in_tensor_memory && M >= 128 && !kept && !How.weight_stationary),
                "shift_a is for an `a` of 128 or 256 rows in tensor memory that is not kept");
  static_assert(
      How.selector < 4 && How.buffer < (How.weight_stationary ? 4 : 1) &&
          (How.max_shift == 0 || How.max_shift == 8 || How.max_shift == 16 || How.max_shift == 32),
      "an option is out of its range");

  constexpr std::uint32_t description =
      (Sparse ? 4 | How.selector : 0) | (How.product == mma::product::saturating) << 3 |
      (integers ? 2U : std::is_same_v<C, float>) << 4 | tcgen05_type<A> << 7 |
      tcgen05_type<B> << 10 | (How.product == mma::product::negated) << 13 |
      left::transposed << 15 | (BMajor == major_dimension::mn) << 16 | N >> 3 << 17 | M >> 4 << 24 |
      (How.max_shift == 32 ? 3 : How.max_shift / 8) << 30;
  constexpr auto instruction =
      join("tcgen05.mma", when(How.weight_stationary, ".ws"), when(Sparse, ".sp"),
           block_group_name<How.blocks>(), ".kind::", tcgen05_kind<C, A, B>(),
           when(How.shift_a, ".ashift"),
           How.weight_stationary ? join(".collector::b", How.buffer) : join(".collector::a"),
           reuse_name(How.operand), " [%0], ", left::in_tensor_memory ? "[%1]" : "%1", ", %2, ",
           when(Sparse, "[%3], "), "%4, %5", when(How.weight_stationary, ", %6"), ";");

  require_tcgen05();
  if constexpr (integers)
    __cxo_require("an integer tcgen05 product", "100a,101a,110a", 86);
  emit<instruction>(c.start.bits, tcgen05_a_operand(a), tcgen05_descriptor(b), metadata.bits,
                    description, accumulate, zero_columns);
}

template <tcgen05::product_options How, bool Sparse, unsigned M, unsigned N, class Left,
          class Scale, unsigned Count, class Stored, major_dimension BMajor, unsigned BExtent,
          unsigned K>
CXO_INLINE void issue_scaled_tcgen05(tcgen05::matrix<float, M, N> c, Left a,
                                     tcgen05::scales<Scale, Count> a_scales,
                                     shared_operand<Stored, BMajor, BExtent, K> b,
                                     tcgen05::scales<Scale, Count> b_scales,
                                     tcgen05::address metadata, bool accumulate) noexcept {
  using left = tcgen05_a<Left, How.blocks>;
  using A = unpacked_t<typename left::element>;
  using B = unpacked_t<Stored>;
  constexpr const char *kind = scaled_kind<A, B, Scale, Count>();
  constexpr bool nibbles = Count > 1, b_transposed = BMajor == major_dimension::mn;
  static_assert(is_tcgen05_shape(How, M, N, false, Sparse) && M >= 128 * (Sparse ? How.blocks : 1),
                "tcgen05 has no such shape");
  static_assert(left::rows == M && BExtent * How.blocks == N,
                "the operands do not have the accumulator's rows and columns");
  static_assert(left::depth == 32 && K == (Sparse ? 64 : 32),
                "one product takes 32 bytes along K, or 64 of `b` if `a` is sparse");
  static_assert(!nibbles || (!left::transposed && !b_transposed),
                "packed 4-bit operands must be k_major");
  static_assert(
      !How.weight_stationary && !How.shift_a && How.buffer == 0 && How.max_shift == 0 &&
          How.selector == 0 &&
          (How.product == mma::product::plain || How.product == mma::product::negated),
      "a block-scaled product takes only the options blocks, operand and a negated product");
  expect(a_scales.byte < 4 && b_scales.byte < 4 && a_scales.byte % Count == 0 &&
             b_scales.byte % Count == 0,
         "scales must start within their cell, at a multiple of their count");

  constexpr std::uint32_t shape =
      Sparse << 2 | (nibbles ? 1 : tcgen05_type<A>) << 7 | (nibbles ? 1 : tcgen05_type<B>) << 10 |
      (How.product == mma::product::negated) << 13 | left::transposed << 15 | b_transposed << 16 |
      N >> 3 << 17 | std::is_same_v<Scale, float8_e8m0> << 23 | M >> 4 << 24;
  const std::uint32_t description = shape | b_scales.byte << 4 | a_scales.byte << 29;
  constexpr auto instruction =
      join("tcgen05.mma", when(Sparse, ".sp"), block_group_name<How.blocks>(), ".kind::", kind,
           ".block_scale.block", Count == 4 ? 16U : 32U, ".collector::a", reuse_name(How.operand),
           " [%0], ", left::in_tensor_memory ? "[%1]" : "%1", ", %2, ", when(Sparse, "[%3], "),
           "%4, [%5], [%6], %7;");

  require_tcgen05();
  __cxo_require("a block-scaled tcgen05 product",
                Sparse && nibbles ? "100a,101a,103a,110a" : "100f,101f,110f", 88);
  emit<instruction>(c.start.bits, tcgen05_a_operand(a), tcgen05_descriptor(b), metadata.bits,
                    description, a_scales.start.bits, b_scales.start.bits, accumulate);
}

} // namespace detail

namespace tcgen05 {

// Starts c += a * b, or without `accumulate`, c = a * b. `a` is a `shared_operand` or a `matrix`.
// In a pair, each block holds half the extent of each `shared_operand`, and one of them calls.
// `zero_columns` is PTX's zero-column mask descriptor, for a weight-stationary product.
template <product_options How = product_options{}, class C, class A, class B>
CXO_INLINE void multiply_add(C c, A a, B b, bool accumulate = true,
                             std::uint64_t zero_columns = 0) noexcept {
  detail::issue_tcgen05<How, false>(c, a, b, {}, accumulate, zero_columns);
}

// The same where `a` holds the half of a sparse matrix that `metadata` places.
template <product_options How = product_options{}, class C, class A, class B>
CXO_INLINE void multiply_add_sparse(C c, A a, address metadata, B b, bool accumulate = true,
                                    std::uint64_t zero_columns = 0) noexcept {
  detail::issue_tcgen05<How, true>(c, a, b, metadata, accumulate, zero_columns);
}

// The same two for (a * a_scales) * (b * b_scales), with the types that <cxo/block_scale.hpp>
// lists. Operands of `mma::float4` are stored as `mma::packed`.
template <product_options How = product_options{}, class C, class A, class B, class Scale,
          unsigned Count>
CXO_INLINE void multiply_add(C c, A a, scales<Scale, Count> a_scales, B b,
                             scales<Scale, Count> b_scales, bool accumulate = true) noexcept {
  detail::issue_scaled_tcgen05<How, false>(c, a, a_scales, b, b_scales, {}, accumulate);
}
template <product_options How = product_options{}, class C, class A, class B, class Scale,
          unsigned Count>
CXO_INLINE void multiply_add_sparse(C c, A a, address metadata, scales<Scale, Count> a_scales, B b,
                                    scales<Scale, Count> b_scales,
                                    bool accumulate = true) noexcept {
  detail::issue_scaled_tcgen05<How, true>(c, a, a_scales, b, b_scales, metadata, accumulate);
}

// Arrives at `barrier` once the products, copies and shifts that this thread has started have
// ended.
template <unsigned Blocks = 1, scope Scope>
CXO_INLINE void commit(mbarrier<Scope> barrier) noexcept {
  using namespace detail;
  require_tcgen05();
  emit<join("tcgen05.commit", block_group_name<Blocks>(),
            ".mbarrier::arrive::one.shared::cluster.b64 [%0];")>(in_shared(address_of(barrier)));
}

// The same at each block of the cluster whose rank is a bit of `blocks`.
template <unsigned Blocks = 1>
CXO_INLINE void commit_multicast(mbarrier<scope::cluster> barrier, unsigned blocks) noexcept {
  using namespace detail;
  require_tcgen05();
  emit<join("tcgen05.commit", block_group_name<Blocks>(),
            ".mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [%0], %1;")>(
      in_shared(address_of(barrier)), checked_blocks(blocks));
}

// `tma::load_multicast` for pairs: each block's bytes count at the barrier of its pair's first
// block.
template <class Box, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void load_for_pair(std::remove_const_t<Box> &target, const tensor_map<Box> &map,
                              tma::coordinates<Box> at, mbarrier<scope::cluster> barrier,
                              unsigned blocks, Policy policy = {}) noexcept {
  using namespace detail;
  require_tcgen05();
  load_box<".multicast::cluster.cta_group::2">(
      target, map, at, in_block(address_of(barrier), cluster::block_rank() / 2 * 2), policy,
      checked_blocks(blocks));
}

} // namespace tcgen05
} // namespace cxo
