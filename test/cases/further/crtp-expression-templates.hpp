// Numerics as libraries write it: expression templates, CRTP, folds and a consteval stencil.
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

template <class Derived> struct expression {
  HD double at(std::size_t k) const { return static_cast<const Derived &>(*this).evaluate(k); }
};
template <class T>
concept lazy = std::derived_from<T, expression<T>>;

struct field : expression<field> {
  std::array<double, 16> values{};
  HD double evaluate(std::size_t k) const { return values[k % values.size()]; }
};

template <class Operation, lazy Left, lazy Right>
struct combined : expression<combined<Operation, Left, Right>> {
  const Left &left;
  const Right &right;
  [[no_unique_address]] Operation operation{};
  HD double evaluate(std::size_t k) const { return operation(left.at(k), right.at(k)); }
};
template <lazy L, lazy R> HD auto operator+(const L &left, const R &right) {
  return combined<std::plus<>, L, R>{{}, left, right};
}
template <lazy L, lazy R> HD auto operator*(const L &left, const R &right) {
  return combined<std::multiplies<>, L, R>{{}, left, right};
}

template <std::size_t N> consteval std::array<double, N> binomial_weights() {
  std::array<double, N> weights{1};
  for (std::size_t row = 1; row < N; ++row)
    for (std::size_t k = row + 1; k-- > 0;)
      weights[k] = (weights[k] + (k ? weights[k - 1] : 0)) / 2;
  return weights;
}

template <auto Weights> HD double smooth(const lazy auto &source, std::size_t first) {
  return [&]<std::size_t... K>(std::index_sequence<K...>) {
    return (... + (Weights[K] * source.at(first + K)));
  }(std::make_index_sequence<Weights.size()>());
}

HD inline double compute(std::uint32_t i) {
  field density, speed;
  for (std::size_t k = 0; k < 16; ++k) {
    density.values[k] = 1 + std::exp(-0.1 * double(k + i % 7));
    speed.values[k] = std::log1p(double(i + k));
  }
  return smooth<binomial_weights<5>()>(density * speed * speed + density, i % 16);
}
