// Aligned slices get wide accesses, and others the same results.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
// RUN: %cxx %s -o %t
// RUN: %run %t
#include <cxo/cxo.hpp>

#include <numeric>
#include <vector>

// CHECK-LABEL: .entry {{.*}}add_four
// CHECK-DAG: ld.global.nc.b32
// CHECK-DAG: ld.global.nc.v4.b32
// CHECK-DAG: st.global.v4.b32
[[cxo::kernel]] void add_four(cxo::slice<const int> a, cxo::slice<int> c) {
  const std::size_t first = 4 * cxo::thread::index_1d();
  for (int k = 0; k < 4; ++k)
    c[first + k] = a[first + k] + k;
}

// Most of these threes start at odd places.
// CHECK-LABEL: .entry {{.*}}add_three
// CHECK-NOT: global{{.*}}.v{{[24]}}.
[[cxo::kernel]] void add_three(cxo::slice<const int> a, cxo::slice<int> c) {
  const std::size_t first = 3 * cxo::thread::index_1d();
  for (int k = 0; k < 3; ++k)
    c[first + k] = a[first + k] + k;
}

template <auto Kernel> bool works(unsigned each) {
  cxo::stream s;
  std::vector<int> values(52);
  std::iota(values.begin(), values.end(), 0);
  const auto a = cxo::buffer<int>::from_host(s, values);
  for (unsigned from = 0; from < 4; ++from)
    for (unsigned to = 0; to < 4; ++to) {
      auto c = cxo::buffer<int>::zeroed(s, values.size());
      cxo::launch<Kernel>(s, {.block = {48 / each}}, a.subslice(from, 48), c.subslice(to, 48));
      std::vector<int> wanted(values.size());
      for (unsigned k = 0; k < 48; ++k)
        wanted[to + k] = static_cast<int>(from + k + k % each);
      if (c.to_vector(s) != wanted)
        return false;
    }
  return true;
}

int main() { return works<add_four>(4) && works<add_three>(3) ? 0 : 1; }
