// A constant that closes a cycle is declared before it is named.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s --implicit-check-not=forward
struct node {
  const node *next;
  int value;
};
extern const node even;
const node odd = {&even, 1};
const node even = {&odd, 2};

// CHECK: .extern .global {{.*}} [[NAME:cxo_cyclic_1]][2];
// CHECK: = {generic([[NAME]]),
// CHECK: .visible .global {{.*}} [[NAME]][2] =
[[cxo::kernel]] void walk(int *out) {
  const node *at = &even;
  for (int i = 0; i < *out; ++i)
    at = at->next;
  *out = at->value;
}
