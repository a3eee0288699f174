// What the tile headers ask of the compiler, which reads this file too.
//
// On a GPU a tile is a handle: a number that stands for a Tile IR value. A scalar is a tile of rank
// 0, so any operand may be an ordinary integer or pointer, and the handle of a 64-bit integer tile
// of rank 0 is that integer. These numbers are stored in objects' bitcode: only add to them.
#pragma once

#include <cstdint>

namespace cxo::detail::tiling {

using handle = std::uint64_t;

inline constexpr int max_rank = 6;
inline constexpr int max_elements = 1 << 20;
// What addresses, strides and rows are multiples of, in bytes, in an aligned tensor.
inline constexpr int alignment = 16;

// clang-format off
enum class kind : std::uint8_t {
  boolean, i8, u8, i16, u16, i32, u32, i64, u64,
  f16, bf16, f32, f64, tf32, e4m3, e5m2, e8m0, e2m1,
  token,
};

// Operands have the result's type, and `detail` is the `kind` of the first, unless a comment
// says otherwise.
enum class op : std::uint32_t {
  splat, // an integer of 32 or 64 bits, or a double
  iota, broadcast, reshape,
  permute, // `detail` has four bits for each axis
  concat,  // `detail` is the axis
  extract, // the tile, and an index for each axis
  convert, bit_cast, unpack, select,
  add, subtract, multiply, divide, remainder, negate, abs, min, max, fma,
  bit_and, bit_or, bit_xor, shift_left, shift_right,
  equal, not_equal, less, less_equal, greater, greater_equal,
  exp, exp2, log, log2, sqrt, rsqrt, sin, cos, tan, sinh, cosh, tanh, pow, atan2, floor, ceil,
  fast_divide, fast_exp, fast_exp2, fast_rsqrt, fast_tanh,
  // The tile, the identity as for `splat`, and a function of two elements. `detail` is the axis.
  reduce, scan, reverse_scan,
  mma,        // `detail` has the elements of both factors, a byte each
  mma_scaled, // both factors, the sum, and both scales
  // Only the compiler makes these.
  make_token, token_of, join_tokens,

  // Those of `__cxo_tile_access`, whose first operand is a token, or 0. `detail` is `access_detail`.
  load,    // the address, then the extents, the strides and the indices
  store,   // the same, and the tile
  gather,  // the address, offsets in elements, a mask, and the padding
  scatter, // the address, offsets in elements, a mask, and the values
  update,  // as `scatter`
  compare_exchange, // as `scatter`, and the expected values
  // A `kind`, or -1 for a string, for each of the values that follow. With a `detail` of 1, a format
  // for `printf` and its arguments.
  print,
};

enum class update : std::uint8_t { add, min, max, bit_and, bit_or, bit_xor, exchange };
enum class semantics : std::uint8_t { weak, relaxed, acquire, release, acq_rel };
enum class reach : std::uint8_t { block, device, system };
enum class fill : std::uint8_t { zero, negative_zero, nan, infinity, negative_infinity };
// clang-format on

struct access_detail {
  fill padding = fill::zero;
  std::uint8_t latency = 0;
  bool no_tma = false;
  semantics ordering = semantics::weak;
  reach scope = reach::device;
  update change = update::add;
  std::uint8_t unused[2] = {};
};

// An element and a shape. From the lowest bit: 8 for the element, 8 for the rank, and 8 for the
// logarithm of each extent.
constexpr std::uint64_t type_code(kind element, int rank = 0, const int *extents = nullptr) {
  std::uint64_t code = static_cast<std::uint64_t>(element) | static_cast<std::uint64_t>(rank) << 8;
  for (int axis = 0; axis < rank; ++axis)
    code |= static_cast<std::uint64_t>(__builtin_ctz(static_cast<unsigned>(extents[axis])))
            << (16 + 8 * axis);
  return code;
}

} // namespace cxo::detail::tiling

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

[[gnu::const]] cxo::detail::tiling::handle __cxo_tile(cxo::detail::tiling::op operation,
                                                      std::uint64_t type, std::uint64_t detail,
                                                      ...) noexcept;

// `type` is that of the tile that is read or written.
cxo::detail::tiling::handle __cxo_tile_access(cxo::detail::tiling::op operation, std::uint64_t type,
                                              std::uint64_t detail, ...) noexcept;

// `index` if it is from 0 to below `count`. Otherwise it is 0, and the block faults when it ends.
[[gnu::const]] int __cxo_tile_index(int index, int count) noexcept;

// Stands for the elements of a tile on a GPU, so that the compiler sees any attempt to read them.
[[gnu::const]] const void *__cxo_tile_storage() noexcept;
}
// NOLINTEND(bugprone-reserved-identifier)
