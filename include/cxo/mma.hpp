// A warp's tensor core instructions: `mma.sync`, dense and sparse, `ldmatrix` and `stmatrix`.
//
// All 32 lanes of a warp must make each call together.
//
//   cxo::mma::a_fragment<cxo::half, 16, 16> a;
//   const auto at = [&](unsigned r, unsigned c) -> auto & { return tile[r][c]; };
//   cxo::mma::load<cxo::mma::row_major>(a, at);
//   cxo::mma::multiply_add(sums, a, b);
#pragma once

#include <cxo/block_scale.hpp>
#include <cxo/detail/assembly.hpp>
#include <cxo/detail/mma_model.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/detail/sparsity.hpp>
#include <cxo/fragment.hpp>
#include <cxo/warp.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo {
namespace detail {

struct mma_form {
  const char *architectures = nullptr; // null if there is no such instruction
  unsigned ptx = 0;
  bool mixed_narrow = false;
};

template <class C, class A, class B>
consteval mma_form integer_mma_form(unsigned m, unsigned k_bits, mma::product product) {
  constexpr bool bits = std::is_same_v<A, mma::bit> && std::is_same_v<B, mma::bit>;
  constexpr bool numbers =
      (is_one_of<A, std::int8_t, std::uint8_t> && is_one_of<B, std::int8_t, std::uint8_t>) ||
      (is_one_of<A, mma::int4, mma::uint4> && is_one_of<B, mma::int4, mma::uint4>);
  const mma::product other = bits ? mma::product::exclusive_or : mma::product::saturating;
  if (!(bits || numbers) || (product != mma::product::plain && product != other))
    return {};
  if (m == 8 && k_bits == 128)
    return {bits && product != other ? "80" : "75", 71};
  return {m == 16 && (k_bits == 128 || k_bits == 256) ? "80" : nullptr, 71};
}

// `k` counts the stored elements of a row of A.
template <class C, class A, class B>
consteval mma_form find_mma_form(unsigned m, unsigned k, mma::product product, bool sparse) {
  const unsigned k_bits = k * matrix_element<A>::bits;
  if constexpr (std::is_same_v<C, std::int32_t>)
    return sparse && std::is_same_v<A, mma::bit> ? mma_form{}
                                                 : integer_mma_form<C, A, B>(m, k_bits, product);
  if (product != mma::product::plain)
    return {};
  if (std::is_same_v<C, double> && std::is_same_v<A, C> && std::is_same_v<B, C> && !sparse)
    return {m == 8 && k == 4                           ? "80"
            : m == 16 && (k == 4 || k == 8 || k == 16) ? "90"
                                                       : nullptr,
            78};
  if (m != 16 || (k_bits != 128 && k_bits != 256) || !is_one_of<C, float, half>)
    return {};
  constexpr bool to_float = std::is_same_v<C, float>;
  if (is_byte_float<A> && is_byte_float<B>) {
    if (eight_bit_float<A> && eight_bit_float<B> && (!sparse || (to_float && k == 32)))
      return {"89", to_float && k == 32 ? 84U : 87U};
    return {k == 32 ? "120f" : nullptr, 87, true};
  }
  if (!std::is_same_v<A, B> ||
      !(std::is_same_v<A, half> || (to_float && is_one_of<A, bfloat16, tfloat32>)))
    return {};
  return {std::is_same_v<A, half> && k == 8 && !sparse ? "75" : "80", 70};
}

template <mma::product Product, bool Sparse, class C, class A, class B, unsigned M, unsigned K>
struct mma_instruction {
  static constexpr mma_form form = find_mma_form<C, A, B>(M, Sparse ? K / 2 : K, Product, Sparse);
  static_assert(form.architectures != nullptr,
                "no tensor core instruction multiplies these types in this shape and manner");

