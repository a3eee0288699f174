// Each mistake is an error or a warning, at the line that makes it.
// RUN: clang++ -std=c++20 -I%src/include -fsyntax-only -ferror-limit=0 -Wno-attributes \
// RUN:   -Xclang -verify -Xclang -verify-ignore-unexpected=note %s
#include <cxo/async.hpp>

[[cxo::kernel]] void twice(cxo::slice<const int> in, cxo::disjoint_slice<int> out);
cxo::task<int> coroutine();

void mistakes(const cxo::buffer<int> &in, cxo::buffer<int> &out, cxo::operation<int> number) {
  // expected-warning@+1 {{an operation does nothing until it is run}}
  cxo::launch<twice>({}, in, out);
  // expected-warning@+1 {{a task does nothing until it is run}}
  coroutine();
  // expected-error@+1 {{the number of arguments}}
  cxo::launch<twice>({}, in).sync();
  // expected-error@+1 {{a const buffer is passed where the kernel may write}}
  cxo::launch<twice>({}, in, in).sync();
  // expected-error@+1 {{a kernel must return void}}
  cxo::launch({}, [] { return 1; }).sync();
  // expected-error@+1 1+ {{parameters do not match the operation's values}}
  number.then([](const char *) {}).sync();
  // expected-error@+1 1+ {{parameters do not match the operation's values}}
  number.let_value([] { return cxo::just(); }).sync();
  // expected-error@+1 1+ {{use then() to compute on the host}}
  number.let_value([](int x) { return x; }).sync();
  // expected-error@+1 1+ {{would never run; use let_value()}}
  number.then([](int) { return cxo::just(); }).sync();
  // expected-error@+1 {{call to deleted constructor}}
  cxo::when_all(number, cxo::just()).sync();
  // expected-error@+1 {{the copy would go to a temporary}}
  cxo::copy(in, std::vector<int>(1)).sync();
}
