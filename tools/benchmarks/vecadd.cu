// Vector add in CUDA, an element a thread, at whichever block size is fastest.
#include "vecadd.hpp"

#include <cmath>
#include <cstdlib>

__global__ void vecadd(const float *__restrict__ a, const float *__restrict__ b,
                       float *__restrict__ c, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    c[i] = a[i] + b[i];
}

static void check(cudaError_t status) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    std::exit(1);
  }
}

static float *upload(const std::vector<float> &values) {
  float *data = nullptr;
  check(cudaMalloc(&data, elements * sizeof(float)));
  check(cudaMemcpy(data, values.data(), elements * sizeof(float), cudaMemcpyDefault));
  return data;
}

int main() {
  const std::vector<float> host_a = random_values(1), host_b = random_values(2);
  std::vector<float> sums(elements);
  float *const a = upload(host_a), *const b = upload(host_b), *const c = upload(sums);
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  double best = INFINITY;
  for (unsigned block : {128, 256, 512, 1024}) {
    const auto launch = [&] { vecadd<<<elements / block, block, 0, stream>>>(a, b, c, elements); };
    best = std::min(best, time_launches(launch, [&] { check(cudaStreamSynchronize(stream)); }));
    check(cudaGetLastError());
  }
  check(cudaMemcpy(sums.data(), c, elements * sizeof(float), cudaMemcpyDefault));
  return report("nvcc", best, host_a, host_b, sums);
}
