#pragma once

#include <cxo/error.hpp>
#include <cxo/tile.hpp>

#include <cstdio>

namespace ct = cxo::tiles;

inline int failures = 0;

inline void expect(bool holds, const char *what, int line = __builtin_LINE()) {
  if (!holds && ++failures < 40)
    std::printf("line %d: %s is wrong\n", line, what);
}

// Prints the error that `work` throws, or that the stream has after it.
template <class F> void show_error(cxo::stream &s, F work) {
  try {
    work();
    s.sync();
    std::puts("no error");
  } catch (const cxo::error &e) {
    std::puts(e.what());
  }
}
