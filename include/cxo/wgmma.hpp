// Hopper's asynchronous matrix products of 64 rows. They need sm_90a, and the CPU device lacks
// them.
//
// All 128 threads of a warpgroup must make each call together, in this order:
//
//   cxo::wgmma::fence(sums);
//   for (unsigned k = 0; k < 64; k += 16)
//     cxo::wgmma::multiply_add(sums, cxo::k_major<64>(a, 0, k), cxo::k_major<128>(b, 0, k));
//   cxo::wgmma::commit();
//   cxo::wgmma::wait(sums);
//
// From `fence` to `wait`, nothing else may touch the fragments or write the operands. Operands that
// threads wrote, and not `cxo::tma`, need `cxo::fence_async_proxy` first.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/sparsity.hpp>
#include <cxo/fence.hpp>
#include <cxo/fragment.hpp>
#include <cxo/shared_operand.hpp>
#include <cxo/warpgroup.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo {
namespace detail {

CXO_INLINE void require_wgmma(unsigned ptx = 80) noexcept {
  __cxo_uses(traps_on_fault);
  __cxo_require("wgmma", "90a", ptx);
}

template <mma::product Product, class C, class A, class B, unsigned N>
consteval bool is_wgmma_form() {
  if (N % 8 != 0 || N == 0 || N > 256)
    return false;
  if (std::is_same_v<A, mma::bit>)
    return std::is_same_v<C, std::int32_t> && std::is_same_v<B, A> && (N <= 32 || N % 16 == 0) &&
           Product == mma::product::plain;
  if (std::is_same_v<C, std::int32_t>)
    return is_one_of<A, std::int8_t, std::uint8_t> && is_one_of<B, std::int8_t, std::uint8_t> &&
           (N <= 32 || N % 16 == 0) &&
           (Product == mma::product::plain || Product == mma::product::saturating);
  if (Product != mma::product::plain && Product != mma::product::negated)
    return false;
  if ((eight_bit_float<A> && eight_bit_float<B>) ||
      (std::is_same_v<A, half> && std::is_same_v<B, half>))
    return is_one_of<C, float, half>;
  return std::is_same_v<C, float> && std::is_same_v<A, B> && is_one_of<A, bfloat16, tfloat32>;
}

// `ATransposed` is the text for an `a` in shared memory, and empty for one in registers. `metadata`
// is for a sparse one.
template <mma::product Product, class A, text ATransposed, unsigned Selector = 0, class C,
          unsigned N, class Registers, class Stored, major_dimension BMajor, unsigned Depth,
          class... Metadata>
CXO_INLINE void issue_wgmma(mma::accumulator<C, 64, N> &c, const Registers &a,
                            shared_operand<Stored, BMajor, N, Depth> b, bool accumulate,
                            Metadata... metadata) noexcept {
  using B = unpacked_t<Stored>;
  constexpr bool sparse = sizeof...(Metadata) > 0, integers = std::is_same_v<C, std::int32_t>;
  constexpr unsigned bits = matrix_element<B>::bits;
  static_assert(is_wgmma_form<Product, C, A, B, N>() && !(sparse && bits == 1),
                "no wgmma instruction multiplies these types in this shape and manner");
  static_assert(Depth * sizeof(Stored) == (sparse ? 64 : 32),
                "one wgmma takes 32 bytes along K, or 64 of `b` if `a` is sparse");
  static_assert(bits == 16 || BMajor == major_dimension::k,
                "wgmma takes an mn_major operand only if it has 16-bit elements");
  static_assert(Selector < (bits >= 16 ? 2 : 1), "a quad has too few lanes for this selector");
  require_wgmma(integers && !std::is_same_v<A, B> ? 84 : sparse ? 82 : 80);
  emit<join("wgmma.mma_async", when(sparse, ".sp"), ".sync.aligned.m64n", N, "k",
            (sparse ? 512 : 256) / bits, when(Product == mma::product::saturating, ".satfinite"),
            ".", matrix_element<C>::name, ".", matrix_element<A>::name, ".",
            matrix_element<B>::name, when(bits == 1, ".and.popc"), " %0, %1, %2, ",
            sparse ? join("%4, ", Selector, ", ") : join(), "%3",
            when(!integers, Product == mma::product::negated ? ", -1, 1" : ", 1, 1"),
            when(bits == 16, ATransposed.chars),
            when(bits == 16, BMajor == major_dimension::k ? ", 0" : ", 1"), ";"),
       ptx_collective>(inout(c.registers), a, b.descriptor(), accumulate, metadata...);
}

template <class A, major_dimension Major> consteval auto wgmma_a_transposed() {
  static_assert(sizeof(A) == 2 || Major == major_dimension::k,
                "wgmma takes an mn_major operand only if it has 16-bit elements");
  return join(Major == major_dimension::k ? ", 0" : ", 1");
}

template <class Fragment> CXO_INLINE auto &registers_of(Fragment &fragment) noexcept {
  if constexpr (requires { fragment.metadata; })
    return fragment.values.registers;
  else
    return fragment.registers;
}

} // namespace detail

