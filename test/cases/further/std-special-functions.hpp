// Optics and waves: C++17's special functions, which libstdc++ defines in its headers.
#include <cmath>
#include <cstdint>

HD inline double compute(std::uint32_t i) {
  const double x = 0.05 + i * 2e-4;
  return 20 + std::cyl_bessel_j(1, 4 * x) + std::legendre(2 + i % 5, x) + std::comp_ellint_1(x) +
         std::beta(1 + x, 2.5) + std::laguerre(i % 4, x) + std::lerp(2.0, 3.0, x) +
         std::hypot(x, 1.0, 2.0);
}
