// Ordinary C++ around tiles, unoptimised and with debug information, and a helper in another file.
//
// REQUIRES: tileiras
// RUN: %cxx -O0 -g %s %S/Inputs/helper.cpp -o %t
// RUN: %run %t
#include "Inputs/expect.hpp"

#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <tuple>
#include <utility>

using row = cxo::tile<float, 16>;
using input = cxo::tensor_view<const float, 1>;

row elsewhere(const row &x);

namespace {

struct affine {
  float scale, shift;

  affine then(affine next) const { return {scale * next.scale, shift * next.scale + next.shift}; }
  row operator()(const row &x) const { return x * scale + shift; }
};

enum class mode : char { first, second };

struct arguments {
  std::array<input, 2> inputs;
  affine steps[3];
  short count;
  mode which;
  bool negate;
};

struct shape {
  virtual row apply(row x) const = 0;

protected:
  ~shape() = default;
};
struct square final : shape {
  row apply(row x) const override { return x * x; }
};

std::pair<row, cxo::tile<bool, 16>> clipped(row x, float most) {
  return {ct::min(x, most), x > most};
}

template <class F>
[[cxo::tile_kernel, cxo::tile_aligned]] void kernel(arguments args, F f,
                                                    ct::row_partition<float, 1, 16> out) {
  int next = 0;
  const auto put = [&](const auto &x) { out.store(next++, x); };
  const row x = ct::load<16>(args.inputs[0], 0);

  put(ct::load<16>(args.which == mode::second ? args.inputs[1] : args.inputs[0], 0));
  put(ct::load<16>(args.inputs[args.count - 1].subview(0, args.count + 1, 5), 0));
  affine all{1, 0};
  for (std::size_t i = 0; i < static_cast<std::size_t>(args.count); ++i)
    all = all.then(args.steps[i]);
  put(args.negate ? -all(x) : all(x));
  put(std::invoke(f, x));
  put(elsewhere(x));
  const square concrete;
  put(static_cast<const shape &>(concrete).apply(x));

  auto [low, over] = clipped(x, 9);
  row high = ct::cast<float>(over);
  if (args.negate)
    std::swap(low, high);
  put(std::apply([](const auto &...each) { return (each + ...); }, std::tuple(low, high, high)));
  const std::array parts = {x, x + 1, x + 2};
  put(std::accumulate(parts.begin(), parts.end(), row()));
  put(ct::scan<0>(ct::select(x < 6, x, -x), -INFINITY,
                  [](float a, float b) { return a < b ? b : a; }));
  row halved = x;
  while (ct::reduce_max(halved) > 2)
    halved /= 2;
  put(halved + args.inputs[1][3] + ct::sum(cxo::tile<float, 1>(1)));
}

} // namespace

int main() {
  cxo::stream s;
  const auto first = cxo::tensor<float, 1>::arange(s, 16),
             second = cxo::tensor<float, 1>::full(s, 16, 7);
  auto out = cxo::tensor<float, 2>::zeros(s, {1, 160});
  const auto add = [amount = 3.5](const auto &x) { return x + amount; };
  const arguments args = {{first, second}, {{2, 1}, {3, -1}, {9, 9}}, 2, mode::second, true};
  cxo::launch<kernel<decltype(add)>>(s, args, add, out);

  const auto got = out.to_vector(s);
  for (int i = 0; i < 16; ++i) {
    const double x = i;
    const double wanted[] = {7,
                             i < 5 ? 7.0 : 0,
                             -(6 * x + 2),
                             x + 3.5,
                             2 * x,
                             x * x,
                             (i > 9) + 2 * std::fmin(x, 9),
                             3 * x + 3,
                             std::fmin(x, 5),
                             x / 8 + 8};
    for (int part = 0; part < 10; ++part)
      expect(got[part * 16 + i] == wanted[part], "a part", part);
  }
  return failures != 0;
}
