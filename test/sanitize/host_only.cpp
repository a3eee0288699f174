// The checks change neither what is refused nor what is not.
// RUN: %checked %s -o %t
// RUN: %t
// RUN: not %checked -DFLAG=1 %s -o %t 2>&1 | FileCheck %s
#include <cxo/cxo.hpp>

#include <cstdio>

#ifndef FLAG
#define FLAG 0
#endif

// Only the optimiser sees that the flag read is the one written, and not across a check.
[[cxo::kernel]] void log_if(int *flag, const int *other) {
  *flag = FLAG;
  if (*flag)
    std::fflush(stderr);
  // CHECK: host_only.cpp:[[@LINE-1]]:{{.*}} error: a kernel cannot {{.*}} no access to files
  *flag = *other;
}

int main() {
  cxo::stream stream;
  auto flag = cxo::buffer<int>::zeroed(stream, 1);
  const auto other = cxo::buffer<int>::from_host(stream, {7});
  cxo::launch<log_if>(stream, {.grid = {1}, .block = {1}}, flag, other);
  return flag.to_vector(stream)[0] != 7;
}
