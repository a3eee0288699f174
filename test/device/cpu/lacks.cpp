// A kernel with a feature that the CPU device lacks builds, and its launch names the feature.
// RUN: %cxx -O1 --offload-arch=cpu %s -o %t
// RUN: %t | FileCheck %s
#include "../Inputs/compare.hpp"

#include <cxo/launch_control.hpp>
#include <cxo/multimem.hpp>
#include <cxo/ptx.hpp>
#include <cxo/tcgen05.hpp>
#include <cxo/texture.hpp>
#include <cxo/wgmma.hpp>

using namespace cxo;
using namespace test;

int main() {
  // CHECK: it uses TMA, which the CPU device lacks
  print_error({}, [] { tma::commit(); });
  // CHECK: it uses wgmma, which the CPU device lacks
  print_error({}, [] { wgmma::commit(); });
  // CHECK: it uses tcgen05, which the CPU device lacks
  print_error({}, [] { const tcgen05::allocation<32> memory; });
  // CHECK: it uses cluster launch control, which the CPU device lacks
  print_error({.shared_bytes = 32}, [] {
    dynamic_shared<bool>()[16] = static_cast<bool>(dynamic_shared<cluster::cancellation>()[0]);
  });
  // CHECK: it uses a texture, which the CPU device lacks
  print_error({}, [] { texture_ref<float, geometry::line>(1).fetch(0); });
  // CHECK: it uses multimem, which the CPU device lacks
  print_error({}, [] { multimem_ref<int>(nullptr).store(1); });
  // CHECK: it uses inline PTX, which the CPU device lacks
  print_error({}, [] { ptx::execute<"pmevent 1;">(); });
  // CHECK: it uses my feature, which the CPU device lacks
  print_error({}, [] { target::require<"sm_80">("my feature"); });
  // CHECK: no error
  print_error({}, [] {
    warpgroup::decrease_registers<40>();
    if (target::is_gpu())
      wgmma::commit();
  });
}
