// Each architecture gets its own branch and no trace of the others, with or without optimisation.
// RUN: %cxo inspect %s --arch sm_75 | FileCheck %s --check-prefix=SM75 --implicit-check-not=pmevent
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s --check-prefix=SM90 --implicit-check-not=pmevent
// RUN: %cxo inspect %s --arch sm_90 --device-opt 0 \
// RUN:   | FileCheck %s --check-prefix=SM90 --implicit-check-not=pmevent
// RUN: %cxo inspect %s --arch sm_90a | FileCheck %s --check-prefix=SM90A --implicit-check-not=pmevent
// RUN: %cxo inspect %s --arch sm_103a | FileCheck %s --check-prefix=SM103 --implicit-check-not=pmevent
#include <cxo/atomic.hpp>
#include <cxo/fp.hpp>
#include <cxo/ptx.hpp>
#include <cxo/reduce.hpp>

using namespace cxo;

// SM75: pmevent 4;
// SM90: pmevent 3;
// SM90A: pmevent 1;
// SM103: pmevent 2;
[[cxo::kernel]] void chosen() {
  if (target::supports<"sm_90a">())
    ptx::execute<"pmevent %0;">(ptx::immediate<1>);
  else if (target::supports<"sm_100f, sm_120f">())
    ptx::execute<"pmevent 2;">();
  else if (target::architecture() >= 80)
    ptx::execute<"pmevent 3;">();
  else if (target::is_gpu() && target::is_device())
    ptx::execute<"pmevent 4;">();
}

// The library does the same, where older instructions can do the work of a newer one.
// SM75-LABEL: .entry {{.*}}stand_ins
// SM75-COUNT-5: shfl.sync.bfly
// SM75: vote.sync.ballot
// SM75: cas.b16
// SM90-LABEL: .entry {{.*}}stand_ins
// SM90-DAG: redux.sync
// SM90-DAG: elect.sync
// SM90-DAG: add.noftz.bf16
[[cxo::kernel]] void stand_ins(int *i, bfloat16 *b) {
  *i = subwarp<32>().reduce(*i);
  if (warp::elect())
    atomic_ref(*b) += fp::fma(b[1], b[2], bfloat16(float8_e4m3(b[3])));
}
