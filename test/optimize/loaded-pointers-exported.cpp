// The CUDA code that calls an exported function may keep addresses on its stack or in shared memory.
// RUN: %cxx -O2 --emit=ptx --offload-arch=sm_80 %s -o - | FileCheck %s --implicit-check-not=.global
struct view {
  const int *data;
  int at;
};

// CHECK-LABEL: pick(
// CHECK: ld.b32
extern "C" [[cxo::device_function]] int pick(const view *from) { return from->data[from->at]; }
