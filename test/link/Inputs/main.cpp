// Kernels here and in first.cpp and second.cpp use code and variables from one another's files.
#include "../../Inputs/kernels.hpp"
#include "parts.hpp"

int calls(unsigned n) { return triple(static_cast<int>(n)) + from_c(static_cast<int>(n)); }
int virtual_call(unsigned) { return square().sides(); }
int variables(unsigned n) { return primes[n % 3] + computed + *boxed.value + setting; }
int weak(unsigned) { return replaceable(); }
[[gnu::weak]] int replaceable() { return 1; }

int main() {
  cxo::stream stream;
  launch_first(stream);
  launch_second(stream);
  cxo::launch<declared>(stream, {}, 300);
  std::printf("total: %d\n", total.read(stream));
  setting_address()[0] = 9;
  return disagreements<calls, virtual_call, variables, weak>();
}
