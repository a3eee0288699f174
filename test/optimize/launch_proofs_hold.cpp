// The host's test passes for common kernels, with slices that just fit, and fails if one is short.
// RUN: %cxx -I%src --offload-arch=sm_90 %s -o %t
// RUN: %t | FileCheck %s
#include "runtime/Abi.h"

#include <cxo/cxo.hpp>

#include <cstdio>

using input = cxo::slice<const int>;
using output = cxo::slice<int>;

template <class Index> Index row() {
  return Index(cxo::block::id().y) * Index(cxo::block::dim().y) + Index(cxo::thread::id().y);
}
template <class Index> Index column() {
  return Index(cxo::block::id().x) * Index(cxo::block::dim().x) + Index(cxo::thread::id().x);
}

template <class Index> [[cxo::kernel]] void stencil(input a, output c, Index n) {
  const Index r = row<Index>(), x = column<Index>();
  if (r >= 1 && r < n - 1 && x >= 1 && x < n - 1)
    c[r * n + x] = a[(r - 1) * n + x - 1] + a[(r + 1) * n + x + 1];
}

[[cxo::kernel]] void convolve(input a, output c, int n) {
  const int r = row<int>(), col = column<int>();
  if (r >= n || col >= n)
    return;
  int sum = 0;
  for (int dy = -2; dy <= 2; ++dy)
    for (int dx = -2; dx <= 2; ++dx)
      if (const int y = r + dy, x = col + dx; y >= 0 && y < n && x >= 0 && x < n)
        sum += a[y * n + x];
  c[r * n + col] = sum;
}

[[cxo::kernel]] void tiles(input a, output c, int n) {
  const int r = row<int>(), x = cxo::thread::id().x;
  for (int first = 0; first < n; first += 16) {
    if (r < n && first + x < n)
      c[r * n + first + x] = a[r * n + first + x];
    cxo::block::sync();
  }
}

template <auto Kernel, class Index> void show(const char *name, Index n) {
  const auto *descriptor = __cxo_descriptor(reinterpret_cast<const void *>(Kernel));
  const cxo::abi::Proof proof = descriptor->Image->Kernels[descriptor->Index].GpuProofs[0];
  cxo::abi::CpuBlock shape = {};
  shape.BlockDim = {16, 16, 1};
  shape.GridDim = {4, 4, 1};
  output c(nullptr, n * n);
  std::printf("%s:", name);
  for (input a : {input(nullptr, n * n), input(nullptr, n * n - 1)}) {
    void *args[] = {&a, &c, &n};
    std::printf(" %s", proof(&shape, args) == ~0U ? "proved" : "unproved");
  }
  std::printf("\n");
}

int main() {
  // CHECK: int: proved unproved
  show<stencil<int>>("int", 50);
  // CHECK: size_t: proved unproved
  show<stencil<std::size_t>>("size_t", std::size_t{50});
  // CHECK: convolve: proved unproved
  show<convolve>("convolve", 50);
  // CHECK: tiles: proved unproved
  show<tiles>("tiles", 50);
}
