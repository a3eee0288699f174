#include <cub/block/block_reduce.cuh>

// Every thread of a block of 256 calls it. Only the first gets the sum.
extern "C" __device__ float block_sum(float value) {
  using reduction = cub::BlockReduce<float, 256>;
  __shared__ reduction::TempStorage storage;
  return reduction(storage).Sum(value);
}
