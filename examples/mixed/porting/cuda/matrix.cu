#include "../device.hpp"

__device__ double warp_sum(double value);

// A warp for each row.
__global__ void multiply_kernel(sparse_matrix a, const double *x, double *y) {
  const std::size_t row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (row >= a.rows)
    return;
  double sum = 0;
  for (unsigned k = a.starts[row] + threadIdx.x % 32; k < a.starts[row + 1]; k += 32)
    sum += a.values[k] * x[a.columns[k]];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0)
    y[row] = sum;
}

void multiply(const sparse_matrix &a, const double *x, double *y) {
  multiply_kernel<<<(a.rows * 32 + 255) / 256, 256, 0, shared_stream()>>>(a, x, y);
}
