// A division that the host's processor refuses is a fault at its line.
// RUN: %cxx -O1 --offload-arch=cpu %s -o %t
// RUN: %t | FileCheck %s
#include "../Inputs/compare.hpp"

using namespace cxo;
using namespace test;

template <class T> void divide(T a, T b) {
  auto out = upload(std::vector<T>(2));
  print_error(
      shape(1, 2),
      [=](slice<T> to) {
        const unsigned t = thread::rank();
        to[t] = t == 0 ? 0 : a / b;
      },
      out);
}
// CHECK-COUNT-3: division.cpp:[[@LINE-4]] in block (0, 0, 0), thread (1, 0, 0): an integer is divided by zero
// CHECK: division.cpp:[[@LINE-5]] {{.*}}: the least integer is divided by -1, which overflows
// CHECK-COUNT-2: no error

int main() {
  divide(7, 0);
  divide(uint64_t{7}, uint64_t{0});
  divide(__int128_t{7}, __int128_t{0});
  divide(INT32_MIN, -1);
  divide(INT32_MIN + 1, -1);
  divide(INT32_MIN, 1);
  auto out = upload(std::vector<unsigned>(8));
  // CHECK: division.cpp:[[@LINE+1]] {{.*}}thread (3, 0, 0): an integer is divided by zero
  print_error(shape(1, 8), [](slice<unsigned> to) { to[0] = 9 % (thread::rank() - 3); }, out);
}
