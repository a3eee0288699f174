// --remarks names each check that stays in a loop, and no other.
// RUN: %cxx --offload-arch=sm_90,cpu --remarks -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=remark:
// RUN: %cxx --offload-arch=cpu -c %s -o %t.o 2>&1 | count 0
#include <cxo/cxo.hpp>

#include <algorithm>

using input = cxo::slice<const int>;
using output = cxo::slice<int>;

template <class Index> [[cxo::kernel]] void hoisted(input a, input b, output c, Index n) {
  const Index r = cxo::thread::id().y, col = cxo::thread::id().x;
  for (Index k = 0; k < n; ++k)
    c[r * n + col] += a[r * n + k] * b[k * n + col];
  for (Index k = n; k > 0; k -= 2)
    c[k - 1] += a[k / 2];
  for (Index j = 0; j < n; ++j)
    for (Index k = 0; k < j; ++k)
      c[j] += a[j * n + k] + b[std::min<Index>(k + col, n - 1)];
  for (Index k = col; k < n; k += cxo::block::dim().x) {
    c[k] += a[k];
    if (b[k] == 0)
      break;
  }
  for (Index first = 0; first < n; first += 16) {
    if (first + col < n)
      c[r * n + first + col] = a[(first + r) * n + col];
    cxo::block::sync();
  }
}
template void hoisted(input, input, output, int);
template void hoisted(input, input, output, unsigned);
template void hoisted(input, input, output, std::size_t);

[[cxo::kernel]] void views(cxo::matrix_view<const int> m, input a, cxo::disjoint_slice<int> c) {
  for (auto i : cxo::thread::grid_stride(c.size()))
    c[i] = a[i];
  for (unsigned k = 0; k < a.size(); ++k)
    c[cxo::thread::index_1d()] += m(k, 3);
}

[[cxo::kernel]] void sparse(input starts, input columns, input x, output y) {
  const std::size_t row = cxo::thread::index_1d();
  for (int k = starts[row]; k < starts[row + 1]; ++k) {
    const int column = columns[k];
    // CHECK: :[[@LINE+1]]:{{.*}} remark: a bounds check stays in this loop: its index depends on what the loop loads
    y[row] += x[column];
  }
}

[[cxo::kernel]] void searches(input a, int *out) {
  // CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} the loop's last iteration is not known when it starts
  for (unsigned k = 0; a[k] != 0; ++k)
    *out += 3;
}

[[cxo::kernel]] void scrambles(input a, int *out, unsigned n) {
  for (unsigned k = 0; k < n; ++k)
    // CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} its index changes in a way that cannot be bounded
    *out += a[k ^ n];
}

[[cxo::kernel]] void waits(input a, int *out, int n) {
  const int own = out[cxo::thread::id().x];
  for (int k = 0; k < n; ++k) {
    // CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} threads wait for one another in the loop
    *out += a[own + k];
    cxo::block::sync();
  }
}

// CHECK: :[[@LINE+1]]:{{.*}} remark: {{.*}} in a function that the loop calls, which is not inlined
[[gnu::noinline]] int fetch(input a, int k) { return a[k]; }

[[cxo::kernel]] void calls(input a, int *out, int n) {
  for (int k = 0; k < n; ++k)
    *out += fetch(a, k);
}
