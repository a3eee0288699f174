// test/programs/Inputs/vecadd.cpp in CUDA, with the same standard headers, for tools/bench-compile.
#include <cstddef>
#include <cstdio>
#include <numeric>
#include <vector>

__global__ void vecadd(const float *a, const float *b, float *c, std::size_t n) {
  const std::size_t i = blockIdx.x * std::size_t{blockDim.x} + threadIdx.x;
  if (i < n)
    c[i] = a[i] + b[i];
}

int main() {
  constexpr std::size_t n = 1000, bytes = n * sizeof(float);
  std::vector<float> values(n), sums(n);
  std::iota(values.begin(), values.end(), 0.0f);

  float *a, *b, *c;
  cudaMalloc(&a, bytes);
  cudaMalloc(&b, bytes);
  cudaMalloc(&c, bytes);
  cudaMemcpy(a, values.data(), bytes, cudaMemcpyDefault);
  cudaMemcpy(b, values.data(), bytes, cudaMemcpyDefault);
  cudaMemset(c, 0, bytes);

  vecadd<<<(n + 255) / 256, 256>>>(a, b, c, n);

  cudaMemcpy(sums.data(), c, bytes, cudaMemcpyDefault);
  for (std::size_t i = 0; i < n; ++i) {
    if (sums[i] != 2 * values[i]) {
      std::printf("vecadd: element %zu is %g\n", i, sums[i]);
      return 1;
    }
  }
  std::printf("vecadd: all %zu elements correct\n", n);
}
