// cuBLAS between two cxo kernels, on one stream and with no copy.
#include <cxo/cxo.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#if __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#pragma comment(lib, "cublas")
#pragma comment(lib, "cudart")

constexpr int m = 96, n = 80, k = 64;

// Small whole numbers keep every sum exact.
float entry(std::size_t i, int period) {
  return static_cast<float>(i * i % period) - period / 2.0f;
}

[[cxo::kernel]] void generate(cxo::disjoint_slice<float> out, int period) {
  for (auto i : cxo::thread::grid_stride(out.size()))
    out[i] = entry(i, period);
}

[[cxo::kernel]] void relu(cxo::disjoint_slice<float> values) {
  for (auto i : cxo::thread::grid_stride(values.size()))
    values[i] = std::max(values[i], 0.0f);
}

void check(int status, const char *call) {
  if (status == 0)
    return;
  std::fprintf(stderr, "cublas: %s failed with status %d\n", call, status);
  std::exit(1);
}

int main() {
  const cxo::device gpu;
  if (!gpu.is_gpu()) {
    std::puts("cublas: skipped, as it needs a GPU");
    return 77;
  }
  cxo::stream stream(gpu);
  auto a = cxo::buffer<float>::uninitialized(stream, m * k);
  auto b = cxo::buffer<float>::uninitialized(stream, k * n);
  auto c = cxo::buffer<float>::uninitialized(stream, m * n);

  cublasHandle_t blas = nullptr;
  check(cudaSetDevice(gpu.ordinal()), "cudaSetDevice");
  check(cublasCreate(&blas), "cublasCreate");
  check(cublasSetStream(blas, stream.native_handle()), "cublasSetStream");

  const cxo::launch_config config = {.grid = {16}, .block = {256}};
  cxo::launch<generate>(stream, config, a, 10);
  cxo::launch<generate>(stream, config, b, 14);
  // cuBLAS stores by columns, so the row-major product a b is its b a.
  const float one = 1, zero = 0;
  check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b.data(), n, a.data(), k, &zero,
                    c.data(), n),
        "cublasSgemm");
  cxo::launch<relu>(stream, config, c);
  const std::vector<float> results = c.to_vector(stream);
  check(cublasDestroy(blas), "cublasDestroy");

  std::vector<float> wanted(m * n);
  for (int i = 0; i < m * n; ++i) {
    for (int j = 0; j < k; ++j)
      wanted[i] += entry(i / n * k + j, 10) * entry(j * n + i % n, 14);
    wanted[i] = std::max(wanted[i], 0.0f);
  }
  const bool correct = results == wanted;
  std::printf("cublas: %d by %d product %s\n", m, n, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}

#else
int main() {
  std::puts("cublas: skipped, as cublas_v2.h was not found; cxo.toml says where to look");
  return 77;
}
#endif
