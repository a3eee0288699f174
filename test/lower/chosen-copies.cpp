// A struct that is chosen with `?:` stays in registers, and has the right bytes.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t
#include "../Inputs/kernels.hpp"

struct alignas(16) quad {
  float x, y, z, w;
};

// CHECK-LABEL: .entry {{.*}}or_named
// CHECK-NOT: .local
// CHECK: ld.global.{{v2.b64|v4.b32}}
// CHECK-NOT: .local
// CHECK: st.global.{{v2.b64|v4.b32}}
// CHECK: ret;
[[cxo::kernel]] void or_named(const quad *in, quad *out, unsigned n, float w) {
  const quad edge = {1, 2, 3, w};
  const unsigned i = cxo::thread::id().x;
  out[i] = i < n ? in[i] : edge;
}

struct mixed {
  const int *pointer;
  short small[2];
  float real;
};

constexpr int digits[] = {3, 1, 4, 1};

int reads_either(unsigned i) {
  const mixed table[] = {{digits, {1, 2}, 3}, {digits + 1, {4, 5}, 6}};
  const mixed named = {digits + 2, {7, short(i)}, 9};
  static constexpr mixed fixed = {digits + 3, {10, 11}, 12};
  const mixed a = i % 3 ? table[i % 2] : named, b = i % 5 ? fixed : table[i % 2];
  return *a.pointer + 5 * a.small[0] + 50 * a.small[1] + 500 * int(a.real) + 5000 * *b.pointer +
         50000 * b.small[1];
}

// The left side is evaluated after the choice, and before the copy.
int reads_late(unsigned i) {
  quad first = {1, 2, 3, 4}, second[2] = {{5, 6, 7, 8}, {9, 10, 11, 12}}, out[1];
  out[(first.y = 20, second[i % 2].y = 30, 0)] = i % 3 ? first : second[i % 2];
  return int(out[0].x + 100 * out[0].y);
}

union overlaid {
  struct {
    char tag;
    int value;
  } padded;
  char bytes[8];
};

int keeps_padding(unsigned i) {
  overlaid named, table[2];
  for (unsigned k = 0; k < 8; ++k) {
    named.bytes[k] = char(i + k);
    table[0].bytes[k] = table[1].bytes[k] = char(k * k);
  }
  const overlaid chosen = i % 3 ? named : table[i % 2];
  return chosen.bytes[i % 8];
}

int main() { return disagreements<reads_either, reads_late, keeps_padding>(); }
