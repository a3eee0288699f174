#pragma once

#include <cxo/device_variable.hpp>
#include <cxo/launch.hpp>

extern "C" int from_c(int x);
int triple(int x);
int replaceable();
int *setting_address();

struct square {
  virtual int sides() const;
};
struct box {
  box();
  const box *self;
  const int *value;
};

extern const int primes[], computed;
extern const box boxed;
extern int setting;
extern cxo::device_global<int> total;

[[cxo::kernel]] void declared(int amount);
void launch_first(cxo::stream &stream);
void launch_second(cxo::stream &stream);
