// What Tile IR cannot express is an error at the user's line, and so is a missing tileiras.
//
// RUN: not %cxx --offload-arch=sm_80 -c %s -o %t 2>&1 | FileCheck %s
// RUN: not %cxx --offload-arch=cpu -c %s -o %t -DTHREADS 2>&1 | FileCheck %s --check-prefix=THREADS
// RUN: not %cxx --offload-arch=cpu -c %s -o %t -DHINTS 2>&1 | FileCheck %s --check-prefix=HINTS
// RUN: unset CXO_TILEIRAS && export CXO_SYSTEM_CUDA=0
// RUN: not %cxx --offload-arch=sm_80 -c %s -o %t -DFINE 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: %cxx --offload-arch=cpu -c %s -o %t -DFINE
#include <cxo/cxo.hpp>
#include <cxo/tile.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace ct = cxo::tiles;
using output = ct::partition<float, 8>;

#if defined(THREADS)
// THREADS: fail_lowering.cpp:[[@LINE+1]]:{{.*}} kernel 'threads' uses tiles, but it is a kernel of threads
[[cxo::kernel]] void threads(output out) { out.store(1); }
#elif defined(HINTS)
// HINTS-DAG: [[@LINE+1]]:{{.*}}tile_occupancy]] takes 1 to 32
[[cxo::tile_kernel, cxo::tile_occupancy(99)]] void crowded() {}
// HINTS-DAG: [[@LINE+1]]:{{.*}}block_dims]] does not apply to a tile kernel
[[cxo::tile_kernel, cxo::block_dims(32)]] void threaded() {}
// HINTS-DAG: [[@LINE+1]]:{{.*}}tile_aligned]] applies only to a
[[cxo::kernel, cxo::tile_aligned]] void plain() {}
#elif defined(FINE)
// MISSING: fail_lowering.cpp:[[@LINE+2]]:{{.*}} cannot find 'tileiras'
// MISSING: run 'cxo setup'
[[cxo::tile_kernel]] void fine(output out) { out.store(1); }
#else
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
const int counter = std::rand();

// CHECK: [[@LINE+1]]:{{.*}} error: a tile kernel cannot call 'fibonacci', which cannot be inlined
[[cxo::tile_kernel]] void recursive(output out, int n) { out.store(fibonacci(n)); }
// CHECK: [[@LINE+1]]:{{.*}} error: a tile kernel cannot use threads
[[cxo::tile_kernel]] void threaded(output out) { out.store(cxo::thread::id().x); }
// CHECK: [[@LINE+1]]:{{.*}} error: a tile kernel cannot call 'erff', which Tile IR lacks
[[cxo::tile_kernel]] void special(output out, float x) { out.store(std::erf(x)); }
// CHECK: [[@LINE+1]]:{{.*}} error: a tile kernel cannot reach
[[cxo::tile_kernel]] void global(output out) { out.store(counter); }
// CHECK: [[@LINE+1]]:{{.*}} error: a tile kernel cannot choose the padding
[[cxo::tile_kernel]] void padded(output out, ct::padding pad) { out.store(out.load({pad})); }
// CHECK: [[@LINE+1]]:{{.*}} error: a tile kernel cannot use 8-bit floats on sm_80
[[cxo::tile_kernel]] void narrow(ct::partition<cxo::float8_e4m3, 16> out) { out.store(out.load()); }
// CHECK: [[@LINE+1]]:{{.*}} error: a tile kernel cannot print this
[[cxo::tile_kernel]] void starred(int n) { std::printf("%*d", n, n); }
// CHECK: [[@LINE+1]]:{{.*}} error: a tile kernel cannot print this
[[cxo::tile_kernel]] void chosen(int n) { std::printf(n ? "yes" : "no"); }

[[cxo::tile_kernel]] void looping(output out) {
  out.store(ct::reduce<0>(out.load(), 1, [](float a, float b) {
    // CHECK: [[@LINE+1]]:{{.*}} cannot have this loop in the operation of a reduction
    while (a < b)
      a *= 2;
    return a;
  }));
}

template <int At> [[cxo::tile_kernel]] void peek(output out) {
  const auto x = out.load();
  // CHECK-COUNT-2: error: a tile kernel cannot {{reach the bytes|keep this variable}}
  out.store(reinterpret_cast<const float *>(&x)[At]);
}
template void peek<0>(output);
template void peek<5>(output);

[[cxo::tile_kernel]] void stack(output out, int n) {
  // CHECK: error: a tile kernel cannot keep this variable in memory
  int counts[1000] = {};
  for (int i = 0; i < n; ++i)
    ++counts[i * i % 1000];
  out.store(counts[n]);
}
#endif
