// Closures and types that do not fit are refused in plain words, and stock compilers read the headers.
// RUN: not clang++ -std=c++20 -I%src/include -fsyntax-only -DMISTAKES %s 2>&1 | FileCheck %s
// RUN: g++ -std=c++20 -Wall -Wextra -Werror -I%src/include -fsyntax-only %s
#include <cxo/algorithm.hpp>
#include <cxo/tuning.hpp>

#include <array>

void calls(cxo::stream &s, const cxo::buffer<float> &in, cxo::buffer<float> &out) {
  cxo::transform(s, in, out, [](float x) { return x; });
  cxo::inclusive_scan(s, in, out);
  cxo::reduce_into(s, in, out, 0);
#ifdef MISTAKES
  // CHECK-DAG: the closure must take an element of each input
  cxo::transform(s, in, out, [](float x, float y) { return x + y; });
  // CHECK-DAG: each element would be cut to an integer
  static_cast<void>(cxo::reduce(s, in, 0));
  // CHECK-DAG: the operation must take two values
  cxo::inclusive_scan(s, in, out, [](float x) { return x; });
  // CHECK-DAG: no matching function for call to 'inclusive_scan'
  cxo::inclusive_scan(s, out, in);
  // CHECK-DAG: makes values of up to 4096 bytes
  cxo::buffer<std::array<char, 5000>> huge;
  cxo::inclusive_scan(s, huge, huge, [](auto a, auto) { return a; });
#endif
}
