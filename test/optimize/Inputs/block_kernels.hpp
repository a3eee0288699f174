// What the kernels of random_blocks.py share, and a comparison of two devices' results.
#pragma once

#include "block_data.hpp"

#include <cxo/atomic.hpp>
#include <cxo/cxo.hpp>

#include <atomic>
#include <cstdio>
#include <string>

using words = cxo::buffer<unsigned>;

#define KERNEL(name)                                                                               \
  [[cxo::kernel]] void name(cxo::slice<const unsigned> in, cxo::slice<const unsigned> at,          \
                            cxo::slice<unsigned> out, cxo::slice<unsigned> sums, unsigned n)

#define PROLOGUE                                                                                   \
  static cxo::shared_array<unsigned, 64> left, right;                                              \
  const unsigned bx = cxo::block::id().x, by = cxo::block::id().y;                                 \
  const unsigned tx = cxo::thread::id().x, ty = cxo::thread::id().y, me = ty * 32 + tx;            \
  const unsigned g = (by * cxo::grid::dim().x + bx) * 64 + me;                                     \
  const unsigned total = cxo::grid::dim().x * cxo::grid::dim().y * 64;                             \
  const auto sync = [] { cxo::block::sync(); };                                                    \
  unsigned a = 1, b = tx, c = bx, mine[3] = {};

inline void add(unsigned &sum, unsigned value) {
  cxo::atomic_ref(sum).fetch_add(value, std::memory_order_relaxed);
}

// The outputs, or the fault's message.
template <auto Kernel> std::string launcher(cxo::stream &s, const block_case &with) {
  words out = words::zeroed(s, with.threads() * 4), sums = words::zeroed(s, 16);
  const words in = words::from_host(s, with.in()), at = words::from_host(s, with.at());
  cxo::launch<Kernel>(s, {{with.blocks_x, with.blocks_y}, {32, 2}}, in, at, out, sums, with.n);
  try {
    std::string bytes;
    for (const std::vector<unsigned> &each : {out.to_vector(s), sums.to_vector(s)})
      bytes.append(reinterpret_cast<const char *>(each.data()), 4 * each.size());
    return bytes;
  } catch (const cxo::error &fault) {
    const std::string message = fault.what();
    return message.substr(message.find(" in block"));
  }
}

inline int
compare_devices(std::initializer_list<std::string (*)(cxo::stream &, const block_case &)> kernels) {
  cxo::stream tested, reference(cxo::device::cpu());
  int status = 0, index = 0;
  for (const auto run : kernels) {
    for (const block_case &with : block_cases)
      if (run(tested, with) != run(reference, with)) {
        std::printf("random%d_ differs on %u by %u blocks\n", index, with.blocks_x, with.blocks_y);
        status = 1;
      }
    ++index;
  }
  return status;
}
