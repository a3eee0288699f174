// What a launch takes, and what it checks inside structs and closures.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t | FileCheck %s
#include "Inputs/report.hpp"

#include <optional>
#include <utility>

struct operands {
  char tag;
  cxo::slice<const int> in[2];
  cxo::disjoint_slice<int> out;
};

[[cxo::kernel]] void add(operands args) {
  const auto i = cxo::thread::index_1d();
  args.out[i] = args.in[0][i] + args.in[1][i] + args.tag;
}

[[cxo::kernel]] void scale(int *data, double factor) {
  int &element = data[cxo::thread::index_1d()];
  element = static_cast<int>(element * factor);
}

int main() {
  cxo::stream s;
  const auto a = cxo::buffer<int>::from_host(s, {1, 2});
  auto b = cxo::buffer<int>::zeroed(s, 2);
  const cxo::launch_config two = {.block = {2}};

  cxo::launch<add>(s, two, operands{10, {a, a}, b});
  // CHECK: struct: 12 14.
  show("struct", s, b);
  // CHECK: in a struct: {{.*}}'args.out' overlaps 'args.in[1]'
  attempt("in a struct", s, [&] { cxo::launch<add>(s, two, operands{0, {a, b}, b}); });

  const cxo::prepared_launch<scale> prepared(s.get_device(), two);
  cxo::launch(s, prepared, b, 2);
  cxo::launch(s, prepared, b, 0.25);
  // CHECK: prepared: 6 7.
  show("prepared", s, b);
  // CHECK: prepared badly: cannot launch kernel 'scale': {{.*}}one-dimensional
  attempt("prepared badly", s,
          [&] { const cxo::prepared_launch<scale> wrong(s.get_device(), {.block = {2, 2}}); });

  cxo::launch(s, {}, [](auto in, auto out) { out[1] = in[0]; }, a, b);
  // CHECK: generic: 6 1.
  show("generic", s, b);

  cxo::launch(s, {}, [data = cxo::trusted(b.data())] { data.get()[0] = 5; });
  // CHECK: trusted: 5 1.
  show("trusted", s, b);

  // CHECK: in a closure: {{.*}}'out' overlaps 'view'
  attempt("in a closure", s, [&] {
    const cxo::slice<const int> view = b;
    cxo::launch(s, {}, [view](cxo::slice<int> out) { out[0] = view[1]; }, b);
  });

  // A launch cannot see the slice in an optional, so the kernel must allow for an overlap.
  const auto twice = [](std::optional<cxo::slice<int>> hidden, cxo::slice<const int> in,
                        cxo::slice<int> out) {
    out[0] = in[0];
    (*hidden)[0] = 7;
    (*hidden)[1] += 1;
    out[0] += in[0];
  };
  cxo::launch(s, {}, twice, b, b.subslice(0, 1), b.subslice(1, 1));
  // CHECK: in an optional: 7 13.
  show("in an optional", s, b);

  const auto taken = std::move(b);
  // CHECK: moved: cannot launch kernel 'scale': the buffer for 'data' was moved from
  attempt("moved", s, [&] { cxo::launch(s, prepared, b, 1); }); // NOLINT(bugprone-use-after-move)

  // CHECK: resident: yes
  const unsigned blocks = cxo::max_resident_blocks<scale>(s.get_device(), {256});
  std::printf("resident: %s\n", blocks >= s.get_device().multiprocessor_count() ? "yes" : "no");
}
