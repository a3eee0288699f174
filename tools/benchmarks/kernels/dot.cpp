// Dot product: grid-stride partial sums, warp shuffles, then one atomic add per block.
#include "port.hpp"

constexpr int BLOCK = 256;
constexpr int GRID = 1024;

float warp_sum(float value) {
  for (int offset = 16; offset > 0; offset /= 2)
    value += cxo::warp::shuffle_down(value, offset);
  return value;
}

[[cxo::kernel]] void dot(int n, cxo::slice<const float> a, cxo::slice<const float> b,
                         cxo::slice<float> result) {
  static cxo::shared_array<float, BLOCK / 32> warp_sums;
  int lane = cxo::thread::id().x % 32, warp = cxo::thread::id().x / 32;

  float sum = 0.0f;
  for (int i = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x; i < n;
       i += cxo::grid::dim().x * cxo::block::dim().x)
    sum += a[i] * b[i];

  sum = warp_sum(sum);
  if (lane == 0)
    warp_sums[warp] = sum;
  cxo::block::sync();
  if (warp == 0) {
    sum = warp_sum(lane < BLOCK / 32 ? warp_sums[lane] : 0.0f);
    if (lane == 0)
      cxo::atomic_ref(result[0]).fetch_add(sum, std::memory_order_relaxed);
  }
}

static int run() {
  const int n = 170'000'000;
  auto a = random_array(n, 1, -1.0f, 1.0f);
  auto b = random_array(n, 2, -1.0f, 1.0f);
  DeviceVector<float> d_a(a), d_b(b), d_result(1);

  auto reset = [&] { d_result.zero(); };
  float ms = median_ms(reset, [&] {
    cxo::launch<dot>(stream(), {{GRID}, {BLOCK}}, n, d_a.view(), d_b.view(), d_result.view());
  });

  std::atomic<double> total = 0;
  on_all_cores(n, [&](size_t first, size_t last) {
    double sum = 0;
    for (size_t i = first; i < last; ++i)
      sum += double(a[i]) * b[i];
    total += sum;
  });
  bool ok = matches(d_result, {.abs = 0.1}, [&](size_t) { return total.load(); });
  return report("dot", ms, ok);
}

static const Port port("dot", run);
