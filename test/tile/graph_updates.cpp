// A graph is updated between ragged and aligned tensors, for which a GPU has different code. The
// host's heap must survive that.
//
// REQUIRES: tileiras
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
#include "Inputs/expect.hpp"

#include <cxo/async.hpp>

#include <vector>

#include <malloc.h>

using vector = cxo::tensor<int, 1>;
using input = cxo::tensor_view<const int, 1>;
using ints = std::vector<int>;

[[cxo::tile_kernel]] void scale(input x, int factor, ct::partition<int, 32> y) {
  y.store(ct::load_like(x, y) * factor);
}

[[cxo::tile_kernel]] void add(input a, input b, ct::partition<int, 16> y) {
  y.store(y.load() + ct::load_like(a, y) + ct::load_like(b, y));
}

int size_at(int turn) { return turn % 2 != 0 ? 64 : 1003; }

cxo::operation<ints> pipeline(cxo::stream &s, int turn) {
  auto x = vector::ones(s, size_at(turn)), y = vector::zeros(s, size_at(turn)),
       sum = vector::ones(s, size_at(turn));
  s.sync();
  return cxo::launch<scale>(x, turn, y) >> cxo::launch<add>(x, y, sum) >> sum.to_vector();
}

int main() {
  cxo::stream s;
  for (int round = 0; round < 8; ++round) {
    cxo::graph g(pipeline(s, round));
    for (int turn = round + 1; turn < round + 7; ++turn) {
      g.update(pipeline(s, turn));
      expect(*g.replay().sync() == ints(size_at(turn), turn + 2), "a replay");
      // It walks the free blocks, and aborts if they are damaged.
      malloc_trim(0);
    }
  }
  return failures != 0;
}
