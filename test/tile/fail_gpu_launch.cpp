// What the CUDA back end refuses before it asks the driver, which is here a fake one for sm_90.
//
// REQUIRES: tileiras
// RUN: %cxx --offload-arch=sm_80 %s -o %t
// RUN: env CXO_DEVICE=cuda LD_LIBRARY_PATH=%build/test/unit/runtime/fake %t | FileCheck %s
#include <cxo/error.hpp>
#include <cxo/launch.hpp>

#include <cstdio>

[[cxo::tile_kernel]] void nothing() {}

void attempt(const cxo::launch_config &config) try {
  cxo::stream s;
  cxo::launch<nothing>(s, config);
} catch (const cxo::error &e) {
  std::puts(e.what());
}

int main() {
  // CHECK: the grid is (16777216, 1, 1), and has at most 2^24 - 1 blocks
  attempt({.grid = {1 << 24}});
  // CHECK-NEXT: the launch of a tile kernel chooses only its grid
  attempt({.shared_bytes = 4});
  // CHECK-NEXT: it has no code for {{.*}}; add sm_90 to the architectures of
  attempt({});
}
