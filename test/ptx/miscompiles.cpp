// Plain expressions that `llc` or `ptxas` would get wrong give the host's results.
// RUN: %cxo inspect %s --arch sm_90a | FileCheck %s --check-prefix=PTX
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
#include <cxo/cxo.hpp>

#include <algorithm>
#include <cstdio>

using shorts = unsigned short __attribute__((vector_size(4)));
using triple = int __attribute__((ext_vector_type(3)));

// PTX-LABEL: .entry {{.*}}largest
// PTX-COUNT-2: not.b32 flipped
// PTX: max.s32
[[cxo::kernel]] void largest(cxo::slice<long> out, int a, int b, int c) {
  out[0] = std::max({-a, c, -b});
}

// PTX-LABEL: .entry {{.*}}opposite
// PTX: neg.s32
[[cxo::kernel]] void opposite(cxo::slice<long> out, unsigned a) { out[1] = -a; }

// PTX-LABEL: .entry {{.*}}packed
// PTX-NOT: add.s16x2
// PTX: add.s16 half0
[[cxo::kernel]] void packed(cxo::slice<long> out, unsigned a, unsigned b) {
  const shorts first = __builtin_bit_cast(shorts, a) + 77;
  const shorts second = __builtin_bit_cast(shorts, b) + 77;
  const shorts product = first * second;
  out[2] = product[0] / 7 + product[1];
}

[[cxo::kernel]] void shift(cxo::slice<long> out, unsigned long n) {
  out[3] = n < 64 ? 5UL << n : 0;
}

[[cxo::kernel]] void table(cxo::slice<long> out, int row) {
  static const triple rows[] = {{1, 2, 3}, {4, 5, 6}};
  out[4] = rows[row].x;
}

int main() {
  cxo::stream s;
  auto out = cxo::buffer<long>::zeroed(s, 5);
  cxo::launch<largest>(s, {}, out, 30, 20, -40);
  cxo::launch<opposite>(s, {}, out, ~0U);
  cxo::launch<packed>(s, {}, out, 0x30007U, 0x10003U);
  cxo::launch<shift>(s, {}, out, 1UL << 32);
  cxo::launch<table>(s, {}, out, 1);
  // CHECK: -20 1 7200 0 4
  for (const long value : out.to_vector(s))
    std::printf("%ld ", value);
}
