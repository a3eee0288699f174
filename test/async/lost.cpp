// A fault that stops the GPU ends every wait, and what is destroyed afterwards does no harm.
// REQUIRES: gpu
// RUN: %cxx -O1 -Wall -Wextra -Werror %s -o %t
// RUN: %run CXO_DEVICE=cuda %t | FileCheck %s
#include "Inputs/checks.hpp"

#include <cxo/grid.hpp>

[[cxo::kernel]] void poke_together(cxo::slice<int> all, std::size_t i) {
  ++all[i];
  cxo::grid::sync();
}

int main() {
  ints data = ints::zeroed(1).sync();
  const cxo::graph g(plus({1}, 1));
  const auto task = [](ints &all) -> cxo::task<> {
    co_await cxo::launch<add>(few, all, 1);
    co_await cxo::launch<poke_together>({}, all, 9);
  };
  EXPECT_THROWS("index 9 is out of bounds", task(data).start().sync());
  EXPECT_THROWS("cannot use cuda:0 again", g.replay().sync());
  EXPECT_THROWS("cannot use cuda:0 again", plus({1}, 1).sync());
  // CHECK: finished
  std::puts("finished");
}
