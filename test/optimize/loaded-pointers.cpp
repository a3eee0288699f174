// A loaded pointer is taken to be global only if the launch can have stored no other.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t
#include <cxo/cxo.hpp>

struct node {
  const node *next;
  int value;
};

[[gnu::always_inline]] inline int sum_after(const node &head) {
  int sum = 0;
  for (const node *at = head.next; at; at = at->next)
    sum += at->value;
  return sum;
}

[[gnu::noinline]] void link(node &from, const node &to) { from.next = &to; }

// CHECK-LABEL: .entry {{.*}}all_global
// CHECK-NOT: ld.b32
// CHECK: ret;
[[cxo::kernel]] void all_global(node *list, int *out) {
  static cxo::shared_array<int, 2> sums;
  list[0].next = &list[1];
  list[1] = {&list[2], 3};
  list[2] = {nullptr, 4};
  cxo::block::sync();
  sums[cxo::thread::id().x] = sum_after(list[0]);
  cxo::block::sync();
  *out = sums[0];
}

// CHECK-LABEL: .entry {{.*}}through_shared
// CHECK: ld.b32
[[cxo::kernel]] void through_shared(node *list, int *out) {
  static cxo::shared_array<node, 1> last;
  last[0] = {nullptr, 4};
  list[1].next = &last[0];
  cxo::block::sync();
  *out = sum_after(list[0]);
}

// CHECK-LABEL: .entry {{.*}}through_stack
// CHECK: ld.b32
[[cxo::kernel]] void through_stack(node *list, int *out) {
  const node last = {nullptr, 4};
  link(list[1], last);
  *out = sum_after(list[0]);
}

int main() {
  cxo::stream stream;
  auto list = cxo::buffer<node>::zeroed(stream, 3);
  const auto holds = [&]<auto Kernel> {
    auto out = cxo::buffer<int>::zeroed(stream, 1);
    cxo::launch<Kernel>(stream, {}, list, out);
    return out.to_vector(stream)[0] == 7;
  };
  return !(holds.operator()<all_global>() && holds.operator()<through_shared>() &&
           holds.operator()<through_stack>());
}
