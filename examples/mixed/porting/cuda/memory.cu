#include "../device.hpp"

#include <stdexcept>

static void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(cudaGetErrorString(status));
}

CUstream_st *shared_stream() {
  static cudaStream_t stream = nullptr;
  if (!stream)
    check(cudaStreamCreate(&stream));
  return stream;
}

void *upload(const void *values, std::size_t bytes) {
  void *memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  check(cudaMemcpy(memory, values, bytes, cudaMemcpyHostToDevice));
  return memory;
}

void download(void *values, const void *memory, std::size_t bytes) {
  check(cudaGetLastError());
  check(cudaMemcpy(values, memory, bytes, cudaMemcpyDeviceToHost));
}
