#include "../device.hpp"

// The first lane gets the sum.
__device__ double warp_sum(double value) {
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_down_sync(~0U, value, distance);
  return value;
}

__global__ void dot_kernel(std::size_t n, const double *x, const double *y, double *sum) {
  __shared__ double parts[4];
  double part = 0;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    part += x[i] * y[i];
  part = warp_sum(part);
  if (threadIdx.x % 32 == 0)
    parts[threadIdx.x / 32] = part;
  __syncthreads();
  if (threadIdx.x == 0)
    atomicAdd(sum, parts[0] + parts[1] + parts[2] + parts[3]);
}

void dot(std::size_t n, const double *x, const double *y, double *sum) {
  dot_kernel<<<4, 128, 0, shared_stream()>>>(n, x, y, sum);
}
