// An nvcc kernel calls functions that cxo has compiled. cxo.toml has the commands.
#include <cstdio>

extern "C" __device__ double parse_number(const char *text);
extern "C" __device__ double median(double *values, int count);

constexpr int count = 5;
__constant__ char texts[count][8] = {"1e3", "-2.5", "0.125", "42", "7.75"};
__managed__ double result;

__global__ void middle() {
  __shared__ double values[count];
  values[threadIdx.x] = parse_number(texts[threadIdx.x]);
  __syncthreads();
  if (threadIdx.x == 0)
    result = median(values, count);
}

int main() {
  middle<<<1, count>>>();
  const cudaError_t status = cudaDeviceSynchronize();
  if (status != cudaSuccess) {
    std::printf("called-from-cuda: %s\n", cudaGetErrorString(status));
    return 1;
  }
  std::printf("called-from-cuda: the median is %g\n", result);
  return result == 7.75 ? 0 : 1;
}
