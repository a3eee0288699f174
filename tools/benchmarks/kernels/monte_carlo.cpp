// Monte Carlo pricing of an Asian call: each thread simulates one path with its own generator.
#include "port.hpp"

constexpr int BLOCK = 256;

struct Option {
  float spot, strike;
  float drift, diffusion; // mean and deviation of the log return over one step
};

// Advances a linear congruential generator and returns a value strictly between 0 and 1.
float next_uniform(uint64_t &state) {
  state = state * 6364136223846793005ull + 1442695040888963407ull;
  return (uint32_t(state >> 40) | 1) * 0x1p-24f;
}

[[cxo::kernel]] void monte_carlo(int paths, int steps, Option option,
                                 cxo::slice<const uint64_t> seeds, cxo::slice<float> payoffs) {
  int i = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x;
  if (i >= paths)
    return;

  uint64_t state = seeds[i];
  float price = option.spot, total = 0.0f;
  for (int step = 0; step < steps; ++step) {
    float radius = std::sqrt(-2.0f * std::log(next_uniform(state)));
    float normal = radius * std::cos(6.2831853f * next_uniform(state));
    price *= std::exp(option.drift + option.diffusion * normal);
    total += price;
  }
  payoffs[i] = std::fmax(total / steps - option.strike, 0.0f);
}

static int run() {
  const int paths = 2'000'000, steps = 252;
  const Option option{.spot = 100.0f, .strike = 90.0f, .drift = 4e-5f, .diffusion = 0.0126f};
  auto seeds = random_array(paths, 1, [](Random &random) {
    uint64_t high = random.bits();
    return high << 32 | random.bits();
  });
  DeviceVector<uint64_t> d_seeds(seeds);
  DeviceVector<float> d_payoffs(paths);

  float ms = median_ms([&] {
    cxo::launch<monte_carlo>(stream(), {{ceil_div(paths, BLOCK)}, {BLOCK}}, paths, steps, option,
                             d_seeds.view(), d_payoffs.view());
  });

  bool ok = matches(d_payoffs, {.abs = 5e-3, .samples = 4096}, [&](size_t i) {
    uint64_t state = seeds[i];
    double log_return = 0, total = 0;
    for (int step = 0; step < steps; ++step) {
      double u = next_uniform(state), v = next_uniform(state);
      double normal = std::sqrt(-2 * std::log(u)) * std::cos(6.283185307179586 * v);
      log_return += option.drift + option.diffusion * normal;
      total += option.spot * std::exp(log_return);
    }
    return std::max(total / steps - option.strike, 0.0);
  });
  return report("monte_carlo", ms, ok);
}

static const Port port("monte_carlo", run);
