// A struct that is only read is indexed in place. One that is written is copied to the stack.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
struct table {
  int values[64];
};

// CHECK-LABEL: .entry {{.*}}reads
// CHECK-NOT: .local
// CHECK: ret;
[[cxo::kernel]] void reads(table given, int i, int *out) { *out = given.values[i]; }

// CHECK-LABEL: .entry {{.*}}writes
// CHECK: .local {{.*}}[256]
[[cxo::kernel]] void writes(table given, int i, int j, int *out) {
  given.values[j] = 0;
  *out = given.values[i];
}
