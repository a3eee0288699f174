// BMI, CRC32 and carry-less multiplication.

#include "runtime/device/x86/Vector.h"

namespace cxo::device::x86 {

template <class T> CXO_X86_INLINE T lowBits(T X, unsigned Count) {
  return Count < 8 * sizeof(T) ? X & ((T(1) << Count) - 1) : X;
}

template <class T> CXO_X86_INLINE T field(T X, T Control) {
  return U8(Control) < 8 * sizeof(T) ? lowBits<T>(X >> U8(Control), U8(Control >> 8)) : 0;
}

template <class T> CXO_X86_INLINE T deposit(T X, T Mask) {
  T Result = 0;
  for (; Mask != 0; Mask &= Mask - 1, X >>= 1)
    Result |= X & 1 ? Mask & -Mask : 0;
  return Result;
}

template <class T> CXO_X86_INLINE T extract(T X, T Mask) {
  T Result = 0;
  for (T Bit = 1; Mask != 0; Mask &= Mask - 1, Bit <<= 1)
    Result |= X & Mask & -Mask ? Bit : 0;
  return Result;
}

#define CXO_DEFINE(Bits)                                                                           \
  CXO_X86_2(bmi_bextr_##Bits, U##Bits, U##Bits, field(A, B))                                       \
  CXO_X86_2(bmi_bzhi_##Bits, U##Bits, U##Bits, lowBits(A, U8(B)))                                  \
  CXO_X86_2(bmi_pdep_##Bits, U##Bits, U##Bits, deposit(A, B))                                      \
  CXO_X86_2(bmi_pext_##Bits, U##Bits, U##Bits, extract(A, B))
CXO_DEFINE(32)
CXO_DEFINE(64)

/// CRC-32C, least significant bit first.
static U32 crc(U32 Remainder, U64 Data, int Bits) {
  U64 State = Remainder ^ Data;
  for (int Bit = 0; Bit < Bits; ++Bit)
    State = State >> 1 ^ (State & 1 ? 0x82f63b78 : 0);
  return U32(State);
}

CXO_X86_2(sse42_crc32_32_8, U32, U8, crc(A, B, 8))
CXO_X86_2(sse42_crc32_32_16, U32, U16, crc(A, B, 16))
CXO_X86_2(sse42_crc32_32_32, U32, U32, crc(A, B, 32))
CXO_X86_2(sse42_crc32_64_64, U64, U64, U64(crc(U32(A), B, 64)))

CXO_X86(pclmulqdq)(Xmm<U64> A, Xmm<U64> B, U8 Which) noexcept {
  U128 Product = 0;
  for (U64 Bits = B[Which >> 4 & 1]; Bits != 0; Bits &= Bits - 1)
    Product ^= U128(A[Which & 1]) << __builtin_ctzll(Bits);
  return Xmm<U64>{low(Product), high(Product)};
}

} // namespace cxo::device::x86
