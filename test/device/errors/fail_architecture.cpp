// A feature that the architecture lacks is an error at the user's line, naming the one it needs.
// RUN: not %cxx --offload-arch=sm_75 -c %s -o %t 2>&1 | FileCheck %s
#include <cxo/copy_async.hpp>
#include <cxo/mma.hpp>
#include <cxo/target.hpp>
#include <cxo/tcgen05.hpp>
#include <cxo/wgmma.hpp>

using namespace cxo;

// CHECK-DAG: fail_architecture.cpp:[[@LINE+1]]:{{.*}} error: an asynchronous copy {{.*}}sm_80
[[cxo::kernel]] void copies() { commit_copies(); }

// CHECK-DAG: fail_architecture.cpp:[[@LINE+1]]:{{.*}} error: a cluster {{.*}}sm_90
[[cxo::kernel]] void clusters(unsigned *out) { *out = cluster::block_rank(); }

// CHECK-DAG: fail_architecture.cpp:[[@LINE+1]]:{{.*}} error: TMA {{.*}}sm_90
[[cxo::kernel]] void engine() { tma::commit(); }

// CHECK-DAG: fail_architecture.cpp:[[@LINE+1]]:{{.*}} error: wgmma {{.*}}sm_90a
[[cxo::kernel]] void warpgroups() { wgmma::commit(); }

// CHECK-DAG: fail_architecture.cpp:[[@LINE+1]]:{{.*}} error: tcgen05 {{.*}}sm_100f
[[cxo::kernel]] void blackwell() { tcgen05::wait_stores(); }

[[cxo::kernel]] void product(mma::accumulator<float> *c) {
  // CHECK-DAG: fail_architecture.cpp:[[@LINE+1]]:{{.*}} error: mma.m16n8k16 of bf16 by bf16 {{.*}}sm_80
  mma::multiply_add(*c, mma::a_fragment<bfloat16, 16, 16>(), mma::b_fragment<bfloat16, 16>());
}

// CHECK-DAG: fail_architecture.cpp:[[@LINE+1]]:{{.*}} error: my feature {{.*}}sm_89
[[cxo::kernel]] void own() { target::require<"sm_89">("my feature"); }
