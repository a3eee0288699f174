// What host flags tend to disturb: arithmetic, arrays, indirect calls and variables.
#include "../../Inputs/kernels.hpp"

struct shape {
  virtual int sides() const { return 3; }
};
struct square : shape {
  int sides() const override { return 4; }
};

int setting = 3;
static const int computed = std::fflush(stdout) + 5;

int work(unsigned n) {
  static const int table[] = {1, 2, 3, 4};
  const shape any;
  const square special;
  int local[9] = {};
  local[n % 9] = (n & 1 ? &any : &special)->sides() << n % 5;
  const int *owned = new int(table[n % 4]);
  const int sum = local[n / 7 % 9] * setting + computed + *owned + static_cast<int>(n * 1.5F);
  delete owned;
  return sum;
}

int main() { return disagreements<work>(); }
