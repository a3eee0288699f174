// The host passes a packed struct on its stack, aligned to 8, and the kernel's body relies on that.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s --check-prefix=PTX
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
#include <cxo/cxo.hpp>

#include <cstdio>

struct [[gnu::packed]] odd {
  long wide;
  char narrow;
  short last;
};

// PTX-COUNT-2: .param .align 8 .b8 {{.*}}[11]
[[cxo::kernel]] void add(odd a, odd b, cxo::slice<long> out) { out[0] = a.wide + b.wide + b.last; }

int main() {
  cxo::stream s;
  auto out = cxo::buffer<long>::zeroed(s, 1);
  cxo::launch<add>(s, {}, odd{100, 0, 0}, odd{20, 0, 3}, out);
  // CHECK: {{^}}123
  std::printf("%ld\n", out.to_vector(s)[0]);
}
