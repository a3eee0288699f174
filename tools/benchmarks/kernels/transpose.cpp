// Matrix transpose through a padded shared-memory tile, coalesced on both sides.
#include "port.hpp"

constexpr int TILE = 32;
constexpr int BLOCK_ROWS = 8;

[[cxo::kernel]] void transpose(int rows, int cols, cxo::slice<const float> in,
                               cxo::slice<float> out) {
  static cxo::shared_array<float, TILE, TILE + 1> tile;
  int tx = cxo::thread::id().x, ty = cxo::thread::id().y;
  int row0 = cxo::block::id().y * TILE, col0 = cxo::block::id().x * TILE;

  for (int j = 0; j < TILE; j += BLOCK_ROWS) {
    int row = row0 + ty + j, col = col0 + tx;
    if (row < rows && col < cols)
      tile[ty + j][tx] = in[row * cols + col];
  }
  cxo::block::sync();

  for (int j = 0; j < TILE; j += BLOCK_ROWS) {
    int row = row0 + tx, col = col0 + ty + j;
    if (row < rows && col < cols)
      out[col * rows + row] = tile[tx][ty + j];
  }
}

static int run() {
  const int rows = 12000, cols = 12800;
  auto in = random_array(rows * cols, 1, -1.0f, 1.0f);
  DeviceVector<float> d_in(in), d_out(in.size());

  const cxo::dim3 block{TILE, BLOCK_ROWS}, grid{ceil_div(cols, TILE), ceil_div(rows, TILE)};
  float ms = median_ms([&] {
    cxo::launch<transpose>(stream(), {grid, block}, rows, cols, d_in.view(), d_out.view());
  });

  bool ok = matches(d_out, {.samples = 1'000'000},
                    [&](size_t i) { return in[i % rows * cols + i / rows]; });
  return report("transpose", ms, ok);
}

static const Port port("transpose", run);
