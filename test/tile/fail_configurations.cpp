// A tile kernel with no partition takes a `launch_config`, and every device refuses the same ones.
// The GPU is here a fake one.
//
// REQUIRES: tileiras
// RUN: %cxx --offload-arch=sm_90,cpu %s -o %t
// RUN: env CXO_DEVICE=cpu %t | FileCheck %s
// RUN: env CXO_DEVICE=cuda LD_LIBRARY_PATH=%build/test/unit/runtime/fake %t | FileCheck %s
// RUN: %cxx --offload-arch=cpu %s -o %t.cpu && env CXO_DEVICE=cpu %t.cpu | FileCheck %s
#include "Inputs/expect.hpp"

#include <cxo/async.hpp>

[[cxo::tile_kernel]] void nothing() {}

int main() {
  cxo::stream s;
  const auto attempt = [&](const cxo::launch_config &config) {
    show_error(s, [&] { cxo::launch<nothing>(s, config); });
  };
  // CHECK: the grid is (16777216, 1, 1), and has at most 2^24 - 1 blocks along x
  attempt({.grid = 1 << 24});
  // CHECK-NEXT: the grid is (16777216, 1, 1), and has at most 2^24 - 1 blocks along x
  show_error(s, [&] { cxo::prepared_launch<nothing>(s.get_device(), {.grid = 1 << 24}); });
  // CHECK-NEXT: the grid is (1, 1, 65536), and has {{.*}} 65535 along y and z
  show_error(s, [] { (void)cxo::launch<nothing>(ct::grid(1, 1, 65536)); });

  // CHECK-COUNT-3: the launch of a tile kernel chooses only its grid
  attempt({.shared_bytes = 4});
  attempt({.grid = 2, .cluster = 2});
  attempt({.cooperative = true});
  // CHECK-NEXT: the blocks of a tile kernel have no occupancy to ask for
  show_error(s, [&] { (void)cxo::max_resident_blocks<nothing>(s.get_device(), {}); });

  // CHECK-NEXT: no error
  show_error(s, [] { (void)cxo::launch<nothing>(ct::grid((1 << 24) - 1, 65535, 65535)); });
}
