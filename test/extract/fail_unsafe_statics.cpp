// RUN: not %cxx -fno-threadsafe-statics -c %s -o %t 2>&1 | FileCheck %s
int compute() { return 1; }

// CHECK: error: a kernel cannot use 'once', whose initialisation is not safe among threads
// CHECK: note: build without -fno-threadsafe-statics
[[cxo::kernel]] void uses(int *out) {
  static const int once = compute();
  *out = once;
}
