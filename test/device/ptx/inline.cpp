// Operands of inline PTX get the registers that their types ask for.
// RUN: %cxo inspect %s --arch sm_80 | FileCheck %s --implicit-check-not=__local_depot
#include <cxo/ptx.hpp>
#include <cxo/shared.hpp>

using namespace cxo;

// The last kernel asks for this version, which is newer than any other needs.
// CHECK: .version 8.4

// CHECK-LABEL: .entry {{.*}}operands
// CHECK: // kinds %p{{[0-9]+}} %rs{{[0-9]+}} %r{{[0-9]+}} %rd{{[0-9]+}} %rq{{[0-9]+}} -7 %laneid 100%
// CHECK: // addresses %rd{{[0-9]+}} %rd{{[0-9]+}} %r{{[0-9]+}}
// CHECK: mov.b64 {[[LOW:%r[0-9]+]], [[HIGH:%r[0-9]+]]}, %rd
// CHECK: add.u32 [[SUM:%r[0-9]+]], [[SUM]], [[HIGH]];
// CHECK: st.global.b32 {{.*}}, [[SUM]];
[[cxo::kernel]] void operands(unsigned *out, bool b, short h, float f, double d) {
  static shared_array<int, 1> near;
  ptx::execute<"// kinds %0 %1 %2 %3 %4 %5 %laneid 100%%">(b, h, f, d, __int128_t{h},
                                                           ptx::immediate<-7>);
  ptx::execute<"// addresses %0 %1 %2">(out, ptx::global(out), ptx::shared(near.data()));
  unsigned halves[2];
  ptx::pure<"mov.b64 %0, %1;">(ptx::out(halves), d);
  ptx::pure<"add.u32 %0, %0, %1;">(ptx::inout(halves[0]), halves[1]);
  *out = halves[0];
}

// CHECK-LABEL: .entry {{.*}}unused_results
// CHECK-NOT: popc
// CHECK: clz.b32
// CHECK-NOT: popc
[[cxo::kernel]] void unused_results(unsigned x) {
  unsigned ignored;
  ptx::pure<"popc.b32 %0, %1;">(ptx::out(ignored), x);
  ptx::execute<"clz.b32 %0, %1;">(ptx::out(ignored), x);
}

// CHECK-LABEL: .entry {{.*}}newer
// CHECK: fence.proxy.alias;
[[cxo::kernel]] void newer() {
  target::require<"sm_80", 84>("an alias fence");
  ptx::execute<"fence.proxy.alias;">();
}
