#include <cxo/cxo.hpp>

#include <stdio.h>

struct Point {
  float x, y;
};
struct Wide {
  long first, second, third;
};

const int steps[3] = {100, 200, 300};

int weigh(Wide wide, int value) {
  const int doubled = value * 2;
  return doubled + static_cast<int>(wide.third); // line 16
}

[[cxo::kernel]] void sums(cxo::slice<const int> in, cxo::disjoint_slice<int> out, Wide wide) {
  const unsigned place = cxo::thread::index_1d();
  const int unused = in[place] + 1000;
  const Point point = {0.5F * place, 2};
  int total = steps[place % 3];
  for (int turn = 0; turn < 3; ++turn)
    total += turn; // line 25
  total += weigh(wide, in[place]);
  *out.get(cxo::thread::index_1d()) = total + static_cast<int>(point.y); // line 27
}

[[cxo::kernel]] void mirror(cxo::slice<int> data) {
  static cxo::shared_array<int, 4> tile;
  const unsigned lane = cxo::thread::id().x;
  tile[lane] = data[lane];
  cxo::block::sync();
  data[lane] = tile[3 - lane]; // line 35
}

int main(int count, char **words) {
  cxo::stream stream;
  const auto in = cxo::buffer<int>::from_host(stream, {10, 11, 12, 13, 14, 15, 16, 17});
  auto out = cxo::buffer<int>::zeroed(stream, 8);
  // With an argument, the third block reads past the end.
  cxo::launch<sums>(stream, {.grid = {count > 1 ? 3U : 2U}, .block = {4}}, in, out, Wide{1, 2, 7});
  cxo::launch<mirror>(stream, {.grid = {1}, .block = {4}}, out);
  const auto closure = [captured = count + 41](cxo::slice<int> data) {
    data[0] += captured - 42; // line 46
  };
  cxo::launch(stream, {.grid = {1}, .block = {1}}, closure, out);
  for (const int each : out.to_vector(stream))
    printf("%d ", each);
  puts("done");
}
