#pragma once

#include <cxo/tile.hpp>

namespace ct = cxo::tiles;

// Each block owns 1024 elements of `c`. The launch counts the blocks, and the last tile is masked.
[[cxo::tile_kernel]] inline void add(cxo::tensor_view<const float, 1> a,
                                     cxo::tensor_view<const float, 1> b,
                                     ct::partition<float, 1024> c) {
  c.store(ct::load_like(a, c) + ct::load_like(b, c));
}
