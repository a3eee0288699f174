// Rows of half-precision numbers scaled to 8-bit floats, eight at a time.
#include <cxo/cxo.hpp>
#include <cxo/fp.hpp>
#include <cxo/reduce.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

using cxo::float8_e4m3, cxo::half;

constexpr unsigned rows = 100, width = 256;
constexpr float largest_e4m3 = 448;

// A warp takes a row.
[[cxo::kernel]] void quantize(cxo::slice<const half> in, cxo::slice<float8_e4m3> out,
                              cxo::slice<float> scales) {
  const std::size_t i = cxo::thread::index_1d();
  const cxo::vec<half, 8> values = cxo::as_vectors<8>(in)[i];
  const float peak =
      cxo::warp::reduce(float{std::ranges::max(cxo::fp::abs(values))}, cxo::maximum());

  cxo::as_vectors<8>(out)[i] =
      cxo::fp::convert<float8_e4m3>(cxo::fp::convert<float>(values) * (largest_e4m3 / peak));
  if (cxo::warp::lane() == 0)
    scales[i / 32] = peak / largest_e4m3;
}

int main() {
  std::vector<half> values(rows * width);
  for (unsigned j = 0; j < values.size(); ++j)
    values[j] = half(std::sin(j) * (1 + j % 997));

  cxo::stream stream;
  const auto in = cxo::buffer<half>::from_host(stream, values);
  auto out = cxo::buffer<float8_e4m3>::uninitialized(stream, values.size());
  auto scales = cxo::buffer<float>::uninitialized(stream, rows);
  cxo::launch<quantize>(stream, {.grid = {rows / 4}, .block = {4 * 32}}, in, out, scales);

  // Rounding to four significant bits loses a sixteenth at most, or half the smallest step.
  const std::vector<float8_e4m3> bytes = out.to_vector(stream);
  const std::vector<float> scale = scales.to_vector(stream);
  bool correct = true;
  for (unsigned row = 0; row < rows; ++row) {
    float peak = 0;
    for (unsigned j = row * width; j < (row + 1) * width; ++j) {
      const float wanted = values[j] / scale[row];
      correct &= std::abs(bytes[j] - wanted) <= std::max(std::abs(wanted) / 16, 0x1p-10F);
      peak = std::max(peak, std::abs(wanted));
    }
    // The scale is right if the row uses the whole range.
    correct &= std::abs(peak - largest_e4m3) < 0.001F;
  }
  std::printf("quantize: %u rows %s\n", rows, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