  static constexpr auto opcode =
      join("mma", when(Sparse, ".sp::ordered_metadata"), ".sync.aligned.m", M, "n8k", K, ".row.col",
           when(form.mixed_narrow, ".kind::f8f6f4"),
           when(Product == mma::product::saturating, ".satfinite"), ".", matrix_element<C>::name,
           ".", matrix_element<A>::name, ".", matrix_element<B>::name, ".", matrix_element<C>::name,
           when(std::is_same_v<A, mma::bit>,
                Product == mma::product::exclusive_or ? ".xor.popc" : ".and.popc"));
  static constexpr auto feature = join("mma.m", M, "n8k", K, " of ", when(Sparse, "sparse "),
                                       matrix_element<A>::name, " by ", matrix_element<B>::name);

  CXO_INLINE static bool runs_on_gpu() noexcept {
    __cxo_uses(traps_on_fault);
    if (on_gpu())
      __cxo_require(feature.chars, form.architectures, Sparse && form.ptx < 85 ? 85 : form.ptx);
    return on_gpu();
  }
};

// `a` is a fragment or a sparse one.
template <bool Sparse, class A, class Left, class Scale, unsigned Count, class B, unsigned K>
CXO_INLINE void multiply_add_scaled(mma::accumulator<float> &c, const Left &a,
                                    mma::a_scales<Scale, Count> a_scales,
                                    const mma::b_fragment<B, K, 8> &b,
                                    mma::b_scales<Scale, Count> b_scales) noexcept {
  constexpr const char *kind = scaled_kind<A, B, Scale, Count>();
  static_assert(K * matrix_element<B>::bits == (Sparse ? 512 : 256),
                "a block-scaled product takes 32 bytes along K, or 64 if `a` is sparse");
  __cxo_uses(traps_on_fault);
  if (!on_gpu()) {
    const from_each_lane all(
        scaled_operands<Left, mma::b_fragment<B, K, 8>, Scale, Count>{a, b, a_scales, b_scales});
    return multiply_add_on_cpu<mma::product::plain, 0>(c, all.lanes, warp::lane());
  }
  __cxo_require("a block-scaled mma", Sparse && Count > 1 ? "120a,121a" : "120f", 87);
  constexpr auto instruction =
      join("mma", when(Sparse, ".sp::ordered_metadata"), ".sync.aligned.m16n8k", K,
           ".row.col.kind::", kind, ".block_scale.scale_vec::", Count, "X.f32.",
           matrix_element<A>::name, ".", matrix_element<B>::name,
           std::is_same_v<Scale, float8_e8m0> ? ".f32.ue8m0" : ".f32.ue4m3", " %0, %1, %2, %0, ",
           when(Sparse, "%5, 0, "), "%3, {0, 0}, %4, {0, 0};");
  if constexpr (Sparse)
    emit<instruction, ptx_volatile | ptx_convergent>(inout(c.registers), a.values.registers,
                                                     b.registers, a_scales.bytes, b_scales.bytes,
                                                     a.metadata);
  else
    emit<instruction, ptx_volatile | ptx_convergent>(inout(c.registers), a.registers, b.registers,
                                                     a_scales.bytes, b_scales.bytes);
}

template <bool Transposed, unsigned Count> consteval auto matrices_suffix() {
  static_assert(Count == 1 || Count == 2 || Count == 4, "1, 2 or 4 matrices move at a time");
  return join(".sync.aligned.m8n8.x", Count, when(Transposed, ".trans"), ".shared.b16");
}

} // namespace detail

