// Bessel functions for long double. Orders 0 and 1 come from power series or, for large arguments,
// from Hankel's expansion; higher orders come from the three-term recurrence.

#include "runtime/device/math/Elementary.h"
#include "runtime/device/support/Formats.h"

namespace cxo::device::wide {
namespace {

/// J and Y of one order.
struct Cylinder {
  Wide J, Y;
};

/// The series lose 1.44 X bits to cancellation, and the expansion is good to 2.88 X bits.
constexpr long SeriesLimit = 30;

Cylinder bySeries(Wide X, int Order) {
  const Wide Half = scale(X, -1);
  const Wide Ratio = -multiply(Half, Half);
  Wide Term = Order == 0 ? 1 : Half;
  Wide Harmonics = Order;
  Wide J = Term;
  Wide Weighted = multiply(Term, Harmonics);
  for (long K = 1; Term.Exponent > J.Exponent - 128; ++K) {
    Term = divide(multiply(Term, Ratio), K * (K + Order));
    Harmonics = add(Harmonics, divide(2 * K + Order, K * (K + Order)));
    J = add(J, Term);
    Weighted = add(Weighted, multiply(Term, Harmonics));
  }
  const Wide Logarithmic = scale(multiply(add(log(Half), EulerGamma), J), 1);
  return {J, divide(add(Logarithmic, -add(Weighted, divide(Order, Half))), Pi)};
}

Cylinder byExpansion(Wide X, int Order) {
  Wide P = 1;
  Wide Q;
  Wide Term = 1;
  for (long K = 1; K < 2 * SeriesLimit && Term.Exponent > -128; ++K) {
    Term = divide(multiply(Term, 4 * Order - (2 * K - 1) * (2 * K - 1)), multiply(8 * K, X));
    Wide &Sum = K % 2 == 0 ? P : Q;
    Sum = add(Sum, K & 2 ? -Term : Term);
  }
  // The phase is X - (2 Order + 1) pi/4. These are its cosine and sine, times sqrt(2).
  const Wide Sin = sin(X, -unsigned(Order));
  const Wide Cos = sin(X, 1 - unsigned(Order));
  const Wide C = add(Sin, Cos);
  const Wide S = add(Sin, -Cos);
  const Wide Amplitude = divide(InverseSqrtPi, sqrt(X));
  return {multiply(Amplitude, add(multiply(P, C), -multiply(Q, S))),
          multiply(Amplitude, add(multiply(P, S), multiply(Q, C)))};
}

/// For finite, positive X.
[[gnu::noinline]] Cylinder lowOrder(Wide X, int Order) {
  return lessInMagnitude(X, SeriesLimit) ? bySeries(X, Order) : byExpansion(X, Order);
}

/// From the functions of orders N - 1 and N, or N + 1 and N, that on the other side of N.
Wide recur(Wide Before, Wide At, long N, Wide X) {
  return add(multiply(divide(2 * N, X), At), -Before);
}

/// Beyond this exponent, Y overflows and J underflows.
constexpr int Vast = 20000;

[[gnu::noinline]] Wide positiveBessel(long N, Wide X, bool Second) {
  Cylinder At = lowOrder(X, N != 0);
  Cylinder Before = N > 1 ? lowOrder(X, 0) : At;
  for (long K = 1; K < N; ++K) {
    if (At.Y.Exponent > Vast)
      return Second ? At.Y : Wide();
    const Cylinder Next{recur(Before.J, At.J, K, X), recur(Before.Y, At.Y, K, X)};
    Before = At;
    At = Next;
  }
  if (Second || N <= 1 || !lessInMagnitude(X, N))
    return Second ? At.Y : At.J;

  // Past X, the recurrence is stable for J only downwards, where it gives J(N - 1) / J(N). The
  // Wronskian J(N) Y(N - 1) - J(N - 1) Y(N) = 2 / (pi X) then fixes the scale.
  Wide Ratio = Wide::infinity();
  for (long K = N + 40 + 16 * long(integerPart(sqrt(N))); K >= N; --K)
    Ratio = recur(divide(1, Ratio), 1, K, X);
  return divide(2, multiply(multiply(Pi, X), add(Before.Y, -multiply(Ratio, At.Y))));
}

long double bessel(int Order, long double Argument, bool Second) {
  const Wide X = widen(Argument);
  const long N = Order < 0 ? -long(Order) : Order;
  Wide Value;
  if (X.isNaN())
    Value = X;
  else if (Second && X < 0)
    Value = Wide::invalid();
  else if (X.isZero())
    Value = Second ? Wide::infinity(true) : Wide(N == 0);
  else if (X.isOrdinary())
    Value = positiveBessel(N, absolute(X), Second);
  const bool Mirrored = (Order < 0) != (X.Negative && !Second);
  return narrow<long double>(Mirrored && N % 2 != 0 ? -Value : Value);
}

} // namespace

extern "C" {

[[gnu::noinline]] long double jnl(int N, long double X) noexcept { return bessel(N, X, false); }
[[gnu::noinline]] long double ynl(int N, long double X) noexcept { return bessel(N, X, true); }
long double j0l(long double X) noexcept { return jnl(0, X); }
long double j1l(long double X) noexcept { return jnl(1, X); }
long double y0l(long double X) noexcept { return ynl(0, X); }
long double y1l(long double X) noexcept { return ynl(1, X); }
}

} // namespace cxo::device::wide
