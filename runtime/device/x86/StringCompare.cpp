// SSE4.2's string comparisons. A control byte chooses the type of the characters, how A is matched
// against B, and the form of the result.

#include "runtime/device/x86/Vector.h"

namespace cxo::device::x86 {
namespace {

using Bytes = Xmm<U8>;

enum Match : std::uint8_t { AnyOf, Ranges, Equal, Substring };

struct Operand {
  Bytes Data;
  int Control;
  int Length = 0;

  /// Ends at the first zero.
  Operand(Bytes Data, int Control) : Data(Data), Control(Control) {
    while (Length < capacity() && (*this)[Length] != 0)
      ++Length;
  }

  Operand(Bytes Data, int Control, I64 Count)
      : Data(Data), Control(Control), Length(int(smaller<I64>(larger(Count, -Count), capacity()))) {
  }

  int capacity() const { return Control & 1 ? 8 : 16; }
  bool isShort() const { return Length < capacity(); }

  int operator[](int I) const {
    if (Control & 1)
      return Control & 2 ? Xmm<I16>(Data)[I] : Xmm<U16>(Data)[I];
    return Control & 2 ? I8(Data[I]) : Data[I];
  }
};

bool matchesAt(const Operand &A, const Operand &B, int At) {
  const int Kind = A.Control >> 2 & 3;
  if (Kind == Equal)
    return At < A.Length && At < B.Length ? A[At] == B[At] : At >= A.Length && At >= B.Length;
  if (Kind == Substring) {
    for (int I = 0; I < A.Length && At + I < B.capacity(); ++I)
      if (At + I >= B.Length || A[I] != B[At + I])
        return false;
    return true;
  }
  const int Step = Kind == Ranges ? 2 : 1;
  for (int I = 0; At < B.Length && I + Step <= A.Length; I += Step)
    if (A[I] <= B[At] && B[At] <= A[I + Step - 1])
      return true;
  return false;
}

/// A bit for each character of B.
U32 matches(const Operand &A, const Operand &B) {
  U32 Bits = 0;
  for (int At = 0; At < B.capacity(); ++At)
    Bits |= U32(matchesAt(A, B, At)) << At;
  if (A.Control & 16)
    Bits ^= (U32(1) << (A.Control & 32 ? B.Length : B.capacity())) - 1;
  return Bits;
}

I32 index(const Operand &A, const Operand &B) {
  const U32 Bits = matches(A, B);
  if (Bits == 0)
    return B.capacity();
  return A.Control & 64 ? 31 - __builtin_clz(Bits) : __builtin_ctz(Bits);
}

Bytes mask(const Operand &A, const Operand &B) {
  const U32 Bits = matches(A, B);
  if (A.Control & 64)
    return CXO_EACH(Bytes, -(Bits >> (I >> (A.Control & 1)) & 1));
  return Bytes(Xmm<U32>{Bits});
}

I32 above(const Operand &A, const Operand &B) { return matches(A, B) == 0 && !B.isShort(); }
I32 carry(const Operand &A, const Operand &B) { return matches(A, B) != 0; }
I32 overflow(const Operand &A, const Operand &B) { return I32(matches(A, B) & 1); }
I32 sign(const Operand &A, const Operand &) { return A.isShort(); }
I32 zero(const Operand &, const Operand &B) { return B.isShort(); }

} // namespace

#define CXO_DEFINE(Name, Result)                                                                   \
  CXO_X86_3(sse42_pcmpistr##Name##128, Bytes, Bytes, U8, Result({A, C}, {B, C}))                   \
  CXO_X86(sse42_pcmpestr##Name##128)(Bytes A, I32 InA, Bytes B, I32 InB, U8 Control) noexcept {    \
    return Result({A, Control, InA}, {B, Control, InB});                                           \
  }
CXO_DEFINE(i, index)
CXO_DEFINE(m, mask)
CXO_DEFINE(ia, above)
CXO_DEFINE(ic, carry)
CXO_DEFINE(io, overflow)
CXO_DEFINE(is, sign)
CXO_DEFINE(iz, zero)

} // namespace cxo::device::x86
