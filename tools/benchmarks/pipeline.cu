// The chunked pipeline through the driver API: on one stream, and on several in turn.
#include "pipeline.hpp"

#include <cuda.h>

#include <cstdlib>

__global__ void mix_all(unsigned *values, unsigned rounds) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = mix(values[i], rounds);
}

static void check(int status) {
  if (status != 0) {
    std::fprintf(stderr, "CUDA error %d\n", status);
    std::exit(1);
  }
}

int main() {
  CUfunction kernel;
  check(cudaSetDevice(0));
  check(cudaGetFuncBySymbol(&kernel, reinterpret_cast<const void *>(mix_all)));
  constexpr std::size_t bytes = elements * sizeof(unsigned), chunk_bytes = bytes / chunks;
  unsigned *input, *output;
  CUdeviceptr values;
  check(cuMemHostAlloc(reinterpret_cast<void **>(&input), bytes, 0));
  check(cuMemHostAlloc(reinterpret_cast<void **>(&output), bytes, 0));
  check(cuMemAlloc(&values, bytes));
  make_input(input);
  CUstream streams[stream_count];
  for (CUstream &each : streams)
    check(cuStreamCreate(&each, CU_STREAM_NON_BLOCKING));

  for (workload work : workloads) {
    const auto time = [&](unsigned used) {
      return time_pipeline(input, output, work.rounds, [&] {
        for (std::size_t index = 0; index < chunks; ++index) {
          const CUstream on = streams[index % used];
          CUdeviceptr part = values + index * chunk_bytes;
          void *arguments[] = {&part, &work.rounds};
          check(cuMemcpyHtoDAsync(part, input + index * chunk, chunk_bytes, on));
          check(cuLaunchKernel(kernel, chunk / block_size, 1, 1, block_size, 1, 1, 0, on, arguments,
                               nullptr));
          check(cuMemcpyDtoHAsync(output + index * chunk, part, chunk_bytes, on));
        }
        for (unsigned index = 0; index < used; ++index)
          check(cuStreamSynchronize(streams[index]));
      });
    };
    const double series = time(1);
    const double parallel = std::min({time(3), time(4), time(stream_count)});
    if (series < 0 || parallel < 0)
      return 1;
    std::printf("in parallel, %s | driver | %.4f\n", work.name, parallel);
    std::printf("in series, %s | driver | %.4f\n", work.name, series);
  }
}
