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

// `ATransposed` is the text for an `a` in shared memory, and empty for one in registers.
template <mma::product Product, class A, text ATransposed, class C, unsigned N, class Registers,
          class B, major_dimension BMajor>
CXO_INLINE void issue_wgmma(mma::accumulator<C, 64, N> &c, const Registers &a,
                            shared_operand<B, BMajor, N> b, bool accumulate) noexcept {
  static_assert(is_wgmma_form<Product, C, A, B, N>(),
                "no wgmma instruction multiplies these types in this shape and manner");
  static_assert(sizeof(B) == 2 || BMajor == major_dimension::k,
                "wgmma takes an mn_major operand only if it has 16-bit elements");
  constexpr bool integers = std::is_same_v<C, std::int32_t>;
  require_wgmma(integers && !std::is_same_v<A, B> ? 84 : 80);
  emit<join("wgmma.mma_async.sync.aligned.m64n", N, "k", 32 / sizeof(A),
            when(Product == mma::product::saturating, ".satfinite"), ".", matrix_element<C>::name,
            ".", matrix_element<A>::name, ".", matrix_element<B>::name, " %0, %1, %2, %3",
            when(!integers, Product == mma::product::negated ? ", -1, 1" : ", 1, 1"),
            when(sizeof(A) == 2, ATransposed.chars),
            when(sizeof(B) == 2, BMajor == major_dimension::k ? ", 0" : ", 1"), ";"),
       ptx_collective>(inout(c.registers), a, b.descriptor(), accumulate);
}

} // namespace detail

namespace wgmma {

// N is a multiple of 8 up to 256; for integers above 32, a multiple of 16.
template <class T, unsigned N> using accumulator = mma::accumulator<T, 64, N>;
template <class T> using a_fragment = mma::a_fragment<T, 64, 32 / sizeof(T)>;

// Hands over to the tensor cores the accumulators and `a_fragment`s that the next products use.
template <class... Fragments> CXO_INLINE void fence(Fragments &...fragments) noexcept {
  detail::require_wgmma();
  detail::emit<"wgmma.fence.sync.aligned;", detail::ptx_collective>(
      detail::inout(fragments.registers)...);
}

// Starts c += a * b, or without `accumulate`, c = a * b.
template <mma::product Product = mma::product::plain, class C, unsigned N, class A,
          major_dimension AMajor, class B, major_dimension BMajor>
CXO_INLINE void multiply_add(accumulator<C, N> &c, shared_operand<A, AMajor, 64> a,
                             shared_operand<B, BMajor, N> b, bool accumulate = true) noexcept {
  static_assert(sizeof(A) == 2 || AMajor == major_dimension::k,
                "wgmma takes an mn_major operand only if it has 16-bit elements");
  detail::issue_wgmma<Product, A, detail::join(AMajor == major_dimension::k ? ", 0" : ", 1")>(
      c, a.descriptor(), b, accumulate);
}

template <mma::product Product = mma::product::plain, class C, unsigned N, class A, unsigned K,
          class B, major_dimension BMajor>
CXO_INLINE void multiply_add(accumulator<C, N> &c, const mma::a_fragment<A, 64, K> &a,
                             shared_operand<B, BMajor, N> b, bool accumulate = true) noexcept {
  static_assert(K * sizeof(A) == 32, "one wgmma takes 32 bytes along K");
  detail::issue_wgmma<Product, A, "">(c, a.registers, b, accumulate);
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
               detail::ptx_collective>(detail::inout(fragments.registers)...);
}

} // namespace wgmma
} // namespace cxo
