// Only what kernels reach is copied, through calls, tables and aliases.
// RUN: %cxo pipeline %s --arch cpu --stage extract > %t
// RUN: FileCheck %s < %t
// RUN: not grep host_only %t
extern "C" int aliased(int x) { return x; }
[[gnu::alias("aliased")]] int second_name(int);
int in_table(int x) { return second_name(x); }
int (*const table[])(int) = {in_table, nullptr};
int host_only() { return table[0](1); }

// CHECK: {{^}}calls{{$}}
// CHECK-DAG: {{^}}  table{{$}}
// CHECK-DAG: {{^}}  in_table{{$}}
// CHECK-DAG: {{^}}  aliased{{$}}
[[cxo::kernel]] void calls(int *out) { *out = table[*out](1); }

// CHECK: {{^}}idle{{$}}
// CHECK-NEXT: -- IR
[[cxo::kernel]] void idle() {}
