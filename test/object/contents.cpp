// An object is ordinary ELF, the same in every build, with bitcode that the link drops.
// RUN: %cxx --offload-arch=sm_80,sm_90,cpu -c %s -o %t.o
// RUN: llvm-readelf --sections %t.o | FileCheck %s --check-prefix=OBJECT
// RUN: llvm-nm %t.o | FileCheck %s --check-prefix=SYMBOLS
// RUN: llvm-nm %t.o | not grep link_with_cxo
// RUN: %cxx --offload-arch=sm_80,sm_90,cpu -c %s -o %t.again.o && cmp %t.o %t.again.o
// OBJECT: .cxo.bitcode PROGBITS {{.*}} E
// SYMBOLS-DAG: t _Z3setPi.cpu
// SYMBOLS-DAG: {{[DR]}} _Z3setPi.cxo_descriptor

// RUN: %cxx %t.o -o %t && strings %t | FileCheck %s --check-prefix=PTX
// RUN: llvm-readelf --sections --needed-libs %t \
// RUN:   | FileCheck %s --implicit-check-not=.cxo --implicit-check-not=LLVM --implicit-check-not=cuda
// PTX-DAG: .target sm_80
// PTX-DAG: .target sm_90
// CHECK: libstdc++.so
[[cxo::kernel]] void set(int *out) { *out = 1; }

int main() {}
