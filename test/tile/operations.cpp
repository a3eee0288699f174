// Every operation on tiles, for the element types in TYPES, on seeded inputs with edge values among
// them. Each device is held to the same plain scalar code, and so to the other.
//
// REQUIRES: tileiras
// RUN: %cxx -O1 %s -o %t.integers -DTYPES=std::int8_t,std::uint64_t
// RUN: %run %t.integers
// RUN: %cxx -O1 %s -o %t.reals -DTYPES=half,float,cxo::float8_e4m3
// RUN: %run %t.reals
#include "Inputs/expect.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <typeinfo>
#include <vector>

using cxo::bfloat16;
using cxo::half;

constexpr int R = 8, C = 32;

template <class T> constexpr bool whole = std::is_integral_v<T>;
// Holds any T exactly.
template <class T> using wide = std::conditional_t<whole<T>, std::int64_t, double>;

template <class T> T round_to(auto x) {
  if constexpr (std::is_arithmetic_v<T>)
    return static_cast<T>(x);
  else
    return T(static_cast<float>(x));
}

// What a reference sees: both inputs, and the place of the element that it computes.
template <class T> struct inputs {
  const T *first, *second;
  int r, c;

  auto at(int row, int col) const {
    return +static_cast<std::conditional_t<whole<T>, T, double>>(first[row * C + col]);
  }
  auto other(int row, int col) const { return inputs{second, first, r, c}.at(row, col); }
  // Combines the columns of this row from `from` to before `to`.
  auto along(int from, int to, auto f) const {
    auto result = at(r, from);
    for (int col = from + 1; col < to; ++col)
      result = f(result, at(r, col));
    return result;
  }
};

// `a` and `b` are tiles in the first expression and numbers in the second, which is rounded to T.
#define CASE(ulps, tiles, scalars)                                                                 \
  visit(                                                                                           \
      #tiles, ulps,                                                                                \
      []([[maybe_unused]] const auto &a, [[maybe_unused]] const auto &b) { return tiles; },        \
      [](inputs<T> in) {                                                                           \
        [[maybe_unused]] const auto a = in.at(in.r, in.c), b = in.other(in.r, in.c);               \
        [[maybe_unused]] const int r = in.r, c = in.c;                                             \
        return round_to<T>(scalars);                                                               \
      })
#define SAME(expression) CASE(0, expression, expression)
#define LIBM(name, argument) CASE(4, ct::name(argument), std::name(argument))

std::uint64_t u(auto x) { return static_cast<std::uint64_t>(x); }
constexpr auto larger = [](auto x, auto y) { return std::isnan(x) || x < y ? y : x; };
constexpr auto smaller = [](auto x, auto y) { return std::isnan(x) || y < x ? y : x; };

template <class T> void moves(auto visit) {
  CASE(0, (ct::reshape<R, C>(ct::transpose(a))), in.at((r * C + c) % R, (r * C + c) / R));
  CASE(0, (ct::reshape<R, C>(ct::permute<2, 0, 1>(ct::reshape<4, 8, 8>(a)))), in.at(0, c * 8 + r));
  CASE(0, (ct::extract<1, C>(a, {5, 0})), in.at(5, c));
  CASE(0, (ct::concat<1>(ct::extract<R, 16>(a, {0, 1}), ct::extract<R, 16>(b, {0, 0}))),
       c < 16 ? in.at(r, c + 16) : in.other(r, c - 16));
  CASE(0, (ct::concat<0>(ct::extract<4, C>(b, {1, 0}), ct::extract<4, C>(a, {1, 0}))),
       r < 4 ? in.other(r + 4, c) : a);
  CASE(0, (ct::select(ct::iota<R, C>() % 3 == 0, a, b)), (r * C + c) % 3 == 0 ? a : b);
  CASE(0, (ct::select(ct::iota<C>() < 7, a, ct::element(b, {2, 9}))), c < 7 ? a : in.other(2, 9));
  CASE(0, (cxo::tile<T, 1>(3)), 3);
  CASE(0, ct::cast<T>(ct::cast<bool>(a)), a != 0);
}

