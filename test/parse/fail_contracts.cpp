// RUN: not %cxx -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %cxx -c %s -o %t.o -DMISPLACED 2>&1 | FileCheck %s --check-prefix=MISPLACED

// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} product is at most 1024, and a depth of at most 64
[[cxo::kernel, cxo::block_dims(64, 32)]] void large() {}
// CHECK: :[[@LINE+1]]:{{.*}} error: {{..}}cxo::block_dims{{..}} takes positive sizes
[[cxo::kernel, cxo::block_dims(0)]] void none() {}
// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} a depth of at most 64
[[cxo::kernel, cxo::block_dims(1, 1, 65)]] void deep() {}
// CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} product is at most 128
[[cxo::kernel, cxo::launch_bounds(128), cxo::block_dims(256)]] void beyond_bounds() {}

#ifdef MISPLACED
// MISPLACED: error: {{..}}cxo::may_alias{{..}} applies only to kernels and their parameters
[[cxo::may_alias]] int variable;
#endif
