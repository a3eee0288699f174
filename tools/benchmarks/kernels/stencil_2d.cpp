// One five-point heat-diffusion step on a 2D grid whose boundary stays fixed.
#include "port.hpp"

[[cxo::kernel]] void stencil_2d(int nx, int ny, float alpha, cxo::slice<const float> in,
                                cxo::slice<float> out) {
  int x = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x;
  int y = cxo::block::id().y * cxo::block::dim().y + cxo::thread::id().y;
  if (x >= nx || y >= ny)
    return;

  int i = y * nx + x;
  float value = in[i];
  if (x > 0 && x < nx - 1 && y > 0 && y < ny - 1)
    value += alpha * (in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx] - 4.0f * value);
  out[i] = value;
}

static int run() {
  const int nx = 12800, ny = 10240;
  const float alpha = 0.2f;
  auto in = random_array(nx * ny, 1, -1.0f, 1.0f);
  DeviceVector<float> d_in(in), d_out(in.size());

  const cxo::dim3 block{32, 8}, grid{ceil_div(nx, block.x), ceil_div(ny, block.y)};
  float ms = median_ms([&] {
    cxo::launch<stencil_2d>(stream(), {grid, block}, nx, ny, alpha, d_in.view(), d_out.view());
  });

  bool ok = matches(d_out, {.abs = 1e-5, .samples = 1'000'000}, [&](int i) -> double {
    int x = i % nx, y = i / nx;
    if (x == 0 || x == nx - 1 || y == 0 || y == ny - 1)
      return in[i];
    double change = 0;
    for (int step : {-1, 1, -nx, nx})
      change += double(in[i + step]) - in[i];
    return in[i] + alpha * change;
  });
  return report("stencil_2d", ms, ok);
}

static const Port port("stencil_2d", run);
