// The blocks of a cluster pass values round a ring of shared memory (sm_90).
#include <cxo/cluster.hpp>
#include <cxo/cxo.hpp>

#include <cstdio>
#include <vector>

constexpr unsigned ring_size = 4, width = 128;

// Afterwards each block has the sum of the rows of its cluster.
[[cxo::kernel, cxo::cluster_dims(ring_size)]] void all_reduce(cxo::disjoint_slice<int> rows) {
  static cxo::shared_array<int, 2, width> inbox;
  const auto i = cxo::thread::index_1d();
  const unsigned t = cxo::thread::rank(), next = (cxo::cluster::block_rank() + 1) % ring_size;

  // A block's shared memory is there only once it has started.
  cxo::cluster::sync();
  int passing = rows[i];
  for (unsigned step = 1; step < ring_size; ++step) {
    *cxo::cluster::map_shared(&inbox[step % 2][t], next) = passing;
    cxo::cluster::sync();
    passing = inbox[step % 2][t];
    rows[i] += passing;
  }
}

int main() {
  constexpr unsigned blocks = 8 * ring_size;
  std::vector<int> values(blocks * width), wanted(values.size());
  for (unsigned j = 0; j < values.size(); ++j) {
    values[j] = static_cast<int>(j * j % 1009);
    const unsigned first = j / width / ring_size * ring_size;
    for (unsigned block = first; block < first + ring_size; ++block)
      wanted[block * width + j % width] += values[j];
  }

  cxo::stream stream;
  auto rows = cxo::buffer<int>::from_host(stream, values);
  cxo::launch<all_reduce>(stream, {.grid = {blocks}, .block = {width}}, rows);

  const bool correct = rows.to_vector(stream) == wanted;
  std::printf("cluster-ring: %u blocks %s\n", blocks, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
