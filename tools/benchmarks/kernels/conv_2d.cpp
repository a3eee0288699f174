// Zero-padded 2D convolution with the filter, an image tile and its halo in shared memory.
#include "port.hpp"

constexpr int TILE_X = 32, TILE_Y = 8;
constexpr int MAX_SIZE = 15; // the widest filter; its square must not exceed the block size

[[cxo::kernel]] void conv_2d(int width, int height, int size, cxo::slice<const float> in,
                             cxo::slice<const float> filter, cxo::slice<float> out) {
  static cxo::shared_array<float, TILE_Y + MAX_SIZE - 1, TILE_X + MAX_SIZE - 1> tile;
  static cxo::shared_array<float, MAX_SIZE * MAX_SIZE> weights;
  int tx = cxo::thread::id().x, ty = cxo::thread::id().y, t = ty * TILE_X + tx;
  int x0 = cxo::block::id().x * TILE_X, y0 = cxo::block::id().y * TILE_Y, radius = size / 2;

  if (t < size * size)
    weights[t] = filter[t];
  for (int row = ty; row < TILE_Y + size - 1; row += TILE_Y) {
    for (int col = tx; col < TILE_X + size - 1; col += TILE_X) {
      int x = x0 + col - radius, y = y0 + row - radius;
      tile[row][col] = x >= 0 && x < width && y >= 0 && y < height ? in[y * width + x] : 0.0f;
    }
  }
  cxo::block::sync();

  int x = x0 + tx, y = y0 + ty;
  if (x >= width || y >= height)
    return;
  float sum = 0.0f;
  for (int row = 0; row < size; ++row)
    for (int col = 0; col < size; ++col)
      sum += weights[row * size + col] * tile[ty + row][tx + col];
  out[y * width + x] = sum;
}

static int run() {
  const int width = 8192, height = 8000, size = 7;
  auto in = random_array(width * height, 1, -1.0f, 1.0f);
  auto filter = random_array(size * size, 2, -1.0f, 1.0f);
  DeviceVector<float> d_in(in), d_filter(filter), d_out(in.size());

  const cxo::dim3 block{TILE_X, TILE_Y}, grid{ceil_div(width, TILE_X), ceil_div(height, TILE_Y)};
  float ms = median_ms([&] {
    cxo::launch<conv_2d>(stream(), {grid, block}, width, height, size, d_in.view(), d_filter.view(),
                         d_out.view());
  });

  bool ok = matches(d_out, {.abs = 1e-4, .samples = 200'000}, [&](int i) {
    double sum = 0;
    for (int k = 0; k < size * size; ++k) {
      int x = i % width + k % size - size / 2, y = i / width + k / size - size / 2;
      if (x >= 0 && x < width && y >= 0 && y < height)
        sum += double(filter[k]) * in[y * width + x];
    }
    return sum;
  });
  return report("conv_2d", ms, ok);
}

static const Port port("conv_2d", run);
