// Host flags leave no trace in the PTX.
// RUN: ptx() { %cxx -c %s -o %t.o "$@" && strings -n 1 %t.o | sed -n '/\.entry/,/^}$/p'; }
// RUN: ptx -O2 > %t.plain && FileCheck %s < %t.plain
// RUN: ptx -O2 -g -fPIC -march=haswell -fstack-protector-all | diff %t.plain -
// RUN: ptx -O2 -fsanitize=address --coverage | diff %t.plain -
int mix(int a, int b) { return a * 31 + b; }

// CHECK: mad.lo.s32 {{.*}}, 31,
[[cxo::kernel]] void hash(int *data) { data[0] = mix(data[1], data[2]); }
