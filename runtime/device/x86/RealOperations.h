// The floating-point instructions that SSE and AVX share, in the default rounding mode.
#pragma once

#include "runtime/device/x86/Vector.h"

namespace cxo::device::x86 {

/// B is the result if either is a NaN, or if both are zeros.
template <class V> CXO_X86_INLINE V minimum(V A, V B) { return A < B ? A : B; }
template <class V> CXO_X86_INLINE V maximum(V A, V B) { return A > B ? A : B; }

template <class V> CXO_X86_INLINE V compare(V A, V B, int Predicate) {
  // For each predicate, a digit says which of greater, equal, less and unordered make it true.
  constexpr U64 Holds = 0xf1350eca79bd8642;
  const auto Relation =
      ((A > B) & 1) | ((A == B) & 2) | ((A < B) & 4) | (~((A > B) | (A <= B)) & 8);
  return V((Relation & int(Holds >> (4 * (Predicate & 15)) & 15)) != 0);
}

/// Bit 2 of `Mode` asks for the current mode.
template <class V> CXO_X86_INLINE V round(V A, int Mode) {
  switch (Mode & 4 ? 0 : Mode & 3) {
  case 0:
    return __builtin_elementwise_roundeven(A);
  case 1:
    return __builtin_elementwise_floor(A);
  case 2:
    return __builtin_elementwise_ceil(A);
  default:
    return __builtin_elementwise_trunc(A);
  }
}

/// Truncates. What does not fit becomes the least integer.
template <class Int, class T> CXO_X86_INLINE Int toInteger(T X) {
  constexpr Int Least = std::numeric_limits<Int>::min();
  return X >= T(Least) && X < -T(Least) ? Int(X) : Least;
}

/// Elements that A lacks are zero, here and in the next.
template <class R, class V> CXO_X86_INLINE R toIntegers(V A) {
  return CXO_EACH(R, I < Lanes<V> ? toInteger<I32>(A[I]) : 0);
}

template <class V> CXO_X86_INLINE Xmm<float> toFloats(V A) {
  return CXO_EACH(Xmm<float>, I < Lanes<V> ? A[I] : 0);
}

template <class V> CXO_X86_INLINE V flushSubnormals(V A) {
  constexpr float Least = std::numeric_limits<float>::min();
  return __builtin_elementwise_abs(A) < Least ? __builtin_elementwise_copysign(V{}, A) : A;
}

/// Processors approximate these two, each in its own way, within 1.5 * 2^-12.
template <class V> CXO_X86_INLINE V reciprocal(V A) {
  return flushSubnormals(1 / flushSubnormals(A));
}

template <class V> CXO_X86_INLINE V reciprocalRoot(V A) {
  return 1 / __builtin_elementwise_sqrt(flushSubnormals(A));
}

template <class V> CXO_X86_INLINE V negateEven(V A) {
  return CXO_EACH(V, I % 2 == 0 ? -A[I] : A[I]);
}

template <class V> CXO_X86_INLINE V dotProduct(V A, V B, int Mask) {
  constexpr int N = HalfLanes<V>;
  V Sums = CXO_EACH(V, Mask >> (4 + I % N) & 1 ? A[I] * B[I] : 0);
  for (int Terms = N; Terms > 1; Terms /= 2)
    Sums = pairs(Sums, Sums, 0) + pairs(Sums, Sums, 1);
  return CXO_EACH(V, Mask >> (I % N) & 1 ? Sums[I] : 0);
}

} // namespace cxo::device::x86

/// `Type` is "ps" or "pd", with any suffix for the size.
#define CXO_X86_REALS(V, Type, Sse, Sse3, Sse41)                                                   \
  CXO_X86_2(Sse##_min_##Type, V, V, minimum(A, B))                                                 \
  CXO_X86_2(Sse##_max_##Type, V, V, maximum(A, B))                                                 \
  CXO_X86_3(Sse##_cmp_##Type, V, V, U8, compare(A, B, C))                                          \
  CXO_X86_1(Sse##_movmsk_##Type, V, signMask(A))                                                   \
  CXO_X86_2(Sse3##_addsub_##Type, V, V, A + negateEven(B))                                         \
  CXO_X86_2(Sse3##_hadd_##Type, V, V, pairs(A, B, 0) + pairs(A, B, 1))                             \
  CXO_X86_2(Sse3##_hsub_##Type, V, V, pairs(A, B, 0) - pairs(A, B, 1))                             \
  CXO_X86_2(Sse41##_round_##Type, V, I32, round(A, B))                                             \
  CXO_X86_3(fma_vfmaddsub_##Type, V, V, V, __builtin_elementwise_fma(A, B, negateEven(C)))
