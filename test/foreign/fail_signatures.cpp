// RUN: not %cxx -fsyntax-only %s 2>&1 | FileCheck %s --implicit-check-not=error:
struct pair {
  float a, b;
};
enum class colour : char { red };

extern "C" [[cxo::device_function]] bool fine(colour, pair &, const pair *, double, long);

// CHECK: [[#@LINE+1]]:{{.*}}error: {{.*}}is for extern "C" functions
[[cxo::device_function]] int mangled(int);
// CHECK: [[#@LINE+1]]:{{.*}}error: {{.*}}with fixed parameters
extern "C" [[cxo::device_function]] int variadic(int, ...);
// CHECK: [[#@LINE+1]]:{{.*}}error: 'pair' cannot pass between cxo and CUDA
extern "C" [[cxo::device_function]] void by_value(pair);
// CHECK: [[#@LINE+1]]:{{.*}}error: 'long double' cannot pass
extern "C" [[cxo::device_function]] long double wide();
// CHECK: [[#@LINE+1]]:{{.*}}error: 'void (*)()' cannot pass
extern "C" [[cxo::device_function]] void callback(void (*)());
