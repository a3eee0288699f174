// A std::pair is not trivially copyable, but goes wherever a struct of its members does. Memory
// also holds a std::tuple, and a type whose copy constructor the user vouches for.
// RUN: %cxx -O1 -Wall -Wextra -Werror %s -o %t
// RUN: %run %t | FileCheck %s
#include <cxo/algorithm.hpp>
#include <cxo/copy.hpp>
#include <cxo/cxo.hpp>
#include <cxo/reduce.hpp>

#include <algorithm>
#include <cstdio>
#include <tuple>
#include <utility>
#include <vector>

using keyed = std::pair<float, int>;

constexpr auto least = [](keyed a, keyed b) { return std::min(a, b); };

cxo::device_global<keyed> best;

[[cxo::kernel]] void reverse(cxo::slice<keyed> all, std::pair<char, double> shift) {
  static cxo::shared_array<keyed, 64> staged;
  const unsigned i = cxo::thread::rank();
  staged[i] = {all[i].first + shift.second, all[i].second + shift.first};
  cxo::block::sync();
  all[i] = staged[63 - i];
  const keyed found = cxo::block::reduce(staged[i], least);
  if (i == 0)
    best.get() = found;
}

struct point {
  float x, y;
  point(float x = 0, float y = 0) : x(x), y(y) {}
  // NOLINTNEXTLINE(modernize-use-equals-default): Eigen's matrices have such a constructor.
  point(const point &other) : x(other.x), y(other.y) {}
  point &operator=(const point &) = default;
};
template <> inline constexpr bool cxo::enable_bytewise_copy<point> = true;
template <> inline constexpr bool cxo::enable_bytewise_copy<std::vector<int>> = true;
static_assert(!cxo::detail::bytewise<std::vector<int>>, "it has a destructor");

[[cxo::kernel]] void exchange(cxo::slice<const point> in,
                              cxo::slice<std::tuple<char, double>> out) {
  static cxo::shared_array<point, 32> staged;
  const unsigned i = cxo::thread::rank();
  staged[i] = cxo::warp::shuffle_xor(in[i], 1);
  cxo::block::sync();
  out[i] = {static_cast<char>(staged[31 - i].x), staged[31 - i].y};
}

void show(const char *what, keyed value) {
  std::printf("%s: %g %d\n", what, value.first, value.second);
}

int main() {
  cxo::stream s;
  std::vector<keyed> host;
  host.reserve(64);
  for (int i = 0; i < 64; ++i)
    host.emplace_back((i - 20) * (i - 20), i);
  auto all = cxo::buffer<keyed>::from_host(s, host);

  cxo::launch<reverse>(s, {{1}, {64}}, all, std::pair<char, double>(100, 0.5));
  // CHECK: block: 0.5 120
  show("block", best.read(s));
  // CHECK: first: 1849.5 163
  show("first", all.to_vector(s).front());

  cxo::launch(s, {{1}, {1}}, [mark = keyed(-1, 7)](cxo::slice<keyed> out) { out[9] = mark; }, all);
  // CHECK: reduced: -1 7
  show("reduced", cxo::reduce(s, all, keyed(1e9, 0), least));

  auto running = cxo::buffer<keyed>::uninitialized(s, 64);
  cxo::inclusive_scan(s, all, running, least);
  cxo::transform(s, running, all, [](keyed each) { return keyed(each.first, -each.second); });
  cxo::copy(s, all, host);
  s.sync();
  // CHECK: scanned: 1225.5 -155
  show("scanned", host[8]);

  std::vector<point> points(32);
  points[30] = {65, 2.5F};
  auto tuples = cxo::buffer<std::tuple<char, double>>::zeroed(s, 32);
  cxo::launch<exchange>(s, {1, 32}, cxo::buffer<point>::from_host(s, points), tuples);
  const auto [letter, number] = tuples.to_vector(s).front();
  // CHECK: exchanged: A 2.5
  std::printf("exchanged: %c %g\n", letter, number);

  const std::pair<cxo::slice<keyed>, cxo::slice<const keyed>> both(all, all);
  try {
    cxo::launch(s, {{1}, {1}}, [both] { both.first[0] = both.second[1]; });
  } catch (const cxo::error &refused) {
    // CHECK: the writable slice 'both' overlaps
    std::puts(refused.what());
  }
}
