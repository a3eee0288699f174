// Escape-time iteration counts for the Mandelbrot set, one pixel per thread.
#include "port.hpp"

int escape_time(float c_re, float c_im, int limit) {
  float re = 0.0f, im = 0.0f;
  int count = 0;
  while (count < limit && re * re + im * im <= 4.0f) {
    float next_re = re * re - im * im + c_re;
    im = 2.0f * re * im + c_im;
    re = next_re;
    ++count;
  }
  return count;
}

[[cxo::kernel]] void mandelbrot(int width, int height, float left, float top, float step, int limit,
                                cxo::slice<int> counts) {
  int x = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x;
  int y = cxo::block::id().y * cxo::block::dim().y + cxo::thread::id().y;
  if (x < width && y < height)
    counts[y * width + x] = escape_time(left + x * step, top - y * step, limit);
}

static int run() {
  const int width = 6144, height = 5120, limit = 512;
  const float left = -2.25f, top = 1.25f, step = 3.0f / width;
  DeviceVector<int> d_counts(width * height);

  const cxo::dim3 block{16, 16}, grid{ceil_div(width, block.x), ceil_div(height, block.y)};
  float ms = median_ms([&] {
    cxo::launch<mandelbrot>(stream(), {grid, block}, width, height, left, top, step, limit,
                            d_counts.view());
  });

  // Orbits near the edge of the set amplify rounding, so one sample in a hundred may differ.
  bool ok = matches(d_counts, {.samples = 100'000, .outliers = 1000}, [&](int i) {
    // NOLINTNEXTLINE(bugprone-integer-division): it gives the row.
    return escape_time(left + i % width * step, top - i / width * step, limit);
  });
  ok &= d_counts.all_of([&](size_t, int count) { return count >= 1 && count <= limit; });
  return report("mandelbrot", ms, ok);
}

static const Port port("mandelbrot", run);
