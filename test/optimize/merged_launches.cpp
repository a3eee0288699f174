// On grids large enough for merged blocks, each element is reached once, whatever is left over, and
// a fault names the block that the user launched.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
#include <cxo/cxo.hpp>

#include <cstdio>
#include <vector>

[[cxo::kernel]] void number(cxo::slice<unsigned> out, unsigned width, unsigned height) {
  const unsigned x = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x;
  const unsigned y = cxo::block::id().y;
  if (x < width && y < height)
    out[y * width + x] += y * width + x + cxo::grid::dim().x + cxo::grid::dim().y;
}

[[cxo::kernel]] void gather(cxo::slice<const unsigned> at, cxo::slice<unsigned> out) {
  const std::size_t i = cxo::thread::index_1d();
  out[i] = at[at[i]];
}

bool numbers(cxo::stream &s, unsigned width, unsigned height) {
  auto out = cxo::buffer<unsigned>::zeroed(s, std::size_t{width} * height);
  const unsigned blocks = (width + 63) / 64;
  cxo::launch<number>(s, {{blocks, height}, {64}}, out, width, height);
  unsigned wanted = blocks + height;
  for (const unsigned found : out.to_vector(s))
    if (found != wanted++)
      return false;
  return true;
}

int main() {
  cxo::stream s;
  for (unsigned over = 0; over < 4; ++over)
    if (!numbers(s, 64 * (40000 + over) - 7, 1) || !numbers(s, 64 * (200 + over) - 7, 200 + over))
      return 1;

  // CHECK: block (30002, 0, 0), thread (5, 0, 0): index 4000000000
  // CHECK: block (40002, 0, 0), thread (5, 0, 0): index 4000000000
  for (const unsigned block : {30002, 40002}) {
    std::vector<unsigned> at(64 * 40003);
    at[64 * block + 5] = 4000000000;
    const auto indices = cxo::buffer<unsigned>::from_host(s, at);
    auto out = cxo::buffer<unsigned>::zeroed(s, at.size());
    cxo::launch<gather>(s, {{40003}, {64}}, indices, out);
    try {
      s.sync();
    } catch (const cxo::error &fault) {
      std::puts(fault.what());
    }
  }
}
