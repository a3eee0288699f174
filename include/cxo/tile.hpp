// Tile kernels, in which a block is one thread of control that works on whole tiles, and the
// compiler maps those to threads, shared memory and tensor cores.
//
//   namespace ct = cxo::tiles;
//
//   [[cxo::tile_kernel]] void add(cxo::tensor_view<const float, 1> a,
//                                 cxo::tensor_view<const float, 1> b,
//                                 ct::partition<float, 1024> c) {
//     c.store(ct::load_like(a, c) + ct::load_like(b, c));
//   }
//
//   cxo::launch<add>(stream, a, b, c);
#pragma once

#include <cxo/detail/tile/launch.hpp>
#include <cxo/detail/tile/math.hpp>
#include <cxo/detail/tile/memory.hpp>
#include <cxo/detail/tile/partition.hpp>
#include <cxo/detail/tile/places.hpp>
#include <cxo/detail/tile/print.hpp>
#include <cxo/detail/tile/product.hpp>
#include <cxo/detail/tile/reduce.hpp>
#include <cxo/detail/tile/value.hpp>
#include <cxo/error.hpp>
#include <cxo/tensor.hpp>

namespace cxo {
using tiles::tile;
} // namespace cxo
