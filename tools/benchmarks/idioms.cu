// The idioms under nvcc.
#include "idioms.hpp"

#include <cstdlib>

template <class Idiom>
__global__ void run(int n, const float *__restrict in, const float *const *__restrict rows,
                    float *__restrict out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    Idiom::step(i, n, in, rows, out);
}

static void check(cudaError_t status) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    std::exit(1);
  }
}

template <class T> static T *upload(const std::vector<T> &values) {
  T *data = nullptr;
  check(cudaMalloc(&data, values.size() * sizeof(T)));
  check(cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyDefault));
  return data;
}

int main() {
  const std::vector<float> host_in = random_input();
  const float *in = upload(host_in);
  const float *const *rows = upload(rows_of(in));
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  return measure_all([&]<class Idiom>(Idiom) {
    constexpr int n = threads_of<Idiom>();
    std::vector<float> found(floats);
    float *out = upload(found);
    const double milliseconds =
        time_launches([&] { run<Idiom><<<n / block, block, 0, stream>>>(n, in, rows, out); },
                      [&] { check(cudaStreamSynchronize(stream)); });
    check(cudaGetLastError());
    check(cudaMemcpy(found.data(), out, floats * sizeof(float), cudaMemcpyDefault));
    check(cudaFree(out));
    return report<Idiom>("nvcc", milliseconds, host_in, found);
  });
}
