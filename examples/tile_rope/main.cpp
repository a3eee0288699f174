// Rotary position embedding, in place: element d of a head turns together with element d + D / 2.
#include <cxo/launch.hpp>
#include <cxo/tile.hpp>

#include <cmath>
#include <cstdio>

namespace ct = cxo::tiles;

constexpr int Rows = 16, D = 64;

// `x` is heads by positions by D.
[[cxo::tile_kernel]] void rope(ct::partition<float, 1, Rows, D> x, float base) {
  cxo::precondition(x.extent(2) == D);
  const auto position = ct::cast<float>(x.index(1) * Rows + ct::iota<Rows, 1>());
  const auto frequency = ct::pow(base, ct::cast<float>(ct::iota<1, D / 2>()) * (-2.0F / D));
  const auto sine = ct::sin(position * frequency), cosine = ct::cos(position * frequency);

  const auto both = ct::reshape<Rows, D>(x.load());
  const auto low = ct::extract<Rows, D / 2>(both, {0, 0});
  const auto high = ct::extract<Rows, D / 2>(both, {0, 1});
  x.store(ct::concat<1>(low * cosine - high * sine, high * cosine + low * sine));
}

int main() {
  cxo::stream stream;
  constexpr int heads = 3, length = 101;
  constexpr float base = 10000;
  auto x = cxo::tensor<float, 3>::random(stream, {heads, length, D}, 1, -1, 1);
  const auto before = x.to_vector(stream);

  cxo::launch<rope>(stream, x, base);

  const auto after = x.to_vector(stream);
  for (int i = 0; i < heads * length * D; ++i) {
    const int position = i / D % length;
    const double angle = position * std::pow(base, -2.0 * (i % (D / 2)) / D);
    const double partner = i % D < D / 2 ? -before[i + D / 2] : before[i - D / 2];
    if (!(std::abs(after[i] - (before[i] * std::cos(angle) + partner * std::sin(angle))) < 1e-4)) {
      std::printf("tile_rope: element %d is %g\n", i, after[i]);
      return 1;
    }
  }
  std::puts("tile_rope: all elements correct");
}
