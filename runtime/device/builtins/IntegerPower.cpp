// `__builtin_powi`. The host squares from the lowest bit of the exponent up, and any other order
// would round differently.

namespace {

template <class T> T power(T X, int N) {
  unsigned Bits = N < 0 ? -unsigned(N) : unsigned(N);
  T Result = Bits & 1 ? X : T(1);
  for (Bits >>= 1; Bits != 0; Bits >>= 1) {
    X *= X;
    if (Bits & 1)
      Result *= X;
  }
  return N < 0 ? 1 / Result : Result;
}

} // namespace

extern "C" {

float __powisf2(float X, int N) noexcept { return power(X, N); }
double __powidf2(double X, int N) noexcept { return power(X, N); }
long double __powixf2(long double X, int N) noexcept { return power(X, N); }
}