namespace mma {

// c += a * b. docs/device-library.md lists the types and shapes.
template <product Product = product::plain, class C, class A, class B, unsigned M, unsigned K>
CXO_INLINE void multiply_add(accumulator<C, M, 8> &c, const a_fragment<A, M, K> &a,
                             const b_fragment<B, K, 8> &b) noexcept {
  using namespace detail;
  using instruction = mma_instruction<Product, false, C, A, B, M, K>;
  if (instruction::runs_on_gpu()) {
    emit<join(instruction::opcode, " %0, %1, %2, %0;"), ptx_volatile | ptx_convergent>(
        inout(c.registers), a.registers, b.registers);
    return;
  }
  const from_each_lane all(mma_operands<a_fragment<A, M, K>, b_fragment<B, K, 8>>{a, b});
  multiply_add_on_cpu<Product, 0>(c, all.lanes, warp::lane());
}

// The same with a sparse `a`. Where fewer than four lanes of each quad are enough for its metadata,
// `Selector` says which one or two hold it.
template <product Product = product::plain, unsigned Selector = 0, class C, class A, class B,
          unsigned K>
CXO_INLINE void multiply_add(accumulator<C, 16, 8> &c, const sparse_fragment<A, 16, K> &a,
                             const b_fragment<B, K, 8> &b) noexcept {
  using namespace detail;
  using instruction = mma_instruction<Product, true, C, A, B, 16, K>;
  static_assert(Selector * sparsity<A, K>::holders < 4,
                "a quad has too few lanes for this selector");
  if (instruction::runs_on_gpu()) {
    emit<join(instruction::opcode, " %0, %1, %2, %0, %3, ", Selector, ";"),
         ptx_volatile | ptx_convergent>(inout(c.registers), a.values.registers, b.registers,
                                        a.metadata);
    return;
  }
  const from_each_lane all(mma_operands<sparse_fragment<A, 16, K>, b_fragment<B, K, 8>>{a, b});
  multiply_add_on_cpu<Product, Selector>(c, all.lanes, warp::lane());
}

// c += (a * a_scales) * (b * b_scales), with the types that <cxo/block_scale.hpp> lists. It needs
// an `a` or `f` architecture of the sm_120 family, and an `a` one for a sparse `a` of `float4`.
template <class A, class B, unsigned K, class Scale, unsigned Count>
CXO_INLINE void multiply_add(accumulator<float> &c, const a_fragment<A, 16, K> &a,
                             a_scales<Scale, Count> left, const b_fragment<B, K, 8> &b,
                             b_scales<Scale, Count> right) noexcept {
  detail::multiply_add_scaled<false, A>(c, a, left, b, right);
}
template <class A, class B, unsigned K, class Scale, unsigned Count>
CXO_INLINE void multiply_add(accumulator<float> &c, const sparse_fragment<A, 16, K> &a,
                             a_scales<Scale, Count> left, const b_fragment<B, K, 8> &b,
                             b_scales<Scale, Count> right) noexcept {
  detail::multiply_add_scaled<true, A>(c, a, left, b, right);
}

// Which elements are adjacent in memory: those of a row, or those of a column.
enum layout { row_major, column_major };

// Loads 1, 2 or 4 matrices of 8 by 8 16-bit elements from shared memory, one to a register: lane L
// gets two neighbours in row L / 4. Lanes 8 * N to 8 * N + 7 each give the address of a line of
// matrix N, aligned to 16 bytes; the other lanes must give a valid one too. Needs sm_75.
template <layout Layout = row_major, unsigned Count>
CXO_INLINE void load_matrices(std::uint32_t (&registers)[Count], const void *line) noexcept {
  using namespace detail;
  constexpr auto suffix = matrices_suffix<Layout == column_major, Count>();
  __cxo_uses(traps_on_fault);
  if (!on_gpu())
    return move_matrices_on_cpu<false, Layout == column_major>(const_cast<void *>(line), registers);
  __cxo_require("ldmatrix", "75", 65);
  emit<join("ldmatrix", suffix, " %0, [%1];"), ptx_collective>(out(registers), in_shared(line));
}

// The reverse. Needs sm_90.
template <layout Layout = row_major, unsigned Count>
CXO_INLINE void store_matrices(void *line, const std::uint32_t (&registers)[Count]) noexcept {
  using namespace detail;
  constexpr auto suffix = matrices_suffix<Layout == column_major, Count>();
  __cxo_uses(traps_on_fault);
  if (!on_gpu())
    return move_matrices_on_cpu<true, Layout == column_major>(
        line, const_cast<std::uint32_t (&)[Count]>(registers));
  __cxo_require("stmatrix", "90", 78);
  emit<join("stmatrix", suffix, " [%0], %1;"), ptx_collective>(in_shared(line), registers);
}

// Transposes one such matrix. Needs sm_75.
CXO_INLINE std::uint32_t transpose_matrix(std::uint32_t held) noexcept {
  using namespace detail;
  __cxo_uses(traps_on_fault);
  if (on_gpu()) {
    __cxo_require("movmatrix", "75", 78);
    return compute<std::uint32_t, "movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;",
                   ptx_volatile | ptx_convergent>(held);
  }
  const from_each_lane<std::uint32_t> all(held);
  std::uint32_t result = 0;
  for (unsigned i = 0; i < 2; ++i) {
    const position p = place_in_matrix(warp::lane(), i, true);
    result |= (all.lanes[p.row * 4 + p.column / 2] >> p.column % 2 * 16 & 0xffff) << 16 * i;
  }
  return result;
}

} // namespace mma

