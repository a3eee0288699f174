// Block-scaled products compile for Blackwell, and give the right sums on the CPU device.
//
// REQUIRES: tileiras
// RUN: %cxx -O1 --offload-arch=sm_100,cpu %s -o %t && %t
#include "Inputs/expect.hpp"

#include <cstdint>

using bytes = cxo::tensor_view<const std::uint8_t, 2>;
constexpr int M = 128, K = 128;

// The product of a matrix and its transpose, with scales of 2 and, on the right, 1/4 and 1 in turn.
template <class T, class Scale, int Run>
[[cxo::tile_kernel, cxo::tile_aligned]] void scaled(bytes packed, ct::partition<float, M, M> out) {
  const auto a = ct::cast<T>(ct::unpack_float4(ct::load<M, K / 2>(packed, {0, 0})));
  const auto right =
      ct::broadcast<K / Run, M>(ct::select(ct::iota<K / Run, 1>() % 2 == 0, 0.25F, 1.0F));
  out.store(ct::mma_scaled(a, cxo::tile<Scale, M, K / Run>(2), ct::transpose(a),
                           ct::cast<Scale>(right), cxo::tile<float, M, M>(1)));
}

template <class T, class Scale, int Run> void check(cxo::stream &s) {
  const auto packed = cxo::tensor<std::uint8_t, 2>::random(s, {M, K / 2}, 1, 0, 255);
  auto out = cxo::tensor<float, 2>::zeros(s, {M, M});
  cxo::launch<scaled<T, Scale, Run>>(s, packed, out);
  const auto in = packed.to_vector(s);
  const auto got = out.to_vector(s);
  const auto at = [&](int row, int k) {
    constexpr float values[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    const int code = in[(row * K + k) / 2] >> k % 2 * 4;
    return code & 8 ? -values[code & 7] : values[code & 7];
  };
  for (int i = 0; i < M * M; ++i) {
    float sum = 1;
    for (int k = 0; k < K; ++k)
      sum += at(i / M, k) * 2 * at(i % M, k) * (k / Run % 2 == 0 ? 0.25F : 1);
    expect(got[i] == sum, "a scaled product");
  }
}

int main() {
  cxo::stream s;
  check<cxo::float8_e4m3, cxo::float8_e8m0, 32>(s);
  check<cxo::float4_e2m1, cxo::float8_e4m3, 16>(s);
  return failures != 0;
}
