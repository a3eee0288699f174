// Another compiler's kernels run between cxo's, with their arguments checked.
// REQUIRES: gpu
// RUN: %cxx -O1 %s -o %t
// RUN: %run CXO_DEVICE=cuda %t %S/Inputs/foreign.ptx | FileCheck %s
#include "Inputs/report.hpp"

#include <cxo/async.hpp>
#include <cxo/copy.hpp>
#include <cxo/cuda_module.hpp>

int main(int, char **argv) {
  const cxo::device gpu;
  cxo::stream s;
  auto data = cxo::buffer<int>::from_host(s, {2, 4, 6});
  const auto module = cxo::cuda_module::from_file(gpu, argv[1]);
  const cxo::cuda_kernel scale = module.kernel("scale"), set = module.kernel("lib::set<int>");

  cxo::fill(s, module.variable<int>("offsets").subslice(1, 1), 10);
  scale.launch(s, {.block = {3}, .shared_bytes = 60'000}, data, 1.5F);
  cxo::launch(s, {}, [](auto values) { ++values[0]; }, data);
  // The module goes while its kernel is queued.
  cxo::cuda_module::from_file(gpu, argv[1])
      .kernel("lib::set<int>")
      .launch(s, {}, data.subslice(2, 1), 7);
  // CHECK: results: 14 16 7.
  show("results", s, data);

  const cxo::graph twice(scale.launch({.block = {3}}, data, 2.0F));
  (set.launch({}, data, 1) >> twice.replay() >> twice.replay()).sync();
  // CHECK-NEXT: lazy: 34 94 58.
  show("lazy", s, data);

  // CHECK-NEXT: count: cannot launch kernel 'scale': it has 2 parameters and was given 1 arguments
  attempt("count", s, [&] { scale.launch(s, {}, data); });
  // CHECK-NEXT: size: {{.*}}parameter 2 is {{.*}} of 4 bytes and its argument is {{.*}} of 8 bytes
  attempt("size", s, [&] { scale.launch(s, {}, data, 1.5); });
  // CHECK-NEXT: type: {{.*}}parameter 2 is an integer of 4 bytes and its argument is a floating
  attempt("type", s, [&] { set.launch(s, {}, data, 1.5F); });
  // CHECK-NEXT: grid: {{.*}}the CUDA driver refuses the grid (1, 70000, 1)
  attempt("grid", s, [&] { set.launch(s, {.grid = {1, 70'000}}, data, 1); });
  // CHECK-NEXT: name: {{.*}} has no kernel 'set'; it has 'lib::set<int>', 'scale'
  attempt("name", s, [&] { (void)module.kernel("set"); });
  // CHECK-NEXT: text: the NVIDIA driver{{.*}} cannot load the module
  // CHECK-NEXT: line 3
  constexpr char wrong[] = ".version 7.0\n.target sm_80\nnonsense\n";
  attempt("text", s, [&] { (void)cxo::cuda_module::from_memory(gpu, wrong, sizeof wrong); });
}
