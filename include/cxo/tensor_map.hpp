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
  // For the same dimensions, and the last too if the tensor is interleaved: a box takes one element
  // in so many, from 1 to 8. 0 means 1. For an `im2col_map`, these are a convolution's strides,
  // after a 1 for the images.
  unsigned steps[5] = {};
  // Whether a load gives NaNs, and not zeros, for what lies outside the tensor.
  bool fill_with_nan = false;
  // How much the second-level cache fetches at a time: 0, 64, 128 or 256 bytes.
  unsigned fetch_bytes = 128;
};

// Where in each image an `im2col_map` finds its pixels: in each of the image's dimensions,
// outermost first, from `lower` to the last index plus `upper`. For a convolution, `lower` is
// `-padding`, and `upper` is `padding - (taps - 1) * dilation`. They have 16, 8 or 5 bits for
// images of 1, 2 or 3 dimensions.
struct im2col_window {
  int lower[3] = {}, upper[3] = {};
};

namespace detail {

// Only a reduction and the fill depend on more than the size.
enum class tensor_element : std::uint32_t { u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16 };

template <class T> consteval tensor_element tensor_element_of() {
  using enum tensor_element;
  if constexpr (sizeof(T) == 16 && requires { typename T::value_type; })
    return tensor_element_of<typename T::value_type>();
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
  // Null for a `tensor_map`. With one, the box has two dimensions.
  const im2col_window *window;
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

namespace types {

// What both kinds of map hold.
template <class Box> class alignas(64) encoded_map {
public:
  using box_type = std::remove_const_t<Box>;
  using element_type = std::conditional_t<std::is_const_v<Box>, const typename Box::value_type,
                                          typename Box::value_type>;

  // The driver's `CUtensorMap`.
  CXO_INLINE const void *native_handle() const noexcept { return encoded_; }

protected:
  encoded_map(const stream &s, slice<element_type> elements, unsigned rank,
              const std::size_t *extents, const tensor_map_options &options,
              const im2col_window *window)
      : elements_(elements) {
    static_assert(Box::extents[Box::rank - 1] * sizeof(element_type) % 16 == 0,
                  "a row of a box that is copied must be a multiple of 16 bytes");
    encode_tensor_map(s,
                      {elements.data(), elements.size(), sizeof(element_type),
                       tensor_element_of<typename Box::value_type>(), Box::pattern, rank, extents,
                       Box::extents, &options, window},
                      encoded_);
  }

private:
  std::uint64_t encoded_[16] = {};
  slice<element_type> elements_;
};

} // namespace types
using types::encoded_map;

} // namespace detail

// A tensor of 1 to 5 dimensions that is copied a `Box` at a time. `tensor_map<const Box>` only
// loads.
//
// With elements of 16 bytes, such as `vec<half, 8>`, it is interleaved, as in NC/8HWC8: its
// dimensions are the images, the groups of channels, and 1 to 3 of an image. A box then holds one
// group, and in its last dimension a multiple of the `vec`'s size, or else of 2.
//
// A kernel takes it as a parameter or a capture, and hands it on by reference: the copy engine
// cannot read a copy in a local variable. For the launch's check of overlaps it counts as a slice.
template <class Box> class CXO_ROLE("in_place") tensor_map : public detail::encoded_map<Box> {
public:
  // `extents` has the tensor's size in each dimension, outermost first. Throws unless the tensor
  // lies within `elements`, which belongs to the stream's device and is aligned to 16 bytes.
  tensor_map(const stream &s, slice<typename tensor_map::element_type> elements,
             detail::for_each_dimension<std::size_t, Box::rank> extents,
             const tensor_map_options &options = {})
      : detail::encoded_map<Box>(s, elements, Box::rank, extents.values, options, nullptr) {
    static_assert(Box::rank <= 5, "the copy engine takes at most 5 dimensions");
    static_assert(
        sizeof(typename Box::value_type) < 16 ||
            (Box::rank >= 3 && Box::extents[Box::rank > 1] == 1),
        "an interleaved tensor has at least 3 dimensions, and its box has 1 in the second");
    static_assert(fits_engine(), "a box that is copied has at most 256 elements in each dimension");
  }

private:
  static consteval bool fits_engine() {
    for (const unsigned extent : Box::extents)
      if (extent > 256)
        return false;
    return true;
  }
};

// The same for a convolution that is done as a matrix product. The tensor's `Rank` dimensions are
// the images, those of an image, and the channels. `Box` has a row for each pixel, and a column for
// each channel. Its pixels follow one another through the window, and then through the next
// image's.
template <class Box, unsigned Rank>
class CXO_ROLE("in_place") im2col_map : public detail::encoded_map<Box> {
public:
  im2col_map(const stream &s, slice<typename im2col_map::element_type> elements,
             detail::for_each_dimension<std::size_t, Rank> extents,
             const im2col_window &window = {}, const tensor_map_options &options = {})
      : detail::encoded_map<Box>(s, elements, Rank, extents.values, options, &window) {
    static_assert(sizeof(typename Box::value_type) < 16, "an im2col_map cannot be interleaved");
    static_assert(Rank >= 3 && Rank <= 5, "an im2col_map's tensor has 3 to 5 dimensions");
    static_assert(Box::rank == 2 && Box::extents[0] <= 1024 && Box::extents[Box::rank - 1] <= 256,
                  "an im2col_map's box has at most 1024 pixels by 256 channels");
  }
};

} // namespace cxo
