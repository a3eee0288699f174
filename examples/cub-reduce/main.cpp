// CUB's block reduction, from a .cu file, inlined into a cxo kernel.
#include <cxo/cxo.hpp>

#include <cstdio>
#include <vector>

extern "C" [[cxo::device_function]] float block_sum(float value);

[[cxo::kernel, cxo::block_dims(256)]] void sum_rows(cxo::slice<const float> matrix,
                                                    cxo::slice<float> sums, std::size_t cols) {
  const std::size_t row = cxo::block::rank();
  float sum = 0;
  for (std::size_t col = cxo::thread::rank(); col < cols; col += 256)
    sum += matrix[row * cols + col];
  sum = block_sum(sum);
  if (cxo::thread::rank() == 0)
    sums[row] = sum;
}

int main() {
  const cxo::device gpu;
  if (!gpu.is_gpu()) {
    std::puts("cub-reduce: needs a GPU");
    return 77;
  }
  // Small whole numbers keep every sum exact.
  constexpr unsigned rows = 300, cols = 1000;
  std::vector<float> values(std::size_t{rows} * cols), wanted(rows);
  for (std::size_t i = 0; i < values.size(); ++i)
    wanted[i / cols] += values[i] = static_cast<float>(i * i % 23);

  cxo::stream stream(gpu);
  const auto matrix = cxo::buffer<float>::from_host(stream, values);
  auto sums = cxo::buffer<float>::uninitialized(stream, rows);
  cxo::launch<sum_rows>(stream, {.grid = {rows}, .block = {256}}, matrix, sums, std::size_t{cols});

  const bool correct = sums.to_vector(stream) == wanted;
  std::printf("cub-reduce: %u rows %s\n", rows, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
