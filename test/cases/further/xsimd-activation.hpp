// Inference: a clipped activation and a dot product with xsimd's default (SSE2) batches.
// needs: libxsimd-dev
#include <cstddef>
#include <cstdint>
#include <xsimd/xsimd.hpp>

HD inline float compute(std::uint32_t i) {
  using batch = xsimd::batch<float>;
  float inputs[16], weights[16];
  for (int k = 0; k < 16; ++k) {
    inputs[k] = float((i * 13 + k * 29) % 101) * 0.05f - 2;
    weights[k] = 0.25f + 0.01f * float(k + i % 11);
  }
  batch sum(0.0f);
  for (std::size_t k = 0; k < 16; k += batch::size) {
    const batch x = xsimd::min(batch::load_unaligned(inputs + k), batch(2.5f));
    const batch activated =
        xsimd::select(x > batch(0.0f), xsimd::sqrt(xsimd::abs(x)) + 1.0f, xsimd::exp(x));
    sum = xsimd::fma(activated, batch::load_unaligned(weights + k), sum);
  }
  return xsimd::hadd(sum);
}
