// Directed rounding against the host's own, the other modes, and the approximations.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
#include "../Inputs/compare.hpp"

#include <cxo/fp.hpp>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

using namespace cxo;
using namespace test;

constexpr unsigned count = 4096;

// The first 256 threads get each pair of special values.
template <class T> T operand(unsigned i, unsigned which) {
  using limits = std::numeric_limits<T>;
  if (i < 256) {
    const T special[] = {T(0),
                         T(1),
                         T(2.5),
                         limits::min(),
                         limits::max(),
                         limits::denorm_min(),
                         limits::infinity(),
                         limits::quiet_NaN()};
    const unsigned pick = which < 2 ? i >> 4 * which : hash(i);
    return pick & 8 ? -special[pick % 8] : special[pick % 8];
  }
  const auto fraction = static_cast<double>(static_cast<int64_t>(hash64(i * 3 + which))) * 0x1p-63;
  return T(std::ldexp(fraction, sizeof(T) > 2 && i % 2 ? hash(i + which) % 70 : 1));
}
template <class T> std::vector<T> operands() {
  return tabulate(3 * count, [](unsigned j) { return operand<T>(j / 3, j % 3); });
}

template <class T, fp::mode Mode> void directed(int host_mode) {
  const std::vector<T> in = operands<T>();
  // Calls through volatile pointers stay between the changes of mode.
  const auto rounded = [&](auto *function, auto... args) {
    std::fesetround(host_mode);
    auto *const volatile opaque = function;
    const auto result = opaque(args...);
    std::fesetround(FE_TONEAREST);
    return result;
  };
  const std::string name =
      std::to_string(sizeof(T)) + " bytes in mode " + std::to_string(int(Mode));
  compare(
      "arithmetic of " + name, shape(count / 64, 64),
      [](unsigned i, slice<T> in) {
        const T a = in[3 * i], b = in[3 * i + 1], c = in[3 * i + 2];
        return all_as<T>(fp::add<Mode>(a, b), fp::sub<Mode>(a, b), fp::mul<Mode>(a, b),
                         fp::div<Mode>(a, b), fp::fma<Mode>(a, b, c), fp::sqrt<Mode>(a),
                         fp::reciprocal<Mode>(a), fp::convert<float, Mode>(a),
                         fp::convert<T, Mode>(hash(i)), fp::convert<T, Mode>(~hash64(i) >> i % 64),
                         fp::convert<T, Mode>(static_cast<int64_t>(hash64(i))));
      },
      [&](unsigned i) {
        return rounded(
            +[](unsigned i, T a, T b, T c) {
              // A `long double` holds any integer, so it is rounded only once.
              const volatile long double whole[] = {
                  static_cast<long double>(hash(i)), static_cast<long double>(~hash64(i) >> i % 64),
                  static_cast<long double>(static_cast<int64_t>(hash64(i)))};
              return all_as<T>(a + b, a - b, a * b, a / b, std::fma(a, b, c), std::sqrt(a), 1 / a,
                               static_cast<float>(a), std::abs(whole[0]), std::abs(whole[1]),
                               whole[2]);
            },
            i, in[3 * i], in[3 * i + 1], in[3 * i + 2]);
      },
      in);

  const auto clamped = [&]<class To>(To, T a) {
    using limits = std::numeric_limits<To>;
    const long double whole = rounded(+[](T x) { return std::nearbyint(x); }, a);
    return static_cast<To>(std::clamp<long double>(whole, limits::min(), limits::max()));
  };
  compare(
      "to integers from " + name, shape(count / 64, 64),
      [](unsigned i, slice<T> in) {
        const T a = std::isnan(in[3 * i]) ? -3.5 : in[3 * i];
        return all_as<int64_t>(fp::convert<int32_t, Mode>(a), fp::convert<uint32_t, Mode>(a),
                               fp::convert<int64_t, Mode>(a), fp::convert<uint64_t, Mode>(a));
      },
      [&](unsigned i) {
        const T a = std::isnan(in[3 * i]) ? -3.5 : in[3 * i];
        return all_as<int64_t>(clamped(int32_t{}, a), clamped(uint32_t{}, a), clamped(int64_t{}, a),
                               clamped(uint64_t{}, a));
      },
      in);
}

