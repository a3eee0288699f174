// What a kernel declares about its launches.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
// RUN: %cxx %s -o %t.plain --device-opt=0
// RUN: %run %t.plain | FileCheck %s
#include "Inputs/report.hpp"

#include <algorithm>

[[cxo::kernel, cxo::block_dims(2, 2)]] void square(cxo::slice<int> out) {
  out[cxo::thread::rank()] = static_cast<int>(cxo::block::size());
}

[[cxo::kernel]] void sized(cxo::matrix_view<const int> a, cxo::slice<int> out, unsigned n) {
  const auto i = cxo::thread::index_1d();
  cxo::precondition(a.rows() == n && std::min(a.cols(), out.size()) >= n, "a has n rows");
  cxo::precondition(cxo::grid::dim().x * cxo::block::dim().x >= n);
  cxo::precondition(cxo::dynamic_shared<int>().size() >= n, "an int of shared memory for each row");
  if (i < n)
    out[i] = a(i, i) + 1;
}

extern "C" [[cxo::kernel]] void exported(int *out, int n) {
  cxo::precondition(n > 0);
  *out = n;
}

// Each write must be seen by the next read, if the two are one.
template <class T>
[[cxo::kernel]] void in_place([[cxo::may_alias]] cxo::slice<const T> in,
                              [[cxo::may_alias]] cxo::slice<T> out, cxo::slice<const T> rounds) {
  for (int k = 0; k < rounds[0]; ++k)
    out[0] = in[0] + 1;
}

[[cxo::kernel]] void divides(cxo::slice<int> out, int n, int by, unsigned unrelated) {
  const unsigned row = cxo::thread::id().x / unrelated;
  cxo::precondition(n != 0, "first");
  cxo::precondition(n % by == 0, "second");
  cxo::precondition(out.size() / unrelated > 0, "third");
  out[row] = n / by;
}

int main() {
  cxo::stream s;
  const auto three = cxo::buffer<int>::from_host(s, {3, 0, 0, 5});
  auto b = cxo::buffer<int>::zeroed(s, 4);

  // CHECK: flat: {{.*}}'square': it declares the block (2, 2, 1) and the launch asks for (4, 1, 1)
  attempt("flat", s, [&] { cxo::launch<square>(s, {.block = {4}}, b); });
  // CHECK: square: 4 4 4 4.
  cxo::launch<square>(s, {.block = {2, 2}}, b);
  show("square", s, b);

  const cxo::matrix_view a(three, 2, 2);
  const cxo::launch_config fits = {.block = {2}, .shared_bytes = 8};
  // CHECK: rows: {{.*}}'sized': its precondition at {{.*}}contracts.cpp:16 does not hold: a has n rows
  attempt("rows", s, [&] { cxo::launch<sized>(s, fits, a, b, 1); });
  // CHECK: threads: {{.*}}contracts.cpp:17 does not hold{{$}}
  attempt("threads", s, [&] { cxo::launch<sized>(s, {.shared_bytes = 8}, a, b, 2); });
  // CHECK: shared: {{.*}}contracts.cpp:18 does not hold: an int of shared memory
  attempt("shared", s, [&] { cxo::launch<sized>(s, {.block = {2}, .shared_bytes = 7}, a, b, 2); });
  const cxo::prepared_launch<sized> prepared(cxo::device(), fits);
  // CHECK: prepared: {{.*}}contracts.cpp:16 does not hold
  attempt("prepared", s, [&] { cxo::launch(s, prepared, a, b.subslice(0, 1), 2); });
  // CHECK: sized: 4 6 4 4.
  cxo::launch(s, prepared, a, b, 2);
  show("sized", s, b);
  // CHECK: exported: cannot launch {{.*}} does not hold
  attempt("exported", s, [&] { cxo::launch<exported>(s, {}, b, 0); });

  const std::size_t wanted = 4;
  const auto lambda = [wanted](cxo::slice<int> out) {
    cxo::precondition(out.size() == wanted);
    out[3] = 9;
  };
  // CHECK: lambda: {{.*}}contracts.cpp:[[@LINE-3]] does not hold
  attempt("lambda", s, [&] { cxo::launch(s, {}, lambda, b.subslice(0, 3)); });
  cxo::launch(s, {}, lambda, b);

  // CHECK: in place: 7 6 4 9.
  cxo::launch<in_place<int>>(s, {}, b, b, three);
  show("in place", s, b);
  // CHECK: unmarked: {{.*}}the writable slice 'out' overlaps 'rounds'
  attempt("unmarked", s, [&] { cxo::launch<in_place<int>>(s, {}, three, b, b); });

  const cxo::slice<const int> captured = b;
  const auto all = [captured] [[cxo::may_alias]] (cxo::slice<int> out) {
    out[0] = captured[1];
    out[2] = captured[0];
  };
  // CHECK: all: 6 6 6 9.
  cxo::launch(s, {}, all, b);
  show("all", s, b);

  // CHECK: by zero: cannot launch {{.*}} does not hold: second
  attempt("by zero", s, [&] { cxo::launch<divides>(s, {}, b, 6, 0, 1); });
  // CHECK: overflow: cannot launch {{.*}} does not hold: second
  attempt("overflow", s, [&] { cxo::launch<divides>(s, {}, b, -2147483647 - 1, -1, 1); });
  // CHECK: later: cannot launch {{.*}} does not hold: third
  attempt("later", s, [&] { cxo::launch<divides>(s, {}, b, 6, 3, 0); });
  // CHECK: divides: -2 6 6 9.
  cxo::launch<divides>(s, {}, b, 6, -3, 1);
  show("divides", s, b);
}
