#include "../device.hpp"

__global__ void combine_kernel(std::size_t n, double a, const double *x, double b, double *y) {
  const std::size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] = a * x[i] + b * y[i];
}

void combine(std::size_t n, double a, const double *x, double b, double *y) {
  combine_kernel<<<(n + 255) / 256, 256, 0, shared_stream()>>>(n, a, x, b, y);
}
