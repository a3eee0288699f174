// What the wrappers of CUB and cuBLAS share.
#pragma once

#include "peers.h"

#include <cstdio>
#include <cstdlib>

inline void check(int status, const char *call) {
  if (status != 0) {
    std::fprintf(stderr, "%s failed with status %d\n", call, status);
    std::exit(1);
  }
}

constexpr std::size_t workspace_bytes = std::size_t{64} << 20;

inline void *workspace() {
  static void *memory = nullptr;
  if (!memory)
    check(cudaMalloc(&memory, workspace_bytes), "cudaMalloc");
  return memory;
}
