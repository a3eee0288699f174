// The integer instructions that SSE and AVX2 share.
#pragma once

#include "runtime/device/x86/Vector.h"

namespace cxo::device::x86 {

template <class T, class V> CXO_X86_INLINE auto pack(V A, V B) {
  using R = Like<T, V>;
  constexpr int N = HalfLanes<V>;
  return CXO_EACH(R, saturate<T>((I / N % 2 == 0 ? A : B)[I / (2 * N) * N + I % N]));
}

template <class V> CXO_X86_INLINE V average(V A, V B) { return (A | B) - ((A ^ B) >> 1); }

template <class V> CXO_X86_INLINE V multiplyHigh(V A, V B) {
  return CXO_EACH(V, U32(A[I]) * U32(B[I]) >> 16);
}

template <class V> CXO_X86_INLINE V multiplyRounded(V A, V B) {
  return CXO_EACH(V, (A[I] * B[I] + 0x4000) >> 15);
}

template <class V> CXO_X86_INLINE auto multiplyAddWords(V A, V B) {
  using R = Like<I32, V>;
  return CXO_EACH(R, U32(A[2 * I] * B[2 * I]) + U32(A[2 * I + 1] * B[2 * I + 1]));
}

/// A's bytes are unsigned and B's signed.
template <class V> CXO_X86_INLINE auto multiplyAddBytes(V A, V B) {
  using R = Like<I16, V>;
  return CXO_EACH(R, saturate<I16>(U8(A[2 * I]) * B[2 * I] + U8(A[2 * I + 1]) * B[2 * I + 1]));
}

template <class V> CXO_X86_INLINE int distance(V A, int InA, V B, int InB, int Count) {
  int Sum = 0;
#pragma clang loop unroll(full)
  for (int I = 0; I < Count; ++I)
    Sum += __builtin_elementwise_abs(A[InA + I] - B[InB + I]);
  return Sum;
}

template <class V> CXO_X86_INLINE auto sumDistances(V A, V B) {
  using R = Like<U64, V>;
  return CXO_EACH(R, distance(A, 8 * I, B, 8 * I, 8));
}

template <class V> CXO_X86_INLINE auto slidingDistances(V A, V B, int Control) {
  using R = Like<U16, V>;
  return CXO_EACH(R, distance(A, I / 8 * 16 + (Control >> (I / 8 * 3) & 4) + I % 8, B,
                              I / 8 * 16 + (Control >> (I / 8 * 3) & 3) * 4, 4));
}

template <class V> CXO_X86_INLINE V shuffleBytes(V A, V B) {
  // A GPU has to go through memory to index a vector by a variable, but not to shift a word.
  const auto Words = Like<U64, V>(A);
  return CXO_EACH(
      V, B[I] < 0 ? 0 : (B[I] & 8 ? +Words[I / 8 | 1] : +Words[I / 16 * 2]) >> (B[I] & 7) * 8);
}

/// V is unsigned.
template <class V> CXO_X86_INLINE V applySign(V A, V B) {
  return signs(B) < 0 ? -A : A & V(B != 0);
}

/// Shifts by the element's width or more are defined. A signed V shifts its sign in.
template <class V> CXO_X86_INLINE V shiftLeft(V A, V Counts) {
  constexpr Element<V> Last = ElementBits<V> - 1;
  return A << (Counts & Last) & V(Counts <= Last);
}

template <class V> CXO_X86_INLINE V shiftRight(V A, V Counts) {
  constexpr Element<V> Last = ElementBits<V> - 1;
  const auto Within = (Counts & Element<V>(~Last)) == 0;
  if constexpr (std::is_signed_v<Element<V>>)
    return A >> (Within ? Counts : V{} + Last);
  else
    return A >> (Counts & Last) & V(Within);
}

template <class V> CXO_X86_INLINE V sameCount(U64 Count) {
  return V{} + Element<V>(Count < 64 ? Count : 64);
}

/// PTEST's zero flag: whether the operands have no bit in common.
template <class V> CXO_X86_INLINE I32 disjoint(V A, V B) { return __builtin_reduce_or(A & B) == 0; }

} // namespace cxo::device::x86

