// A kernel gets no second entry if `ptxas` would have to compile a large callee again for it.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s --implicit-check-not='$proved('
#include <cxo/cxo.hpp>

template <int Rounds> [[gnu::noinline]] unsigned stir(unsigned x) {
#pragma unroll
  for (int round = 0; round < Rounds; ++round)
    x = x * x + (x >> 7);
  return x;
}

// CHECK: .entry {{.*}}small{{.*}}$proved(
[[cxo::kernel]] void small(cxo::slice<unsigned> a) { a[cxo::thread::id().x] = stir<4>(a[0]); }

// CHECK: .entry {{.*}}large
[[cxo::kernel]] void large(cxo::slice<unsigned> a) { a[cxo::thread::id().x] = stir<1100>(a[0]); }
