// Option risk by automatic differentiation. The kernel evaluates one pricing formula on
// Boost.Math's dual numbers, which gives its derivatives too; the host checks them against the
// closed forms. Neither Boost nor the formula carries any mark for the device.
// needs: libboost1.81-dev
#include <cxo/cxo.hpp>

// By default Boost.Math computes a double in long double, which a GPU has to emulate.
#define BOOST_MATH_PROMOTE_DOUBLE_POLICY false
#include <boost/math/differentiation/autodiff.hpp>

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <numbers>
#include <vector>

constexpr double rate = 0.03;

struct option {
  double spot, strike, volatility, years;
};

struct risk {
  double price, delta, gamma, vega;
};

auto normal_cdf(const auto &x) { return 0.5 * erfc(-x / std::numbers::sqrt2); }

// The Black-Scholes price of a call, for any type that acts as a number.
auto call_price(const auto &spot, const auto &volatility, double strike, double years) {
  const auto spread = volatility * std::sqrt(years);
  const auto d1 = (log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
  return spot * normal_cdf(d1) - strike * std::exp(-rate * years) * normal_cdf(d1 - spread);
}

risk differentiate(const option &o) {
  // Up to two derivatives by the spot price and one by the volatility.
  const auto [spot, volatility] =
      boost::math::differentiation::make_ftuple<double, 2, 1>(o.spot, o.volatility);
  const auto price = call_price(spot, volatility, o.strike, o.years);
  return {price.derivative(0, 0), price.derivative(1, 0), price.derivative(2, 0),
          price.derivative(0, 1)};
}

[[cxo::kernel]] void assess(cxo::slice<const option> options, cxo::disjoint_slice<risk> risks) {
  auto i = cxo::thread::index_1d();
  if (risk *out = risks.get(i))
    *out = differentiate(options[i]);
}

risk closed_form(const option &o) {
  const double spread = o.volatility * std::sqrt(o.years);
  const double d1 = (std::log(o.spot / o.strike) + rate * o.years) / spread + spread / 2;
  const double density = std::exp(-d1 * d1 / 2) / std::sqrt(2 * std::numbers::pi);
  return {call_price(o.spot, o.volatility, o.strike, o.years), normal_cdf(d1),
          density / (o.spot * spread), o.spot * density * std::sqrt(o.years)};
}

bool agree(const risk &a, const risk &b) {
  const auto close = [](double x, double y) { return std::abs(x - y) <= 1e-9 * std::abs(y); };
  return close(a.price, b.price) && close(a.delta, b.delta) && close(a.gamma, b.gamma) &&
         close(a.vega, b.vega);
}

int main() {
  constexpr std::size_t n = 4096;
  std::vector<option> book;
  for (std::size_t i = 0; i < n; ++i)
    book.push_back({90 + i * 0.005, 100, 0.2 + i % 16 * 0.01, 0.5 + i % 5 * 0.25});

  cxo::stream stream;
  const auto options = cxo::buffer<option>::from_host(stream, book);
  auto risks = cxo::buffer<risk>::zeroed(stream, n);
  cxo::launch<assess>(stream, cxo::launch_config::for_elements(n), options, risks);

  const std::vector<risk> results = risks.to_vector(stream);
  for (std::size_t i = 0; i < n; ++i) {
    if (!agree(results[i], closed_form(book[i]))) {
      std::printf("autodiff: option %zu differs from the closed forms\n", i);
      return 1;
    }
  }
  const auto [price, delta, gamma, vega] = results.back();
  std::printf("autodiff: price %.4f, delta %.4f, gamma %.4f, vega %.4f\n", price, delta, gamma,
              vega);
  std::printf("autodiff: all %zu options correct\n", n);
}
