// Copies and fills, and the pinned, managed and growable buffers.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t 2>&1 | FileCheck %s --implicit-check-not=error:
#include "Inputs/report.hpp"

#include <cxo/copy.hpp>
#include <cxo/growable_buffer.hpp>
#include <cxo/host_buffer.hpp>

#include <array>
#include <vector>

[[cxo::kernel]] void add(cxo::slice<const int> in, cxo::disjoint_slice<int> out) {
  auto i = cxo::thread::index_1d();
  if (int *slot = out.get(i))
    *slot += in[i];
}

// Fills all but the ends, which must stay zero.
template <class T> bool fills(cxo::stream &s, T value) {
  auto data = cxo::buffer<T>::zeroed(s, 100'003);
  cxo::fill(s, data.subslice(1, data.size() - 2), value);
  std::vector<T> wanted(data.size(), value);
  wanted.front() = wanted.back() = T();
  return data.to_vector(s) == wanted;
}

int main() {
  const cxo::device device;
  cxo::stream s;
  const auto four = cxo::launch_config::for_elements(4);

  auto pinned = cxo::pinned_buffer<int>::from_host(device, {1, 2, 3, 4});
  auto data = cxo::buffer<int>::zeroed(s, 4);
  cxo::copy(s, pinned.subslice(2, 2), data.subslice(0, 2));
  cxo::launch<add>(s, four, pinned, data);
  // CHECK: pinned: 4 6 3 4.
  show("pinned", s, data);

  auto managed = cxo::managed_buffer<int>::zeroed(device, 4);
  managed[3] = 10;
  managed.prefetch(s);
  cxo::launch(s, {}, [](auto in, auto out) { out[3] += in[0]; }, data, managed);
  managed.prefetch_to_host(s);
  cxo::fill(s, pinned, 9);
  s.sync();
  // CHECK-NEXT: managed 14, filled 9
  std::printf("managed %d, filled %d\n", managed[3], pinned[3]);

  // CHECK-NEXT: fills: 1 1 1 1 1 1 1
  std::printf("fills: %d %d %d %d %d %d %d\n", fills<char>(s, 'x'), fills<short>(s, 258),
              fills(s, 1.5F), fills(s, 0.1), fills(s, std::array{0.1, 0.2}),
              fills(s, std::array{1, 2, 3}), fills(s, std::array<char, 3>{1, 2, 3}));

  auto wide = cxo::buffer<int>::from_host(s, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  const cxo::matrix_view matrix(wide, 3, 4);
  cxo::copy(s, matrix.submatrix(1, 1, 2, 2), cxo::matrix_view(data, 2, 2));
  // CHECK-NEXT: part: 6 7 10 11.
  show("part", s, data);
  cxo::copy(s, matrix.submatrix(0, 0, 3, 1), matrix.submatrix(0, 3, 3, 1));
  cxo::copy(s, cxo::matrix_view(pinned, 2, 2), matrix.submatrix(0, 1, 2, 2));
  // CHECK-NEXT: columns: 1 9 9 1 5 9 9 5 9 10 11 9.
  show("columns", s, wide);
  std::array<int, 2> pair = {};
  cxo::copy(s, wide.subslice(9, 2), pair);
  // CHECK-NEXT: to the host: 10 11
  std::printf("to the host: %d %d\n", pair[0], pair[1]);

  cxo::growable_buffer<int> growing(device, std::size_t{1} << 36);
  growing.resize(4);
  const int *start = growing.data();
  cxo::copy(s, data, growing);
  growing.resize(3'000'000);
  cxo::fill(s, growing.subslice(4, growing.size() - 4), 1);
  cxo::launch<add>(s, four, growing.subslice(growing.size() - 4, 4), growing.subslice(0, 4));
  growing.resize(4);
  cxo::copy(s, growing, data);
  // CHECK-NEXT: grown in place: 7 8 11 12.
  show(growing.data() == start ? "grown in place" : "moved", s, data);

  cxo::stream cpu(cxo::device::cpu());
  auto on_cpu = cxo::buffer<int>::uninitialized(cpu, 4);
  cxo::copy(s, data, on_cpu);
  // CHECK-NEXT: to the CPU device: 7 8 11 12.
  show("to the CPU device", cpu, on_cpu);

  // CHECK-NEXT: sizes: cannot copy 12 elements to 4 elements
  attempt("sizes", s, [&] { cxo::copy(s, wide, data); });
  // CHECK-NEXT: shapes: cannot copy 2 rows of 2 elements to 4 elements
  attempt("shapes", s, [&] { cxo::copy(s, cxo::matrix_view(pinned, 2, 2), data); });
  // CHECK-COUNT-2: overlap: cannot copy between ranges that overlap
  attempt("overlap", s, [&] { cxo::copy(s, wide.subslice(0, 3), wide.subslice(2, 3)); });
  attempt("overlap", s,
          [&] { cxo::copy(s, matrix.submatrix(0, 1, 2, 2), matrix.submatrix(1, 0, 2, 2)); });
  // CHECK-NEXT: forged: 5 elements from byte 0 on reach beyond their buffer of 16 bytes
  attempt("forged", s, [&] { cxo::fill(s, cxo::slice<int>(data.data(), 5), 0); });
  // CHECK-NEXT: none: the buffer was moved from or never allocated
  attempt("none", s, [&] { cxo::fill(s, cxo::buffer<int>(), 0); });
  // CHECK-NEXT: index: index 4 is out of bounds for size 4
  attempt("index", s, [&] { pinned[4] = 0; });
  // CHECK-NEXT: limit: cannot resize a buffer to 68719476737 elements: it was made for up to
  attempt("limit", s, [&] { growing.resize(growing.max_size() + 1); });
  // CHECK-NEXT: huge: out of memory
  attempt("huge", s, [&] { (void)cxo::pinned_buffer<int>::zeroed(device, ~std::size_t{0} / 2); });
  // CHECK-NEXT: fault: kernel 'add' faulted
  attempt("fault", s, [&] {
    cxo::launch<add>(s, four, wide.subslice(0, 1), data);
    cxo::copy(s, data.subslice(0, 2), pair);
    std::puts("error: the copy did not throw");
  });

  // None of these waits, and each is still in use.
  cxo::launch<add>(s, four, pinned, managed);
  cxo::launch<add>(s, four, pinned, growing);
  pinned = {};
  managed = {};
  growing = {};
  // CHECK-NEXT: dropped: no error
  attempt("dropped", s, [] {});
}