template <class T> void numbers(auto visit) {
  SAME(a < b);
  SAME(a <= b);
  SAME(a > b);
  SAME(a >= b);
  SAME(a == b);
  SAME(a != b);
  SAME((a < b && a > 1) || !(b > 2));
  CASE(0, ct::min(a, b), smaller(a, b));
  CASE(0, ct::max(a, b), larger(a, b));
  CASE(0, ct::reduce_max<1>(a), in.along(0, C, larger));
  CASE(0, ct::reduce_min<1>(a), in.along(0, C, smaller));
  CASE(0, (ct::argmax<1>(b)), [&] {
    int best = 0;
    for (int col = 1; col < C; ++col)
      best = in.other(r, col) > in.other(r, best) ? col : best;
    return best;
  }());
  CASE(0, (ct::any<0>(ct::iota<R, C>() == 37)), c == 5);
  CASE(0, (ct::all<1>(ct::iota<R, C>() != 37)), r != 1);
}

template <class T> void integers(auto visit) {
  CASE(0, a + b, u(a) + u(b));
  CASE(0, a - b, u(a) - u(b));
  CASE(0, a * b, u(a) * u(b));
  CASE(0, -a, -u(a));
  SAME(a / b);
  SAME(a % b);
  SAME((a & b) ^ (a | 5));
  SAME(~a);
  CASE(0, a << (b & 7), u(a) << (b & 7));
  SAME(a >> (b & 7));
  CASE(0, ct::abs(a), a > 0 ? u(a) : -u(a));
  CASE(0, ct::cast<std::int8_t>(a), static_cast<std::int8_t>(a));
  CASE(0, ct::cast<std::uint64_t>(a) >> 40, u(a) >> 40);
  CASE(0, ct::cast<T>(ct::cast<float>(a / 4)), static_cast<float>(a / 4));
  CASE(0, ct::cast<T>(ct::cast<double>(a / 2)), static_cast<double>(a / 2));
  constexpr static auto plus = [](auto x, auto y) { return u(x) + u(y); };
  CASE(0, ct::sum<1>(a), in.along(0, C, plus));
  CASE(0, ct::product<1>(a | 1),
       in.along(0, C, [](auto x, auto y) { return u(x | 1) * u(y | 1); }));
  CASE(0, ct::cumulative_sum<1>(a), in.along(0, c + 1, plus));
  CASE(0, ct::reverse_scan<1>(a, 0, [](T x, T y) { return x ^ y; }),
       in.along(c, C, [](auto x, auto y) { return x ^ y; }));
  CASE(0, (ct::reduce<0>(ct::extract<2, C>(a, {0, 0}), 0, [](T x, T y) { return x | y; })),
       in.at(0, c) | in.at(1, c));
}

template <class T> void reals(auto visit) {
  SAME(a + b);
  SAME(a - b);
  SAME(a * b);
  SAME(a / b);
  SAME(-a);
  SAME(1 - b * 2);
  CASE(0, a % b, std::fmod(a, b));
  CASE(0, ct::abs(a), std::abs(a));
  CASE(0, ct::floor(a), std::floor(a));
  CASE(0, ct::ceil(a), std::ceil(a));
  CASE(0, ct::sqrt(a), std::sqrt(a));
  CASE(1, ct::fma(a, b, a), std::fma(a, b, a));
  LIBM(exp, a);
  LIBM(exp2, a);
  LIBM(log, a);
  LIBM(log2, a);
  LIBM(sin, b);
  LIBM(cos, b);
  LIBM(tan, b);
  LIBM(sinh, a);
  LIBM(cosh, a);
  LIBM(tanh, a);
  CASE(4, ct::rsqrt(a), 1 / std::sqrt(a));
  CASE(4, ct::pow(b, a), std::pow(b, a));
  CASE(4, ct::atan2(a, b), std::atan2(a, b));
  CASE(16, ct::fast::exp(b), std::exp(b));
  CASE(4, ct::fast::exp2(b), std::exp2(b));
  CASE(4, ct::fast::rsqrt(b), 1 / std::sqrt(b));
  CASE(4, ct::fast::divide(1, b), 1 / b);
  CASE(sizeof(T) == 4 ? 8192 : 4, ct::fast::tanh(b), std::tanh(b));
  CASE(0, ct::cast<int>(b), static_cast<int>(b));
  CASE(0, ct::cast<half>(a), round_to<half>(a));
  CASE(0, ct::cast<bfloat16>(a), round_to<bfloat16>(a));
  CASE(0, ct::cast<cxo::tfloat32>(a), round_to<cxo::tfloat32>(a));
  CASE(0, ct::cast<cxo::float8_e4m3>(a), round_to<cxo::float8_e4m3>(a));
  CASE(0, ct::cast<cxo::float8_e5m2>(a), round_to<cxo::float8_e5m2>(a));
  constexpr static auto sizes = [](auto x, auto y) { return std::abs(x) + std::abs(y); };
  CASE(8, ct::sum<1>(ct::abs(a)), in.along(0, C, sizes));
  CASE(8, ct::cumulative_sum<1>(ct::abs(a)), std::abs(in.along(0, c + 1, sizes)));
}

