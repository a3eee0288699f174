// Narrow floats: every value decoded, every tie and its neighbours rounded, and arithmetic.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
#include "../Inputs/compare.hpp"

#include "../Inputs/formats.hpp"

using namespace cxo;
using namespace test;

template <class T> constexpr T from_code(unsigned code) {
  return T::from_bits(static_cast<typename T::bits_type>(sizeof(T) == 4 ? code << 13 : code));
}

launch_config one_each(std::size_t count) { return shape((count + 15) / 16, 16); }

// Values of the format, the ties between them, and the closest numbers on each side of those.
template <class Source> std::vector<Source> hard_cases(const format &f) {
  constexpr Source infinity = std::numeric_limits<Source>::infinity();
  std::vector<Source> values = {infinity, -infinity, 0x1p127, -0x1p127, 0x1p-149, -0x1p-149};
  if (f.width() >= 8)
    values.push_back(NAN);
  const unsigned step = f.width() <= 8 ? 1 : f.width() == 16 ? 13 : 101;
  const auto add = [&](double value) {
    const double half_unit =
        std::ldexp(0.5, std::max(std::ilogb(value), f.lowest_exponent()) - f.mantissa_bits);
    const auto tie = static_cast<Source>(value + std::copysign(half_unit, value));
    values.insert(values.end(), {static_cast<Source>(value), tie, std::nextafter(tie, infinity),
                                 std::nextafter(tie, -infinity)});
  };
  for (unsigned code = 0; code < 1U << f.width(); code += step)
    if (std::isfinite(f.decode(code)))
      add(f.decode(code));
  add(f.largest);
  add(-f.largest);
  values.resize((values.size() + 15) / 16 * 16);
  return values;
}

template <class T, class Source, fp::mode... Modes> void rounding() {
  const format &f = format_of<T>;
  const std::vector<Source> values = hard_cases<Source>(f);
  compare(
      std::string("rounding to ") + f.name, one_each(values.size()),
      [](unsigned i, slice<Source> in) {
        return all_as<float>(T(in[i]), fp::convert<T, Modes>(in[i])...,
                             fp::convert<T, Modes>(vec<Source, 2>{in[i], in[i ^ 1]})[1]...);
      },
      [&](unsigned i) {
        return all_as<float>(f.round(values[i]), f.round(values[i], Modes)...,
                             f.round(values[i ^ 1], Modes)...);
      },
      values);
  expect_each(std::string("rounding on the host to ") + f.name,
              tabulate(values.size(), [&](unsigned i) { return float{T(values[i])}; }),
              [&](unsigned i) { return f.round(values[i]); });
}

template <class T> void conversions() {
  using namespace fp;
  const format &f = format_of<T>;
  constexpr unsigned step = sizeof(T) == 4 ? 7 : 1;
  compare(
      std::string("values of ") + f.name, one_each((1U << f.width()) / step),
      [](unsigned i) {
        const T value = from_code<T>(i * step);
        const auto pair = convert<float>(vec<T, 2>{T(0), value});
        return all_as<float>(value, -value, pair[0], pair[1],
                             convert<half>(vec<T, 2>{value, T(1)})[0]);
      },
      [&](unsigned i) {
        const double value = f.decode(i * step);
        return all_as<float>(value, -value, 0, value, format_of<half>.round(value));
      });
  rounding<T, float, nearest, toward_zero, down, up, nearest_away, relu, fp::finite,
           toward_zero | relu | fp::finite, nearest_away | fp::finite>();
  rounding<T, double, nearest, up>();

  using limits = std::numeric_limits<T>;
  expect(std::string("limits of ") + f.name,
         limits::max() == f.largest && limits::denorm_min() == f.decode(1) &&
             limits::min() == std::ldexp(1.0, f.lowest_exponent()) &&
             limits::has_infinity == f.has_infinity && limits::digits == f.mantissa_bits + 1);
}

template <class T> void from_half_pairs() {
  compare(
      "pairs of half", one_each(1 << 16),
      [](unsigned i) {
        const auto narrow = fp::convert<T>(vec<half, 2>{from_code<half>(i), half(1)});
        return all_as<float>(narrow[0], narrow[1]);
      },
      [](unsigned i) { return all_as<float>(format_of<T>.round(format_of<half>.decode(i)), 1); });
}

// Rounding through `float` would take these for ties.
void from_integers() {
  const auto value = [](unsigned i) {
    return (int64_t{0x101} << (i % 54)) * (i % 2 ? -1 : 1) + i % 3 - 1;
  };
  compare(
      "from integers", one_each(320), [value](unsigned i) { return float{bfloat16(value(i))}; },
      [&](unsigned i) { return format_of<bfloat16>.round(value(i)); });
}

template <class T> void arithmetic() {
  const format &f = format_of<T>;
  // Every other triple has similar exponents, so that sums round and cancel.
  const auto code = [](unsigned i, unsigned which) {
    const unsigned random = hash(i * 3 + which) & 0xffff;
    return i % 2 ? random : (random & 0x87ff) | 0x3800;
  };
  compare(
      std::string("arithmetic of ") + f.name, one_each(20000),
      [code](unsigned i) {
        const T a = from_code<T>(code(i, 0)), b = from_code<T>(code(i, 1)),
                c = from_code<T>(code(i, 2));
        const vec<T, 4> x = {a, b, c, a}, y = {b, c, a, c}, z = {c, a, b, b};
        return all_as<float>(a + b, a - b, a * b, a / b, a * b + c, fp::fma(a, b, c), a < b,
                             (x + y)[1], (x - y)[2], (x * y)[3], fp::fma(x, y, z)[1], fp::abs(x)[2],
                             (-x)[1], fp::fma<fp::relu>(x, y, z)[0] + 0.0F);
      },
      [&](unsigned i) {
        const long double a = f.decode(code(i, 0)), b = f.decode(code(i, 1)),
                          c = f.decode(code(i, 2));
        // An addend that is too small to show in a `long double` still breaks a tie.
        const auto fused = [&](long double product, long double addend) {
          const long double sum = product + addend;
          const bool lost = std::isfinite(sum) && addend != 0 && sum == product;
          return f.round(lost ? std::nextafter(sum, addend * INFINITY) : sum);
        };
        const double abc = fused(a * b, c);
        return all_as<float>(f.round(a + b), f.round(a - b), f.round(a * b), f.round(a / b),
                             f.round(f.round(a * b) + c), abc, a < b, f.round(b + c),
                             f.round(c - a), f.round(a * c), fused(b * c, a), std::abs(c), -b,
                             abc <= 0 ? 0 : abc);
      });
}

static_assert(half(1.5F).bits() == 0x3e00 && bfloat16(-2).bits() == 0xc000);
static_assert(half(1) + half(2) == 3 && float8_e4m3(1e6) == 448);

int main() {
  conversions<half>();
  conversions<bfloat16>();
  conversions<tfloat32>();
  conversions<float8_e4m3>();
  conversions<float8_e5m2>();
  conversions<float6_e2m3>();
  conversions<float6_e3m2>();
  conversions<float4_e2m1>();
  from_half_pairs<float8_e4m3>();
  from_half_pairs<float8_e5m2>();
  from_integers();
  arithmetic<half>();
  arithmetic<bfloat16>();
  return summary();
}
