// Constants of every kind have the host's value in a kernel.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t
// RUN: %cxx -O0 --device-opt=0 %s -o %t.O0
// RUN: %run %t.O0
#include "../Inputs/kernels.hpp"

int at_run_time(int value) {
  const volatile int hidden = value;
  return hidden;
}

struct node {
  const node *next;
  const char *name;
  int (*step)(int);
};
extern const node ring[3];
const node ring[3] = {{ring + 1, "a", at_run_time},
                      {ring + 2, "bc", [](int x) { return -x; }},
                      {ring, "def", [](int x) { return 2 * x; }}};
int cyclic(unsigned n) {
  const node *at = ring;
  for (unsigned i = 0; i < n; ++i)
    at = at->next;
  return at->step(at->name[0]);
}

inline constexpr int WARP_SZ[] = {3, 1, 4};
int named_like_a_keyword(unsigned n) { return WARP_SZ[n % 3]; }

// The device could not compute these itself.
const int from_host = std::fflush(stdout) + 7;
template <int N> const int instance = std::fflush(stdout) + N;
int before_main(unsigned) { return from_host * instance<3>; }

const std::vector<int> squares = {0, 1, at_run_time(4)};
const std::vector<int> derived[2] = {{squares[2]}, {5}};
const int &extended = at_run_time(9);
int built_on_device(unsigned n) { return squares[n % 3] + derived[n % 2][0] + extended; }

static int never_changed = 11;
int visible_elsewhere = 12;
int not_const(unsigned) { return never_changed * visible_elsewhere; }

struct tag {};
int with_tag(tag) { return at_run_time(6); }
int local_statics(unsigned n) {
  const tag policy;
  constexpr int size = 4;
  static const int fixed[] = {2, 7};
  static const std::vector<int> built(size, with_tag(policy));
  return fixed[n % 2] + built[n % size];
}

int main() {
  return disagreements<cyclic, named_like_a_keyword, before_main, built_on_device, not_const,
                       local_statics>();
}
