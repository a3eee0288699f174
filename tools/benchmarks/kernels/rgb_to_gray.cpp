// Converts a packed 8-bit RGB image to 8-bit luma, one pixel per thread.
#include "port.hpp"

struct uchar3 {
  unsigned char x, y, z;
};

[[cxo::kernel]] void rgb_to_gray(int width, int height, cxo::slice<const uchar3> rgb,
                                 cxo::slice<unsigned char> gray) {
  int x = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x;
  int y = cxo::block::id().y * cxo::block::dim().y + cxo::thread::id().y;
  if (x >= width || y >= height)
    return;

  int i = y * width + x;
  uchar3 pixel = rgb[i];
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): the sum is never negative.
  gray[i] = (unsigned char)(0.299f * pixel.x + 0.587f * pixel.y + 0.114f * pixel.z + 0.5f);
}

static int run() {
  const int width = 16384, height = 12288;
  auto rgb = random_array(width * height, 1, [](Random &random) {
    uint32_t bits = random.bits();
    return uchar3{uint8_t(bits >> 24), uint8_t(bits >> 16), uint8_t(bits >> 8)};
  });
  DeviceVector<uchar3> d_rgb(rgb);
  DeviceVector<unsigned char> d_gray(rgb.size());

  const cxo::dim3 block{64, 4}, grid{ceil_div(width, block.x), ceil_div(height, block.y)};
  float ms = median_ms([&] {
    cxo::launch<rgb_to_gray>(stream(), {grid, block}, width, height, d_rgb.view(), d_gray.view());
  });

  // The reference is unrounded, so a correct pixel is within half a level of it.
  bool ok = matches(d_gray, {.abs = 0.5005, .samples = 10'000'000}, [&](size_t i) {
    return 0.299 * rgb[i].x + 0.587 * rgb[i].y + 0.114 * rgb[i].z;
  });
  return report("rgb_to_gray", ms, ok);
}

static const Port port("rgb_to_gray", run);
