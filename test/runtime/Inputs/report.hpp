// Printing for the tests of this folder.
#pragma once

#include <cxo/cxo.hpp>

#include <cstdio>

inline void show(const char *label, cxo::stream &stream, const cxo::buffer<int> &values) {
  const auto copy = values.to_vector(stream);
  std::printf("%s:", label);
  for (const int value : copy)
    std::printf(" %d", value);
  std::printf(".\n");
}

// Prints what `action`, or the work that it queues, throws.
template <class F> void attempt(const char *label, cxo::stream &stream, F action) {
  try {
    action();
    stream.sync();
    std::printf("%s: no error\n", label);
  } catch (const cxo::error &thrown) {
    std::printf("%s: %s\n", label, thrown.what());
  }
}