template <class T> void cases(auto visit) {
  moves<T>(visit);
  if constexpr (whole<T> || sizeof(T) > 1) {
    numbers<T>(visit);
    if constexpr (whole<T>)
      integers<T>(visit);
    else
      reals<T>(visit);
  }
}

template <class T>
[[cxo::tile_kernel, cxo::tile_aligned]] void compute(cxo::tensor_view<const T, 2> first,
                                                     cxo::tensor_view<const T, 2> second,
                                                     ct::row_partition<T, R, C> out) {
  const auto a = ct::load<R, C>(first, {0, 0}), b = ct::load<R, C>(second, {0, 0});
  int next = 0;
  cases<T>(
      [&](const char *, int, auto tiles, auto) { out.store(next++, ct::cast<T>(tiles(a, b))); });
}

template <class T> bool near(T got, T wanted, int ulps) {
  const auto x = static_cast<wide<T>>(got), y = static_cast<wide<T>>(wanted);
  if constexpr (whole<T>)
    return x == y;
  else
    return x == y || (std::isnan(x) && std::isnan(y)) ||
           (std::isfinite(y) &&
            std::abs(x - y) <=
                ulps * static_cast<double>(std::numeric_limits<T>::epsilon()) * std::abs(y));
}

template <class T> void check(cxo::stream &s, std::uint64_t seed) {
  using limits = std::numeric_limits<T>;
  using matrix = cxo::tensor<T, 2>;
  const auto numbers = [&](std::uint64_t from) {
    if constexpr (whole<T>)
      return matrix::random(s, {R, C}, from, limits::min(), limits::max()).to_vector(s);
    else
      return matrix::random(s, {R, C}, from, -8, 8).to_vector(s);
  };
  std::vector<T> a = numbers(seed), b = numbers(seed + 100);
  const T edges[] = {limits::max(),
                     limits::lowest(),
                     T(0),
                     T(1),
                     limits::quiet_NaN(),
                     limits::infinity(),
                     round_to<T>(-limits::infinity()),
                     b[7]};
  std::ranges::copy(edges, a.begin());
  // No quotient is undefined.
  std::ranges::replace_if(b, [](T x) { return x == T(0) || x == T(-1); }, T(3));

  int count = 0;
  cases<T>([&](auto...) { ++count; });
  auto out = matrix::zeros(s, {R, count * C});
  cxo::launch<compute<T>>(s, matrix::from_host(s, {R, C}, a), matrix::from_host(s, {R, C}, b), out);

  const std::vector<T> got = out.to_vector(s);
  int next = 0;
  cases<T>([&](const char *name, int ulps, auto, T (*scalars)(inputs<T>)) {
    for (int i = 0; i < R * C; ++i) {
      const T value = got[(i / C * count + next) * C + i % C];
      const T wanted = scalars({a.data(), b.data(), i / C, i % C});
      if (!near(value, wanted, ulps)) {
        std::printf("%s, seed %d: element %d of %s is %.17g, not %.17g\n", typeid(T).name(),
                    int(seed), i, name, static_cast<double>(value), static_cast<double>(wanted));
        ++failures;
        break;
      }
    }
    ++next;
  });
}

template <class... T> void check_all(cxo::stream &s, std::uint64_t seed) {
  (check<T>(s, seed), ...);
}

#ifndef TYPES
#define TYPES bfloat16, double
#endif

int main() {
  cxo::stream s;
  for (const std::uint64_t seed : {1, 2, 3})
    check_all<TYPES>(s, seed);
  return failures != 0;
}
