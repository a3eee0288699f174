// Each warning has a name that silences it, and obeys -w and -Werror.
// RUN: %cxx -c %s -o %t -Xclang -verify=catch,long -Xclang -verify-ignore-unexpected=note
// RUN: %cxx -c %s -o %t -Xclang -verify=long -Xclang -verify-ignore-unexpected=note -Wno-cxo-catch
// RUN: %cxx -c %s -o %t -Werror -Wno-cxo-catch -Wno-cxo-long-double 2>&1 | count 0
// RUN: %cxx -c %s -o %t -w 2>&1 | count 0
// RUN: not %cxx -c %s -o %t -Werror 2>&1 | FileCheck %s
// CHECK: error: this 'catch' never runs in a kernel [-Wcxo-catch]
int checked(int n) { return n < 0 ? throw n : n; }

[[cxo::kernel]] void warned(int *whole, double *real) {
  try {
    *whole = checked(*whole);
  } catch (int) { // catch-warning {{this 'catch' never runs in a kernel}}
    *whole = 0;
  }
  real[0] = static_cast<double>(1.0L / 3);
  real[1] = static_cast<double>(real[1] / 3.0L); // long-warning {{a GPU has no 'long double'}}
}
