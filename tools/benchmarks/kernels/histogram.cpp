// Byte histogram: each block counts in shared memory, then merges with global atomics.
#include "port.hpp"

constexpr int BLOCK = 256;
constexpr int GRID = 1024;
constexpr int BINS = 256;

[[cxo::kernel]] void histogram(size_t n, cxo::slice<const unsigned char> data,
                               cxo::slice<unsigned> bins) {
  static cxo::shared_array<unsigned, BINS> counts;
  for (int bin = cxo::thread::id().x; bin < BINS; bin += cxo::block::dim().x)
    counts[bin] = 0;
  cxo::block::sync();

  size_t stride = size_t(cxo::grid::dim().x) * cxo::block::dim().x;
  for (size_t i = size_t(cxo::block::id().x) * cxo::block::dim().x + cxo::thread::id().x; i < n;
       i += stride)
    cxo::atomic_ref(counts[data[i]]).fetch_add(1u, std::memory_order_relaxed);
  cxo::block::sync();

  for (int bin = cxo::thread::id().x; bin < BINS; bin += cxo::block::dim().x)
    cxo::atomic_ref(bins[bin]).fetch_add(counts[bin], std::memory_order_relaxed);
}

static int run() {
  const size_t n = 300'000'000;
  auto data =
      random_array(n, 1, [](Random &random) { return (unsigned char)(random.bits() >> 24); });
  DeviceVector<unsigned char> d_data(data);
  DeviceVector<unsigned> d_bins(BINS);

  auto reset = [&] { d_bins.zero(); };
  float ms = median_ms(reset, [&] {
    cxo::launch<histogram>(stream(), {{GRID}, {BLOCK}}, n, d_data.view(), d_bins.view());
  });

  std::vector<std::atomic<unsigned>> counts(BINS);
  on_all_cores(n, [&](size_t first, size_t last) {
    unsigned own[BINS] = {};
    for (size_t i = first; i < last; ++i)
      ++own[data[i]];
    for (int bin = 0; bin < BINS; ++bin)
      counts[bin] += own[bin];
  });
  bool ok = matches(d_bins, {}, [&](size_t bin) { return counts[bin].load(); });
  return report("histogram", ms, ok);
}

static const Port port("histogram", run);