namespace detail {

// How a fragment's registers, each an 8 by 8 matrix, lie in memory.
template <mma::layout Layout, mma::role Role, class T, unsigned Rows, unsigned Columns>
struct fragment_lines {
  using fragment = mma::fragment<Role, T, Rows, Columns>;
  static constexpr unsigned bits = matrix_element<T>::bits;
  static constexpr bool transposed = (Layout == mma::row_major) == (Role == mma::role::b);
  static_assert(bits == 16 || (bits <= 32 && !transposed && Role != mma::role::accumulator),
                "only 16-bit elements move in either layout; others as an `a` in rows or a `b` in "
                "columns");

  static constexpr mma::layout order = transposed ? mma::column_major : mma::row_major;
  static constexpr unsigned count = fragment::size() * bits / 32;
  static constexpr unsigned at_once = count % 4 == 0 ? 4 : count % 2 == 0 ? 2 : 1;

  // The line that this lane names for the registers from `first` on.
  template <class F> CXO_INLINE static auto *address(unsigned first, F &at) {
    const unsigned lane = warp::lane();
    const mma::position corner = fragment::position_of((first + lane / 8 % at_once) * (32 / bits),
                                                       Rows == 64 ? thread::rank() / 32 * 32 : 0);
    static_assert(std::is_lvalue_reference_v<decltype(at(0U, 0U))>,
                  "the function must return a reference to the element in shared memory");
    return Layout == mma::row_major ? &at(corner.row + lane % 8, corner.column)
                                    : &at(corner.row, corner.column + lane % 8);
  }
};

} // namespace detail

namespace mma {

// Fills a fragment from shared memory with `load_matrices`. `at(row, column)` is a reference to an
// element. It is asked only for the first of each 16 bytes, which must be aligned and adjacent.
template <layout Layout, role Role, class T, unsigned Rows, unsigned Columns, class F>
CXO_INLINE void load(fragment<Role, T, Rows, Columns> &target, F at) {
  using lines = detail::fragment_lines<Layout, Role, T, Rows, Columns>;
  for (unsigned first = 0; first < lines::count; first += lines::at_once) {
    __cxo_unroll(0);
    std::uint32_t part[lines::at_once];
    load_matrices<lines::order>(part, lines::address(first, at));
    __builtin_memcpy(target.registers + first, part, sizeof part);
  }
}

// The reverse, with `store_matrices`.
template <layout Layout, role Role, class T, unsigned Rows, unsigned Columns, class F>
CXO_INLINE void store(const fragment<Role, T, Rows, Columns> &source, F at) {
  using lines = detail::fragment_lines<Layout, Role, T, Rows, Columns>;
  for (unsigned first = 0; first < lines::count; first += lines::at_once) {
    __cxo_unroll(0);
    std::uint32_t part[lines::at_once];
    __builtin_memcpy(part, source.registers + first, sizeof part);
    store_matrices<lines::order>(lines::address(first, at), part);
  }
}

} // namespace mma
} // namespace cxo
