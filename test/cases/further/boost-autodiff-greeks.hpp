// Option risk: delta, gamma and vega of a Black-Scholes call by automatic differentiation.
// needs: libboost1.81-dev
#include <boost/math/differentiation/autodiff.hpp>
#include <cmath>
#include <cstdint>

template <class Spot, class Volatility>
HD auto call_price(const Spot &spot, const Volatility &sigma, double strike, double years) {
  constexpr double rate = 0.03;
  const auto normal_cdf = [](const auto &x) { return 0.5 * erfc(-x / std::sqrt(2.0)); };
  const auto spread = sigma * std::sqrt(years);
  const auto d1 = (log(spot / strike) + (rate + sigma * sigma / 2) * years) / spread;
  return spot * normal_cdf(d1) - strike * std::exp(-rate * years) * normal_cdf(d1 - spread);
}

HD inline double compute(std::uint32_t i) {
  using boost::math::differentiation::make_ftuple;
  const auto [spot, sigma] = make_ftuple<double, 2, 1>(90 + i * 0.005, 0.2 + i % 16 * 0.01);
  const auto price = call_price(spot, sigma, 100, 0.5 + i % 5 * 0.25);
  return price.derivative(0, 0) + 10 * price.derivative(1, 0) + 100 * price.derivative(2, 0) +
         price.derivative(0, 1);
}
