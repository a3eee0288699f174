// Integer arithmetic that a GPU has no instruction for.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cxo::device {

using U32 = std::uint32_t;
using U64 = std::uint64_t;
using U128 = unsigned __int128;
using I128 = __int128;

constexpr U64 high(U128 X) { return U64(X >> 64); }
constexpr U64 low(U128 X) { return U64(X); }
constexpr U128 join(U64 High, U64 Low) { return U128(High) << 64 | Low; }
constexpr U128 magnitude(I128 X) { return X < 0 ? -U128(X) : U128(X); }

template <class T> constexpr T smaller(T A, T B) { return B < A ? B : A; }
template <class T> constexpr T larger(T A, T B) { return A < B ? B : A; }
template <class T> constexpr T clamp(T X, T Least, T Most) {
  return smaller(larger(X, Least), Most);
}

/// `X` must not be zero.
constexpr int leadingZeros(U128 X) {
  return high(X) ? __builtin_clzll(high(X)) : 64 + __builtin_clzll(low(X));
}

/// One digit of long division in base 2^32: divides `Remainder * 2^32 + Next` by `Divisor`, whose
/// top bit is set and which exceeds `Remainder`.
constexpr U64 divideHalfWord(U64 &Remainder, U32 Next, U64 Divisor) {
  // An estimate from the divisor's top half is at most two too large.
  U64 Digit = smaller<U64>(Remainder / (Divisor >> 32), 0xffffffff);
  I128 Left = I128(U128(Remainder) << 32 | Next) - I128(U128(Digit) * Divisor);
  for (; Left < 0; --Digit)
    Left += Divisor;
  Remainder = U64(Left);
  return Digit;
}

/// The same in base 2^64.
constexpr U64 divideWord(U64 &Remainder, U64 Next, U64 Divisor) {
  const U64 Upper = divideHalfWord(Remainder, U32(Next >> 32), Divisor);
  return Upper << 32 | divideHalfWord(Remainder, U32(Next), Divisor);
}

/// The same for a divisor of two words.
constexpr U64 divideWord(U128 &Remainder, U64 Next, U128 Divisor) {
  U64 Top = high(Remainder);
  U64 Digit = Top < high(Divisor) ? divideWord(Top, low(Remainder), high(Divisor)) : ~U64(0);
  const U128 Lower = U128(Digit) * low(Divisor);
  U128 ProductHigh = U128(Digit) * high(Divisor) + high(Lower);
  U64 ProductLow = low(Lower);
  for (; ProductHigh > Remainder || (ProductHigh == Remainder && ProductLow > Next); --Digit) {
    ProductHigh -= U128(high(Divisor)) + (ProductLow < low(Divisor));
    ProductLow -= low(Divisor);
  }
  Remainder = join(low(Remainder), Next) - join(low(ProductHigh), ProductLow);
  return Digit;
}

} // namespace cxo::device
