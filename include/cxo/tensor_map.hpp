// Descriptions of tensors in global memory, made on the host, for the copies of <cxo/tma.hpp>.
#pragma once

#include <cxo/buffer.hpp>
#include <cxo/detail/primitives.hpp>
#include <cxo/half.hpp>
#include <cxo/slice.hpp>
#include <cxo/stream.hpp>
#include <cxo/swizzle.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cxo {

struct tensor_map_options {
  // The distance in elements between neighbours in each dimension but the last, outermost first.
  // Each is a multiple of 16 bytes. Where one is 0, it is that of a tensor with no gaps.
  std::size_t strides[4] = {};
  // Whether a load gives NaNs, and not zeros, for what lies outside the tensor.
  bool fill_with_nan = false;
  // How much the second-level cache fetches at a time: 0, 64, 128 or 256 bytes.
  unsigned fetch_bytes = 128;
};

namespace detail {

// Only a reduction and the fill depend on more than the size.
enum class tensor_element : std::uint32_t { u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16 };

template <class T> consteval tensor_element tensor_element_of() {
  using enum tensor_element;
  static_assert(sizeof(T) <= 8, "the copy engine takes elements of at most 8 bytes");
  if (sizeof(T) == 1)
    return u8;
  if (sizeof(T) == 2)
    return std::is_same_v<T, half> ? f16 : std::is_same_v<T, bfloat16> ? bf16 : u16;
  if (std::is_floating_point_v<T> || std::is_same_v<T, tfloat32>)
    return sizeof(T) == 4 ? f32 : f64;
  if (std::is_signed_v<T>)
    return sizeof(T) == 4 ? s32 : s64;
  return sizeof(T) == 4 ? u32 : u64;
}

struct tensor_description {
  const void *data;
  std::size_t size, element_bytes;
  tensor_element element;
  swizzle pattern;
  unsigned rank;
  const std::size_t *extents;
  const unsigned *box_extents;
  const tensor_map_options *options;
};

// Checks the description, and on a GPU fills the 128 bytes at `encoded`.
void encode_tensor_map(const stream &s, const tensor_description &tensor, void *encoded);

// One number for each dimension, outermost first.
template <class Number, unsigned Rank> struct for_each_dimension {
  template <class... Numbers>
    requires(sizeof...(Numbers) == Rank && (std::is_convertible_v<Numbers, Number> && ...))
  CXO_INLINE constexpr for_each_dimension(Numbers... numbers) noexcept
      : values{static_cast<Number>(numbers)...} {}

  Number values[Rank];
};

} // namespace detail

// A tensor of 1 to 5 dimensions that is copied a `Box` at a time. `tensor_map<const Box>` only
// loads.
//
// A kernel takes it as a parameter or a capture, and hands it on by reference: the copy engine
// cannot read a copy in a local variable. For the launch's check of overlaps it counts as a slice.
template <class Box> class CXO_ROLE("in_place") alignas(64) tensor_map {
public:
  using box_type = std::remove_const_t<Box>;
  using element_type = std::conditional_t<std::is_const_v<Box>, const typename Box::value_type,
                                          typename Box::value_type>;

  // `extents` has the tensor's size in each dimension, outermost first. Throws unless the tensor
  // lies within `elements`, which belongs to the stream's device and is aligned to 16 bytes.
  tensor_map(const stream &s, slice<element_type> elements,
             detail::for_each_dimension<std::size_t, Box::rank> extents,
             const tensor_map_options &options = {})
      : elements_(elements) {
    static_assert(Box::rank <= 5, "the copy engine takes at most 5 dimensions");
    static_assert(Box::extents[Box::rank - 1] * sizeof(element_type) % 16 == 0,
                  "a row of a box that is copied must be a multiple of 16 bytes");
    static_assert(fits_engine(), "a box that is copied has at most 256 elements in each dimension");
    detail::encode_tensor_map(s,
                              {elements.data(), elements.size(), sizeof(element_type),
                               detail::tensor_element_of<typename Box::value_type>(), Box::pattern,
                               Box::rank, extents.values, Box::extents, &options},
                              encoded_);
  }

  // The driver's `CUtensorMap`.
  CXO_INLINE const void *native_handle() const noexcept { return encoded_; }

private:
  static consteval bool fits_engine() {
    for (const unsigned extent : Box::extents)
      if (extent > 256)
        return false;
    return true;
  }

  std::uint64_t encoded_[16] = {};
  slice<element_type> elements_;
};

} // namespace cxo
