// An attribute's first argument is looked up, though it is a bare name.
// RUN: not %cxx -c %s -o %t 2>&1 | FileCheck %s

// CHECK: fail_attribute_names.cpp:[[@LINE+1]]:{{.*}} error: use of undeclared identifier 'unknown'
[[cxo::kernel, cxo::launch_bounds(unknown)]] void misspelt() {}
