// An error about one of CUDA's names is followed by cxo's equivalent, once.
// RUN: not %cxx -c %s -o %t -fno-caret-diagnostics 2>&1 | FileCheck %s --implicit-check-not=CUDA

// CHECK: error: unknown type name '__global__'
// CHECK-NEXT: note: '__global__' is CUDA's; in cxo, mark a kernel
__global__ void empty() {}

float sqrtf(float);

[[cxo::kernel]] void ported(float *out) {
  // CHECK: error: use of undeclared identifier 'threadIdx'
  // CHECK-NEXT: note: 'threadIdx' is CUDA's; in cxo, use cxo::thread::id()
  out[0] = threadIdx.x;
  // CHECK: error: use of undeclared identifier 'threadIdx'
  out[1] = threadIdx.y;
  // CHECK: error: use of undeclared identifier 'rsqrtf'; did you mean 'sqrtf'?
  // CHECK-NEXT: note: 'rsqrtf' is CUDA's; in cxo, write 1 / std::sqrt(x)
  out[2] = rsqrtf(2);
  // CHECK: error: use of undeclared identifier 'my_blockDim'
  out[3] = my_blockDim;
  // CHECK: error: use of undeclared identifier 'atomicAdd'
  // CHECK-NEXT: note: 'atomicAdd' is CUDA's; in cxo, use a cxo::atomic_ref
  atomicAdd(out, 1);
}

// As <cuda_runtime.h> has it for a host compiler.
#define __location__(space)
#define __shared__ __location__(shared)

[[cxo::kernel]] void staged(int *out) {
  // CHECK: :[[@LINE+2]]:3: error: '__shared__' means nothing outside a .cu file
  // CHECK-NEXT: note: use a static cxo::shared_array
  __shared__ int tile[32];
  *out = tile[0];
}
