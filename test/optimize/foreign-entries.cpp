// An extern "C" kernel keeps its name and its parameters for others to launch.
// RUN: %cxo inspect %s --arch sm_90 2>%t.said >%t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: FileCheck %s --check-prefix=SAID --implicit-check-not=warning: < %t.said
// RUN: %cxx -c %s -o %t.o -Wno-cxo-foreign-launch 2>&1 | count 0
extern int setting;

// CHECK-LABEL: .entry plain$cxo(
// CHECK: .param .u64 plain$cxo_param_2
// CHECK-LABEL: .entry plain(
// CHECK-NEXT: plain_param_0{{$}}
// CHECK-NEXT: )
// CHECK: st.global
extern "C" [[cxo::kernel]] void plain(int *out) { *out = 1; }

// CHECK-LABEL: .entry configured(
// CHECK-NOT: st.global
// CHECK: trap;
// SAID: warning: kernel 'configured' uses 'setting', so it traps unless cxo::launch starts it
extern "C" [[cxo::kernel]] void configured(int *out) { *out = setting; }
