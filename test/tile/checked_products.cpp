// Tile IR has no test for the overflow of a product. What stands in for it gives the host's answers,
// in an interpreter and on each device.
//
// REQUIRES: tileiras
// RUN: %cxx -O1 %s -o %t && %run %t
// RUN: env CXO_DEVICE=cpu %t > %t.json
// RUN: env CXO_TILEIRAS=%S/Inputs/fake-tileiras %cxo pipeline %s --arch sm_90 --stage lower > %t.txt
// RUN: %python %S/Inputs/interpret.py %t.txt %t.json | FileCheck %s
//
// CHECK: {{^6 launches, 0 faults, 0 failures}}
#include "Inputs/random_kernels.hpp"

// A bit for each product of `a` with a number near one of the two that just fit.
template <class T> u32 overflows(T a, int first) {
  constexpr T least = std::numeric_limits<T>::min(), most = std::numeric_limits<T>::max();
  u32 bits = 0;
  for (int i = first; i < 6; ++i) {
    const auto b = T(u64(quotient(i < 3 ? least : most, a)) + u64(i % 3 - 1));
    T product;
    bits = bits * 2 + __builtin_mul_overflow(a, b, &product);
  }
  return bits;
}

void body(const world &w, settings s) {
  // Over the launches, `small` takes each value from -8 to 9.
  const int small = s.n * 3 + w.block - 8, first = s.tint.g - 200;
  w.own[0] = overflows(i8(small), first);
  w.own[1] = overflows(small, first);
  w.own[2] = overflows(i64(small), first);
  w.own[3] = overflows(s.wide, first);
  w.own[4] = overflows(i32(INT_MIN + u32(small)), first);
  w.own[5] = overflows(u32(small), first);
}

[[cxo::tile_kernel]] void kernel(input in, output out, scratch own, scratch twin, settings s) {
  const int block = out.index(0);
  body({in, &out, {}, own[block], twin[block], block}, s);
}

int main() { return compare("kernel", launch<kernel>, body, false) != 0; }
