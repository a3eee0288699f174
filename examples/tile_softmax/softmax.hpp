#pragma once

#include <cxo/launch.hpp>
#include <cxo/tile.hpp>

namespace ct = cxo::tiles;

// A block takes `Rows` whole rows. Past a row's end it sees minus infinity, whose share is zero.
// Each row is read once, so it goes straight to registers and not through TMA.
template <int Rows, int Width>
[[cxo::tile_kernel]] void softmax(cxo::tensor_view<const float, 2> x,
                                  ct::partition<float, Rows, Width> y) {
  cxo::precondition(x.shape() == y.shape() && x.extent(1) <= Width, "a row fits in one tile");
  const auto row = ct::load_like(x, y, {.pad = ct::padding::negative_infinity, .tma = false});
  const auto weights = ct::exp(row - ct::reduce_max<1>(row));
  y.store(weights * (1 / ct::sum<1>(weights)), {.tma = false});
}
