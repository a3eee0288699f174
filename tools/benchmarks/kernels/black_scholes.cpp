// Black-Scholes prices of European calls and puts, one option per thread.
#include "port.hpp"

constexpr int BLOCK = 256;

float normal_cdf(float x) { return 0.5f * std::erfc(-0.70710678f * x); }

[[cxo::kernel]] void black_scholes(int n, float rate, float volatility,
                                   cxo::slice<const float> spot, cxo::slice<const float> strike,
                                   cxo::slice<const float> years, cxo::slice<float> call,
                                   cxo::slice<float> put) {
  int i = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x;
  if (i >= n)
    return;

  float s = spot[i], k = strike[i], t = years[i];
  float spread = volatility * std::sqrt(t);
  float d1 = (std::log(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
  float n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread);
  float discounted = k * std::exp(-rate * t);
  call[i] = s * n1 - discounted * n2;
  put[i] = discounted * (1.0f - n2) - s * (1.0f - n1);
}

static int run() {
  const int n = 60'000'000;
  const float rate = 0.03f, volatility = 0.25f;
  auto spot = random_array(n, 1, 50.0f, 150.0f);
  auto strike = random_array(n, 2, 50.0f, 150.0f);
  auto years = random_array(n, 3, 0.1f, 5.0f);
  DeviceVector<float> d_spot(spot), d_strike(strike), d_years(years), d_call(n), d_put(n);

  float ms = median_ms([&] {
    cxo::launch<black_scholes>(stream(), {{ceil_div(n, BLOCK)}, {BLOCK}}, n, rate, volatility,
                               d_spot.view(), d_strike.view(), d_years.view(), d_call.view(),
                               d_put.view());
  });

  // The sign is 1 for a call and -1 for a put.
  auto price = [&](size_t i, double sign) {
    auto cdf = [](double x) { return 0.5 * std::erfc(-x / std::sqrt(2.0)); };
    double s = spot[i], t = years[i], discounted = strike[i] * std::exp(-rate * t);
    double spread = volatility * std::sqrt(t), d1 = std::log(s / discounted) / spread + spread / 2;
    return sign * (s * cdf(sign * d1) - discounted * cdf(sign * (d1 - spread)));
  };
  Check check{.abs = 5e-4, .samples = 200'000};
  bool ok = matches(d_call, check, [&](size_t i) { return price(i, 1); }) &&
            matches(d_put, check, [&](size_t i) { return price(i, -1); });
  return report("black_scholes", ms, ok);
}

static const Port port("black_scholes", run);
