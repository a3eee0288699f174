// Single-precision y = a * x + y in place, one element per thread.
#include "port.hpp"

constexpr int BLOCK = 256;

[[cxo::kernel]] void saxpy(int n, float a, cxo::slice<const float> x, cxo::slice<float> y) {
  int i = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x;
  if (i < n)
    y[i] = a * x[i] + y[i];
}

static int run() {
  const int n = 120'000'000;
  const float a = 1.75f;
  auto x = random_array(n, 1, -1.0f, 1.0f);
  auto y = random_array(n, 2, -1.0f, 1.0f);
  DeviceVector<float> d_x(x), d_y(y);

  auto launch = [&] {
    cxo::launch<saxpy>(stream(), {{ceil_div(n, BLOCK)}, {BLOCK}}, n, a, d_x.view(), d_y.view());
  };

  float ms = median_ms(launch);

  // Every launch changes y, so one more is checked, from the start and with the code that was
  // timed.
  d_y.assign(y);
  launch();
  bool ok = matches(d_y, {.abs = 1e-6}, [&](size_t i) { return double(a) * x[i] + y[i]; });
  return report("saxpy", ms, ok);
}

static const Port port("saxpy", run);