#define CXO_X86_SHIFT(Set, Name, Size, V, Operation)                                               \
  CXO_X86_2(Set##_##Name##_##Size, V, Xmm<U64>, Operation(A, sameCount<V>(B[0])))                  \
  CXO_X86_2(Set##_##Name##i_##Size, V, U32, Operation(A, sameCount<V>(B)))
#define CXO_X86_SHIFTS(Set, R)                                                                     \
  CXO_X86_SHIFT(Set, psll, w, R<U16>, shiftLeft)                                                   \
  CXO_X86_SHIFT(Set, psll, d, R<U32>, shiftLeft)                                                   \
  CXO_X86_SHIFT(Set, psll, q, R<U64>, shiftLeft)                                                   \
  CXO_X86_SHIFT(Set, psrl, w, R<U16>, shiftRight)                                                  \
  CXO_X86_SHIFT(Set, psrl, d, R<U32>, shiftRight)                                                  \
  CXO_X86_SHIFT(Set, psrl, q, R<U64>, shiftRight)                                                  \
  CXO_X86_SHIFT(Set, psra, w, R<I16>, shiftRight)                                                  \
  CXO_X86_SHIFT(Set, psra, d, R<I32>, shiftRight)

#define CXO_X86_BINARY(Name, V, ...) CXO_X86_2(Name, V, V, __VA_ARGS__)

/// LLVM names these by the instruction set that brought them, and some by a suffix for the size.
#define CXO_X86_INTEGERS(R, Sse2, Ssse3, Sse41, Size)                                              \
  CXO_X86_SHIFTS(Sse2, R)                                                                          \
  CXO_X86_BINARY(Sse2##_packsswb##Size, R<I16>, pack<I8>(A, B))                                    \
  CXO_X86_BINARY(Sse2##_packuswb##Size, R<I16>, pack<U8>(A, B))                                    \
  CXO_X86_BINARY(Sse2##_packssdw##Size, R<I32>, pack<I16>(A, B))                                   \
  CXO_X86_BINARY(Sse41##_packusdw, R<I32>, pack<U16>(A, B))                                        \
  CXO_X86_BINARY(Sse2##_pavg_b, R<U8>, average(A, B))                                              \
  CXO_X86_BINARY(Sse2##_pavg_w, R<U16>, average(A, B))                                             \
  CXO_X86_BINARY(Sse2##_pmulh_w, R<I16>, multiplyHigh(A, B))                                       \
  CXO_X86_BINARY(Sse2##_pmulhu_w, R<U16>, multiplyHigh(A, B))                                      \
  CXO_X86_BINARY(Sse2##_pmadd_wd, R<I16>, multiplyAddWords(A, B))                                  \
  CXO_X86_BINARY(Sse2##_psad_bw, R<U8>, sumDistances(A, B))                                        \
  CXO_X86_1(Sse2##_pmovmskb##Size, R<I8>, signMask(A))                                             \
  CXO_X86_BINARY(Ssse3##_phadd_w##Size, R<U16>, pairs(A, B, 0) + pairs(A, B, 1))                   \
  CXO_X86_BINARY(Ssse3##_phadd_d##Size, R<U32>, pairs(A, B, 0) + pairs(A, B, 1))                   \
  CXO_X86_BINARY(Ssse3##_phsub_w##Size, R<U16>, pairs(A, B, 0) - pairs(A, B, 1))                   \
  CXO_X86_BINARY(Ssse3##_phsub_d##Size, R<U32>, pairs(A, B, 0) - pairs(A, B, 1))                   \
  CXO_X86_BINARY(Ssse3##_phadd_sw##Size, R<I16>,                                                   \
                 __builtin_elementwise_add_sat(pairs(A, B, 0), pairs(A, B, 1)))                    \
  CXO_X86_BINARY(Ssse3##_phsub_sw##Size, R<I16>,                                                   \
                 __builtin_elementwise_sub_sat(pairs(A, B, 0), pairs(A, B, 1)))                    \
  CXO_X86_BINARY(Ssse3##_pmadd_ub_sw##Size, R<I8>, multiplyAddBytes(A, B))                         \
  CXO_X86_BINARY(Ssse3##_pmul_hr_sw##Size, R<I16>, multiplyRounded(A, B))                          \
  CXO_X86_BINARY(Ssse3##_pshuf_b##Size, R<I8>, shuffleBytes(A, B))                                 \
  CXO_X86_BINARY(Ssse3##_psign_b##Size, R<U8>, applySign(A, B))                                    \
  CXO_X86_BINARY(Ssse3##_psign_w##Size, R<U16>, applySign(A, B))                                   \
  CXO_X86_BINARY(Ssse3##_psign_d##Size, R<U32>, applySign(A, B))                                   \
  CXO_X86_3(Sse41##_pblendvb, R<I8>, R<I8>, R<I8>, blend(A, B, C))                                 \
  CXO_X86_3(Sse41##_mpsadbw, R<U8>, R<U8>, U8, slidingDistances(A, B, C))

/// `Bits` are those of each element that count.
#define CXO_X86_TESTS(Name, Suffix, V, Bits)                                                       \
  CXO_X86_BINARY(Name##z##Suffix, V, disjoint(A, B &(Bits)))                                       \
  CXO_X86_BINARY(Name##c##Suffix, V, disjoint(~A, B &(Bits)))                                      \
  CXO_X86_BINARY(Name##nzc##Suffix, V, I32(!disjoint(A, B & (Bits)) && !disjoint(~A, B & (Bits))))