namespace wgmma {

// N is a multiple of 8 up to 256; for integers above 32, a multiple of 16.
template <class T, unsigned N> using accumulator = mma::accumulator<T, 64, N>;
template <class T> using a_fragment = mma::a_fragment<T, 64, 256 / detail::matrix_element<T>::bits>;
template <class T> using sparse_fragment = mma::sparse_fragment<T, 64, 64 / sizeof(T)>;

// Hands over to the tensor cores the accumulators and the fragments of `a` that the next products
// use.
template <class... Fragments> CXO_INLINE void fence(Fragments &...fragments) noexcept {
  detail::require_wgmma();
  detail::emit<"wgmma.fence.sync.aligned;", detail::ptx_collective>(
      detail::inout(detail::registers_of(fragments))...);
}

// Starts c += a * b, or without `accumulate`, c = a * b. For boxes of `mma::packed<mma::bit>`, it
// counts where both are set.
template <mma::product Product = mma::product::plain, class C, unsigned N, class A,
          major_dimension AMajor, class B, major_dimension BMajor, unsigned Depth>
CXO_INLINE void multiply_add(accumulator<C, N> &c, shared_operand<A, AMajor, 64> a,
                             shared_operand<B, BMajor, N, Depth> b,
                             bool accumulate = true) noexcept {
  using namespace detail;
  issue_wgmma<Product, unpacked_t<A>, wgmma_a_transposed<A, AMajor>()>(c, a.descriptor(), b,
                                                                       accumulate);
}

template <mma::product Product = mma::product::plain, class C, unsigned N, class A, unsigned K,
          class B, major_dimension BMajor, unsigned Depth>
CXO_INLINE void multiply_add(accumulator<C, N> &c, const mma::a_fragment<A, 64, K> &a,
                             shared_operand<B, BMajor, N, Depth> b,
                             bool accumulate = true) noexcept {
  static_assert(K * detail::matrix_element<A>::bits == 256, "one wgmma takes 32 bytes along K");
  detail::issue_wgmma<Product, A, "">(c, a.registers, b, accumulate);
}

// The same with a sparse `a`, for which `b` is twice as deep: `k_major<N, 32>` for 16-bit elements.
// For those and `tfloat32`, `Selector` says which two lanes of each quad hold the metadata.
template <mma::product Product = mma::product::plain, unsigned Selector = 0, class C, unsigned N,
          class A, unsigned K, class B, major_dimension BMajor, unsigned Depth>
CXO_INLINE void multiply_add(accumulator<C, N> &c, const mma::sparse_fragment<A, 64, K> &a,
                             shared_operand<B, BMajor, N, Depth> b,
                             bool accumulate = true) noexcept {
  static_assert(K * detail::matrix_element<A>::bits == 512,
                "a sparse wgmma takes 64 bytes along K");
  detail::issue_wgmma<Product, A, "", Selector>(c, a.values.registers, b, accumulate, a.metadata);
}

// The same where shared memory holds the `values` of a `sparse_fragment`, and this thread its
// `metadata`.
template <mma::product Product = mma::product::plain, unsigned Selector = 0, class C, unsigned N,
          class A, major_dimension AMajor, class B, major_dimension BMajor, unsigned Depth>
CXO_INLINE void multiply_add_sparse(accumulator<C, N> &c, shared_operand<A, AMajor, 64> a,
                                    std::uint32_t metadata, shared_operand<B, BMajor, N, Depth> b,
                                    bool accumulate = true) noexcept {
  using namespace detail;
  issue_wgmma<Product, unpacked_t<A>, wgmma_a_transposed<A, AMajor>(), Selector>(
      c, a.descriptor(), b, accumulate, metadata);
}

// Closes a group: the products that were started since the last.
CXO_INLINE void commit() noexcept {
  detail::require_wgmma();
  detail::emit<"wgmma.commit_group.sync.aligned;", detail::ptx_collective>();
}

// Waits for all groups but the newest `Pending`, and hands back the fragments that those used.
template <unsigned Pending = 0, class... Fragments>
CXO_INLINE void wait(Fragments &...fragments) noexcept {
  static_assert(Pending > 0 || sizeof...(Fragments) > 0,
                "pass the accumulators, or the compiler may read them before the wait");
  detail::require_wgmma();
  detail::emit<detail::join("wgmma.wait_group.sync.aligned ", Pending, ";"),
               detail::ptx_collective>(detail::inout(detail::registers_of(fragments))...);
}

} // namespace wgmma
} // namespace cxo
