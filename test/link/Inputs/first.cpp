#include "parts.hpp"

#include <cstdio>

static int factor() { return 3; }
int triple(int x) { return factor() * x; }
int replaceable() { return 2; }

const int primes[] = {2, 3, 5};
const int computed = std::fflush(stdout) + 7;
cxo::device_global<int> total = 4000;

[[cxo::kernel]] static void same_name() { total.get() += 1; }
void launch_first(cxo::stream &stream) { cxo::launch<same_name>(stream, {}); }
