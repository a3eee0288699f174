// The x87's long double, bit for bit under round-to-nearest. The compiler retypes `x86_fp80` as a
// 128-bit integer, whose top 48 bits mean nothing, and calls these for its instructions.

#include "runtime/device/support/Formats.h"

using namespace cxo::device;

namespace {

Wide in(U128 Bits) { return unpack<long double>(Bits); }
U128 out(Wide X) { return pack<long double>(X); }

/// An encoding that the x87 rejects makes the operation invalid, even beside a NaN.
bool isUnsupported(U128 Bits) { return (high(Bits) & 0x7fff) != 0 && !(low(Bits) >> 63); }
U128 out(Wide X, U128 A, U128 B) {
  return out(isUnsupported(A) || isUnsupported(B) ? Wide::invalid() : X);
}

U128 truncate(Wide X) { return X.Negative ? -integerPart(X) : integerPart(X); }

} // namespace

extern "C" {

U128 __cxo_f80_add(U128 A, U128 B) noexcept { return out(in(A) + in(B), A, B); }
U128 __cxo_f80_sub(U128 A, U128 B) noexcept { return out(in(A)-in(B), A, B); }
U128 __cxo_f80_mul(U128 A, U128 B) noexcept { return out(in(A)*in(B), A, B); }
U128 __cxo_f80_div(U128 A, U128 B) noexcept { return out(in(A) / in(B), A, B); }

/// 0 for equal, 1 for greater, 2 for less and 3 for unordered.
int __cxo_f80_compare(U128 A, U128 B) noexcept {
  const Wide X = in(A);
  const Wide Y = in(B);
  if (X.isNaN() || Y.isNaN())
    return 3;
  return X < Y ? 2 : int(X > Y);
}

U128 __cxo_f80_from_f32(float X) noexcept { return out(widen(X)); }
U128 __cxo_f80_from_f64(double X) noexcept { return out(widen(X)); }
U128 __cxo_f80_from_i64(std::int64_t N) noexcept { return out(Wide(N)); }
U128 __cxo_f80_from_u64(U64 N) noexcept { return out(Wide::scaled(N, 0)); }
U128 __cxo_f80_from_i128(I128 N) noexcept { return out(Wide::scaled(magnitude(N), 0, N < 0)); }
U128 __cxo_f80_from_u128(U128 N) noexcept { return out(Wide::scaled(N, 0)); }

float __cxo_f80_to_f32(U128 A) noexcept { return narrow<float>(in(A)); }
double __cxo_f80_to_f64(U128 A) noexcept { return narrow<double>(in(A)); }
std::int64_t __cxo_f80_to_i64(U128 A) noexcept {
  const Wide X = in(A);
  return absolute(X) < Wide::scaled(1, 63) ? std::int64_t(truncate(X)) : INT64_MIN;
}
U64 __cxo_f80_to_u64(U128 A) noexcept { return U64(truncate(in(A))); }
I128 __cxo_f80_to_i128(U128 A) noexcept { return I128(truncate(in(A))); }
U128 __cxo_f80_to_u128(U128 A) noexcept { return truncate(in(A)); }
}