template <class T> void directions() {
  directed<T, fp::nearest>(FE_TONEAREST);
  directed<T, fp::toward_zero>(FE_TOWARDZERO);
  directed<T, fp::down>(FE_DOWNWARD);
  directed<T, fp::up>(FE_UPWARD);
}

template <class T> void flush_and_unit() {
  const std::vector<T> in = operands<T>();
  const auto flush = [](T x) {
    return std::abs(float{x}) < std::numeric_limits<T>::min() ? T(std::copysign(0.0F, x)) : x;
  };
  compare(
      "flush and unit", shape(count / 64, 64),
      [](unsigned i, slice<T> in) {
        const T a = in[3 * i], b = in[3 * i + 1];
        return all_as<T>(fp::add<fp::flush>(a, b), fp::mul<fp::flush>(a, b),
                         fp::add<fp::unit>(a, b), fp::mul<fp::unit>(a, b));
      },
      [&](unsigned i) {
        const T a = in[3 * i], b = in[3 * i + 1];
        const auto unit = [](T x) { return x > 0 ? std::min(x, T(1)) : T(0); };
        return all_as<T>(flush(flush(a) + flush(b)), flush(flush(a) * flush(b)), unit(a + b),
                         unit(a * b));
      },
      in);
}

template <class T> void extremes() {
  const std::vector<T> in = operands<T>();
  compare(
      "min and max", shape(count / 64, 64),
      [](unsigned i, slice<T> in) {
        const T a = in[3 * i], b = in[3 * i + 1];
        const vec<T, 2> x = {b, a}, y = {a, b};
        return all_as<T>(fp::min(a, b), fp::max(x, y)[1], fp::min<fp::propagate_nan>(x, y)[0],
                         fp::max<fp::xor_sign>(a, b),
                         fp::min<fp::xor_sign | fp::propagate_nan>(x, y)[1], fp::abs(a));
      },
      [&](unsigned i) {
        const float a = in[3 * i], b = in[3 * i + 1];
        const bool zeros = a == 0 && b == 0, nan = std::isnan(a) || std::isnan(b);
        const float least = zeros ? (std::signbit(a) ? a : b) : std::fmin(a, b);
        const float sign = std::signbit(a) != std::signbit(b) ? -1 : 1;
        return all_as<T>(least, zeros ? a + b : std::fmax(a, b), nan ? NAN : least,
                         sign * std::fmax(std::abs(a), std::abs(b)),
                         nan ? NAN : sign * std::fmin(std::abs(a), std::abs(b)), std::abs(a));
      },
      in);
}

void approximations() {
  const auto x_of = [](unsigned i) { return static_cast<float>(i + 1) / 128; };
  const auto got = results(shape(6, 64), [x_of](unsigned i) {
    using namespace fp::approx;
    const float x = x_of(i);
    return all_as<double>(sin<fp::flush>(x), cos<fp::flush>(x), exp2<fp::flush>(x),
                          log2<fp::flush>(x), reciprocal(x), sqrt<fp::flush>(x), rsqrt(x),
                          div(3.0F, x), reciprocal(double{x}), rsqrt(double{x}),
                          fp::approx::tanh(x), fp::approx::exp2(half(x)),
                          fp::approx::tanh(vec<half, 2>::filled(half(x)))[1],
                          fp::approx::exp2(bfloat16(x)), fp::approx::tanh(bfloat16(x)));
  });
  for (unsigned k = 0; k < got[0].size(); ++k) {
    bool close = true;
    for (unsigned i = 0; i < got.size(); ++i) {
      const double x = x_of(i), brain = bfloat16(x);
      const double wanted[] = {std::sin(x),  std::cos(x),      std::exp2(x),     std::log2(x),
                               1 / x,        std::sqrt(x),     1 / std::sqrt(x), 3 / x,
                               1 / x,        1 / std::sqrt(x), std::tanh(x),     std::exp2(x),
                               std::tanh(x), std::exp2(brain), std::tanh(brain)};
      const double allowed = k < 10 ? 0x1p-19 : k < 13 ? 0x1p-9 : 0x1p-6;
      close &= std::abs(got[i][k] - wanted[k]) <= allowed * std::max(1.0, std::abs(wanted[k]));
    }
    expect("approximation " + std::to_string(k), close);
  }
}

int main() {
  directions<float>();
  directions<double>();
  flush_and_unit<float>();
  flush_and_unit<half>();
  extremes<float>();
  extremes<half>();
  extremes<bfloat16>();
  approximations();
  return summary();
}
