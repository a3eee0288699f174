// Lines reach the PTX only with --lineinfo, and never as full debug information.
// RUN: %cxx -g --offload-arch=sm_90 -c %s -o %t && strings %t | FileCheck %s --implicit-check-not=".loc "
// RUN: %cxo inspect %s --arch sm_90 --lineinfo | FileCheck %s --check-prefixes=CHECK,LINES

// CHECK: .target sm_90{{$}}
// LINES: .loc 1 [[@LINE+3]] 8
// CHECK: st.global
[[cxo::kernel]] void set(int *out) {
  *out = 1; // The store.
}
// LINES: .file 1 "{{.*}}line-info.cpp"
