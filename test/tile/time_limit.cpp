// A tileiras that does not finish is stopped, and the error names the kernel.
//
// DEFINE: %{compile} = %cxx --offload-arch=sm_90 -c %s -o %t.o
// RUN: sed 's/: >kernel.cubin/exec sleep 1000/' %S/Inputs/fake-tileiras > %t.sh && chmod +x %t.sh
// RUN: export CXO_TILEIRAS=%t.sh
// RUN: env CXO_TILEIRAS_TIMEOUT=1 not %{compile} 2>&1 | FileCheck %s
// RUN: env CXO_TILEIRAS_TIMEOUT=1m not %{compile} 2>&1 | FileCheck %s --check-prefix=UNIT
//
// UNIT: error: CXO_TILEIRAS_TIMEOUT is '1m', but must be a whole number of seconds
#include <cxo/cxo.hpp>
#include <cxo/tile.hpp>

// CHECK: time_limit.cpp:[[@LINE+2]]:{{.*}} error: tileiras did not finish kernel 'fill' for sm_90 in 1 s
// CHECK: give CXO_TILEIRAS_TIMEOUT more seconds
[[cxo::tile_kernel]] void fill(cxo::tiles::partition<float, 8> out) { out.store(1); }
