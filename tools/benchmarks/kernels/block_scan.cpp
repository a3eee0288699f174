// Inclusive prefix sum within each block: warp scans joined through shared memory.
#include "port.hpp"

constexpr int BLOCK = 256;
constexpr int WARPS = BLOCK / 32;

int warp_scan(int value, int lane) {
  for (int offset = 1; offset < 32; offset *= 2) {
    int below = cxo::warp::shuffle_up(value, offset);
    if (lane >= offset)
      value += below;
  }
  return value;
}

[[cxo::kernel]] void block_scan(int n, cxo::slice<const int> in, cxo::slice<int> out) {
  static cxo::shared_array<int, WARPS> warp_totals;
  int i = cxo::block::id().x * BLOCK + cxo::thread::id().x;
  int lane = cxo::thread::id().x % 32, warp = cxo::thread::id().x / 32;

  int sum = warp_scan(i < n ? in[i] : 0, lane);
  if (lane == 31)
    warp_totals[warp] = sum;
  cxo::block::sync();

  if (warp == 0) {
    int total = warp_scan(lane < WARPS ? warp_totals[lane] : 0, lane);
    if (lane < WARPS)
      warp_totals[lane] = total;
  }
  cxo::block::sync();

  if (warp > 0)
    sum += warp_totals[warp - 1];
  if (i < n)
    out[i] = sum;
}

static int run() {
  const int n = 120'000'000;
  auto in = random_array(n, 1, 1, 1000);
  DeviceVector<int> d_in(in), d_out(n);

  float ms = median_ms([&] {
    cxo::launch<block_scan>(stream(), {{ceil_div(n, BLOCK)}, {BLOCK}}, n, d_in.view(),
                            d_out.view());
  });

  bool ok = matches(d_out, {.samples = 500'000}, [&](size_t i) {
    int sum = 0;
    for (size_t j = i - i % BLOCK; j <= i; ++j)
      sum += in[j];
    return sum;
  });
  return report("block_scan", ms, ok);
}

static const Port port("block_scan", run);
