// A loop's hint that a device cannot follow is no warning.
// RUN: %cxx --offload-arch=sm_90,cpu -c %s -o %t.o 2>&1 | count 0
[[cxo::kernel]] void unrolled(float *x, int n) {
#pragma unroll
  for (int k = 0; k < n; ++k)
    x[k] += 1;
}

[[cxo::kernel]] void vectorised(float *x, int n) {
#pragma clang loop vectorize(enable)
  for (int k = 0; k < n; ++k)
    x[k] += 1;
}
