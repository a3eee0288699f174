// Numerically stable softmax along each row of a matrix, one block per row.
#include "port.hpp"

constexpr int BLOCK = 256;

// Combines one value from each thread of the block; every thread gets the result.
template <class Combine> float block_reduce(float value, Combine combine) {
  static cxo::shared_array<float, BLOCK / 32> partial;
  for (int offset = 16; offset > 0; offset /= 2)
    value = combine(value, cxo::warp::shuffle_xor(value, offset));
  if (cxo::thread::id().x % 32 == 0)
    partial[cxo::thread::id().x / 32] = value;
  cxo::block::sync();
  value = partial[0];
  for (int warp = 1; warp < BLOCK / 32; ++warp)
    value = combine(value, partial[warp]);
  cxo::block::sync();
  return value;
}

[[cxo::kernel]] void softmax(int cols, cxo::slice<const float> in, cxo::slice<float> out) {
  cxo::slice<const float> x = in.subslice(size_t(cxo::block::id().x) * cols, cols);
  cxo::slice<float> y = out.subslice(size_t(cxo::block::id().x) * cols, cols);

  float peak = -INFINITY;
  for (int col = cxo::thread::id().x; col < cols; col += BLOCK)
    peak = std::fmax(peak, x[col]);
  peak = block_reduce(peak, [](float a, float b) { return std::fmax(a, b); });

  float sum = 0.0f;
  for (int col = cxo::thread::id().x; col < cols; col += BLOCK)
    sum += std::exp(x[col] - peak);
  float scale = 1.0f / block_reduce(sum, [](float a, float b) { return a + b; });

  for (int col = cxo::thread::id().x; col < cols; col += BLOCK)
    y[col] = std::exp(x[col] - peak) * scale;
}

static int run() {
  const int rows = 40000, cols = 4096;
  auto in = random_array(size_t(rows) * cols, 1, -8.0f, 8.0f);
  DeviceVector<float> d_in(in), d_out(in.size());

  float ms = median_ms([&] {
    cxo::launch<softmax>(stream(), {{unsigned(rows)}, {BLOCK}}, cols, d_in.view(), d_out.view());
  });

  bool ok = matches(d_out, {.rel = 2e-5, .samples = 2048}, [&](size_t i) {
    size_t first = i - i % cols;
    double sum = 0;
    for (int col = 0; col < cols; ++col)
      sum += std::exp(double(in[first + col]));
    return std::exp(double(in[i])) / sum;
  });
  return report("softmax", ms, ok);
}

static const Port port("softmax", run);
