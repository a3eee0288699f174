// What the x86 intrinsics are written with. The compiler replaces a call of `llvm.x86.a.b` by one
// of `__cxo_x86_a_b`.
//
// Each operation is a template for vectors of 128 and 256 bits. Everything is inlined when the
// library is built, so that an intrinsic is one function for the compiler to load.
#pragma once

#include "runtime/device/support/Integer.h"

#include <limits>
#include <type_traits>
#include <utility>

#define CXO_X86_INLINE [[gnu::always_inline]] static inline
#define CXO_X86(Name) extern "C" auto __cxo_x86_##Name
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage" // It takes `auto` for a class.

/// Defines an intrinsic as an expression of its operands `A`, `B` and `C`.
#define CXO_X86_1(Name, TypeA, ...)                                                                \
  CXO_X86(Name)(TypeA A) noexcept { return __VA_ARGS__; }
#define CXO_X86_2(Name, TypeA, TypeB, ...)                                                         \
  CXO_X86(Name)(TypeA A, TypeB B) noexcept { return __VA_ARGS__; }
#define CXO_X86_3(Name, TypeA, TypeB, TypeC, ...)                                                  \
  CXO_X86(Name)(TypeA A, TypeB B, TypeC C) noexcept { return __VA_ARGS__; }

/// A vector of type `V` whose element `I` is the expression.
#define CXO_EACH(V, ...)                                                                           \
  ({                                                                                               \
    V Each{};                                                                                      \
    _Pragma("clang loop unroll(full)") for (int I = 0; I < Lanes<V>; ++I) Each[I] =                \
        Element<V>(__VA_ARGS__);                                                                   \
    Each;                                                                                          \
  })

namespace cxo::device::x86 {

using I8 = std::int8_t;
using I16 = std::int16_t;
using I32 = std::int32_t;
using I64 = std::int64_t;
using U8 = std::uint8_t;
using U16 = std::uint16_t;

template <class T, int Bytes> using Vector [[gnu::vector_size(Bytes)]] = T;
template <class T> using Xmm = Vector<T, 16>;
template <class T> using Ymm = Vector<T, 32>;
template <class V> using Element = std::remove_cvref_t<decltype(std::declval<V>()[0])>;
/// A vector as large as V, of T.
template <class T, class V> using Like = Vector<T, sizeof(V)>;

template <class V> constexpr int Lanes = sizeof(V) / sizeof(Element<V>);
template <class V> constexpr int ElementBits = 8 * sizeof(Element<V>);
/// Most 256-bit instructions treat each 128-bit half alone.
template <class V> constexpr int HalfLanes = 16 / sizeof(Element<V>);

/// The first element of the half that holds element I.
template <class V> CXO_X86_INLINE int halfOf(int I) { return I & -HalfLanes<V>; }

/// V as signed integers, whose signs are the top bits that masks go by.
template <class V> CXO_X86_INLINE auto signs(V A) { return decltype(A < A)(A); }

template <class T> CXO_X86_INLINE T saturate(I32 X) {
  constexpr I32 Least = std::numeric_limits<T>::min();
  constexpr I32 Most = std::numeric_limits<T>::max();
  return T(__builtin_elementwise_min(__builtin_elementwise_max(X, Least), Most));
}

/// A with its first element from B, as scalar instructions leave it.
template <class V> CXO_X86_INLINE V first(V A, V B) {
  A[0] = B[0];
  return A;
}

/// Of each half's neighbouring pairs, first A's and then B's, the member `Which`.
template <class V> CXO_X86_INLINE V pairs(V A, V B, int Which) {
  constexpr int N = HalfLanes<V>;
  return CXO_EACH(V, (I % N < N / 2 ? A : B)[halfOf<V>(I) + 2 * I % N + Which]);
}

template <class V> CXO_X86_INLINE V blend(V A, V B, V Mask) { return signs(Mask) < 0 ? B : A; }

template <class V> CXO_X86_INLINE I32 signMask(V A) {
  U32 Mask = 0;
#pragma clang loop unroll(full)
  for (int I = 0; I < Lanes<V>; ++I)
    Mask |= U32(signs(A)[I] < 0) << I;
  return I32(Mask);
}

template <class V> CXO_X86_INLINE V loadUnaligned(const void *Address) {
  V Result;
  __builtin_memcpy(&Result, Address, sizeof(V));
  return Result;
}

/// Touches only the elements that the mask selects, as does the next.
template <class V, class M> CXO_X86_INLINE V maskedLoad(const char *Address, M Mask) {
  using T = Element<V>;
  return CXO_EACH(V, Mask[I] < 0 ? loadUnaligned<T>(Address + I * sizeof(T)) : 0);
}

template <class V, class M> CXO_X86_INLINE void maskedStore(char *Address, M Mask, V Value) {
#pragma clang loop unroll(full)
  for (int I = 0; I < Lanes<V>; ++I)
    if (const Element<V> Lane = Value[I]; Mask[I] < 0)
      __builtin_memcpy(Address + I * sizeof Lane, &Lane, sizeof Lane);
}

} // namespace cxo::device::x86
