// Kernels are optimised whatever the host's level, unless --device-opt says otherwise.
// RUN: %cxo inspect %s --arch sm_90 --debug | FileCheck %s --implicit-check-not=.func
// RUN: %cxo inspect %s --arch sm_90 --device-opt 0 | FileCheck %s --check-prefix=NONE
int triangle(int n) {
  int sum = 0;
  for (int i = 1; i <= n; ++i)
    sum += i;
  return sum;
}

// CHECK: st.global.b32 {{.*}}, 55;
// NONE: call.uni {{.*}}_Z8trianglei
[[cxo::kernel]] void fold(int *out) { *out = triangle(10); }
