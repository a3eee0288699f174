// Device code that runs on the host stops the program with a reason.
// RUN: %cxx -O2 %s -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s --check-prefix=CALL
// RUN: not --crash %t 1 2>&1 | FileCheck %s --check-prefix=INDEX
// RUN: not --crash %t 1 2 2>&1 | FileCheck %s --check-prefix=VARIABLE
// RUN: not --crash %t 1 2 3 2>&1 | FileCheck %s --check-prefix=BOUNDS
#include <cxo/cxo.hpp>

cxo::device_global<int> counter;

[[cxo::kernel]] void clear(cxo::slice<int> out) { out[0] = 0; }

int main(int argc, char **) {
  const cxo::slice<int> one(&argc, 1);
  // CALL: cxo: error: host code reached kernel 'clear'
  if (argc == 1)
    clear(one);
  // INDEX: cxo: error: host code reached {{.*}}index_1d
  if (argc == 2)
    return static_cast<int>(cxo::thread::index_1d());
  // VARIABLE: cxo: error: {{.*}}device variable
  if (argc == 3)
    return counter;
  // BOUNDS: cxo: error: a check failed in host code: index 4 is out of bounds for size 1
  return one[argc];
}
