// A tile kernel finds the class of each row, and a SIMT kernel counts the classes: first on one
// stream, and then as a graph.
#include <cxo/async.hpp>
#include <cxo/cxo.hpp>
#include <cxo/tile.hpp>

#include <algorithm>
#include <cstdio>
#include <vector>

namespace ct = cxo::tiles;

constexpr int Rows = 1001, Classes = 10;

[[cxo::tile_kernel]] void classify(cxo::tensor_view<const float, 2> scores,
                                   ct::partition<int, 32> best) {
  const auto rows = ct::load<32, 16>(scores, {best.index(0), 0}, {ct::padding::negative_infinity});
  best.store(ct::reshape<32>(ct::argmax<1>(rows)));
}

[[cxo::kernel]] void count(cxo::slice<const int> best, cxo::slice<int> counts) {
  if (const int *own = best.get(cxo::thread::index_1d()))
    cxo::atomic_ref<int>(counts[*own]).fetch_add(1);
}

int main() {
  cxo::stream stream;
  const auto scores = cxo::tensor<float, 2>::random(stream, {Rows, Classes}, 1);
  auto best = cxo::tensor<int, 1>::uninitialized(stream, Rows);
  auto counts = cxo::buffer<int>::zeroed(stream, Classes);
  const auto threads = cxo::launch_config::for_elements(Rows);

  // A tensor is a buffer too.
  cxo::launch<classify>(stream, scores, best);
  cxo::launch<count>(stream, threads, best, counts);
  stream.sync();

  const cxo::graph<> again(cxo::fill(best, 0) >> cxo::launch<classify>(scores, best) >>
                           cxo::launch<count>(threads, best, counts));
  again.replay().sync();
  again.replay().sync();

  const std::vector<float> all = scores.to_vector(stream);
  std::vector<int> expected(Classes);
  for (auto row = all.begin(); row != all.end(); row += Classes)
    expected[std::max_element(row, row + Classes) - row] += 3;
  const bool right = counts.to_vector(stream) == expected;
  std::puts(right ? "tile_with_simt: all counts correct" : "tile_with_simt: a count is wrong");
  return right ? 0 : 1;
}
