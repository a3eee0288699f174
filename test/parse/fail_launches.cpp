// Templates and lambdas are checked for each instance, and blamed at the user's line.
// RUN: %cxx -c %s -o %t -Xclang -verify -Xclang -verify-ignore-unexpected=note
#include <cxo/cxo.hpp>

void unmarked() {}

struct view {
  int *data;
};
// expected-error@+1 {{'given.data', of type 'int *', carries a pointer into kernel 'takes<view>'}}
template <class T> [[cxo::kernel]] void takes(T given) {}

struct model {
  int weight;
  void apply(cxo::stream &s) {
    // expected-error@+1 {{'this', of type 'model *', carries a pointer}}
    cxo::launch(s, {}, [this](int *out) { *out = weight; }, nullptr);
    cxo::launch(s, {}, [*this](int *out) { *out = weight; }, nullptr);
  }
};

void launches(cxo::stream &s, int number, int *address) {
  cxo::launch<unmarked>(s, {}); // expected-error {{'unmarked' is launched, but it is not a kernel}}
  cxo::launch<takes<int>>(s, {}, 1);
  cxo::launch<takes<view>>(s, {}, view{});
  // expected-error@+1 {{'number' is captured or held by reference}}
  cxo::launch(s, {}, [&number] { ++number; });
  // expected-error@+1 {{'address', of type 'int *', carries a pointer}}
  cxo::launch(s, {}, [address] { ++*address; });
  cxo::launch(s, {}, cxo::trusted([address] { ++*address; }));
  model().apply(s);
}

// expected-error@*:* {{a launch must name a function marked}}
const void *computed(const void *kernel) { return __cxo_descriptor(kernel); }
