// Each kernel of a test has a bug if its first argument is true, and is correct otherwise. The
// program passes true if it is given any argument.
#pragma once

#include <cxo/cxo.hpp>

#include <cstdio>

struct Planted {
  explicit Planted(int argc) : bug(argc > 1) {}

  template <auto Kernel, class... Args> void run(cxo::launch_config config, Args &&...args) {
    cxo::launch<Kernel>(stream, config, bug, args...);
    try {
      stream.sync();
    } catch (const cxo::error &failure) {
      std::printf("stopped: %s\n", failure.kernel());
    }
  }

  template <auto Kernel> void on_zeros(unsigned blocks, unsigned threads) {
    auto data = zeros(64);
    run<Kernel>({.grid = {blocks}, .block = {threads}}, data);
  }

  cxo::buffer<int> zeros(std::size_t size) { return cxo::buffer<int>::zeroed(stream, size); }

  bool bug;
  cxo::stream stream;
};

inline cxo::launch_config shape(unsigned blocks, unsigned threads) {
  return {.grid = {blocks}, .block = {threads}};
}

inline unsigned me() { return cxo::thread::rank(); }
inline unsigned my_block() { return static_cast<unsigned>(cxo::block::rank()); }
