// A kernel is emitted though nothing launches it, unless it is a template with no instance.
// RUN: %cxo inspect %s --arch sm_90 > %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: grep -F .entry %t.ptx | count 6

// CHECK-DAG: .entry _Z8externalv(
[[cxo::kernel]] void external() {}
// CHECK-DAG: .entry _ZL8internalv(
[[cxo::kernel]] static void internal() {}
// CHECK-DAG: .entry _Z7inlinedv(
[[cxo::kernel]] inline void inlined() {}

[[cxo::kernel]] void declared_first();
// CHECK-DAG: .entry _Z14declared_firstv(
void declared_first() {}

[[cxo::kernel]] void defined_elsewhere();

// CHECK-DAG: .entry _Z7genericILi2EEvv(
template <int> [[cxo::kernel]] void generic() {}
template void generic<2>();

// CHECK-DAG: .entry _Z5gr$C3$BCnv(
[[cxo::kernel]] void grün() {}
