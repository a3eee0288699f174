// A transposing copy through swizzled boxes that the copy engine moves (sm_90).
#include <cxo/cxo.hpp>
#include <cxo/tma.hpp>

#include <cstdio>
#include <numeric>
#include <vector>

using tile = cxo::box<int, cxo::swizzle::bytes_128, 32, 32>;

// The engine cuts the boxes at the edges short, so the kernel has no case for them.
[[cxo::kernel]] void transpose(cxo::tensor_map<const tile> from, cxo::tensor_map<tile> to) {
  static cxo::shared_array<tile, 1> in, out;
  static cxo::mbarrier_storage<> storage;
  const cxo::mbarrier_array loaded(storage, 1);
  const unsigned row = 32 * cxo::block::id().y, column = 32 * cxo::block::id().x;

  if (cxo::thread::rank() == 0) {
    loaded[0].arrive_and_expect(tile::size_bytes);
    cxo::tma::load(in[0], from, {row, column}, loaded[0]);
  }
  loaded[0].wait_phase(0);

  for (unsigned j = cxo::thread::rank(); j < 32 * 32; j += cxo::block::size())
    out[0](j % 32, j / 32) = in[0](j / 32, j % 32);
  cxo::fence_async_proxy();
  cxo::block::sync();

  if (cxo::thread::rank() == 0) {
    cxo::tma::store(to, {column, row}, out[0]);
    cxo::tma::commit();
    cxo::tma::wait();
  }
}

int main() {
  if (cxo::device().architecture() < 90) {
    std::puts("tma-copy: skipped, as it needs a GPU of sm_90 or later");
    return 77;
  }
  constexpr unsigned rows = 100, columns = 200;
  std::vector<int> values(rows * columns), wanted(values.size());
  std::iota(values.begin(), values.end(), 0);
  for (unsigned j = 0; j < values.size(); ++j)
    wanted[j % columns * rows + j / columns] = values[j];

  cxo::stream stream;
  const auto in = cxo::buffer<int>::from_host(stream, values);
  auto out = cxo::buffer<int>::zeroed(stream, values.size());
  cxo::launch<transpose>(stream, {.grid = {(columns + 31) / 32, (rows + 31) / 32}, .block = {128}},
                         cxo::tensor_map<const tile>(stream, in, {rows, columns}),
                         cxo::tensor_map<tile>(stream, out, {columns, rows}));

  const bool correct = out.to_vector(stream) == wanted;
  std::printf("tma-copy: %u by %u transpose %s\n", rows, columns, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
