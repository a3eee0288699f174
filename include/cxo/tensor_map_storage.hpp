// Tensor maps that a kernel makes for itself, where only it knows the tensors: the experts of a
// mixture, say, or the problems of a grouped product. It needs sm_90a, or the `a` or `f` form of a
// later architecture, and the CPU device lacks it.
//
//   const auto &map = storage[cxo::block::rank()].describe(elements, {rows, columns});
//   cxo::tma::load(tile, map, {row, column}, barrier);
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/slice.hpp>
#include <cxo/tensor_map.hpp>
#include <cxo/tma.hpp>

#include <cstddef>
#include <cstdint>

namespace cxo {

// Room for a `tensor_map<Box>`, which must be in global memory, as the elements of a buffer are.
template <class Box> class alignas(128) tensor_map_storage {
  using element = typename tensor_map<Box>::element_type;
  using extents_type = detail::for_each_dimension<std::size_t, Box::rank>;
  static constexpr unsigned rank = Box::rank;

  static_assert(
      rank <= 5 && sizeof(element) < 16 && Box::extents[rank - 1] * sizeof(element) % 16 == 0,
      "a kernel's own map has at most 5 dimensions, is not interleaved, and has rows of a "
      "multiple of 16 bytes");

public:
  // One thread calls this, once all copies with the map that was here have ended. It faults where
  // the constructor of `tensor_map` throws, and ignores `fetch_bytes`. After a barrier, the block's
  // other threads may use the result too.
  CXO_INLINE const tensor_map<Box> &describe(slice<element> elements, extents_type extents,
                                             const tensor_map_options &options = {}) noexcept {
    using namespace detail;
    require();
    expect(is_aligned(elements.data(), 16) && nvvm::is_global(elements.data()),
           "a tensor must be in global memory, at a multiple of 16 bytes");
    constexpr tensor_element type = tensor_element_of<typename Box::value_type>();
    expect(!options.fill_with_nan || type >= tensor_element::f16,
           "fill_with_nan needs floating-point elements of at least 16 bits");

    for (std::uint64_t &word : words_)
      word = 0;
    set<"global_address.global.b1024.b64 [%0], %1;">(in_global(elements.data()));
    set<join("rank.global.b1024.b32 [%0], ", rank - 1, ";")>();
    // PTX has a second kind of `float` before `double`.
    set<join("elemtype.global.b1024.b32 [%0], ",
             static_cast<unsigned>(type) + (type > tensor_element::f32), ";")>();
    set<"interleave_layout.global.b1024.b32 [%0], 0;">();
    set<join("swizzle_mode.global.b1024.b32 [%0], ",
             Box::pattern == swizzle::bytes_128 ? 3 : static_cast<unsigned>(Box::pattern) / 32,
             ";")>();
    if (options.fill_with_nan)
      set<"fill_mode.global.b1024.b32 [%0], 1;">();
    else
      set<"fill_mode.global.b1024.b32 [%0], 0;">();
    set_dimensions<0>(extents, options, 1, elements.size());
    emit<"fence.proxy.tensormap::generic.release.gpu;">();
    return acquire();
  }

  // The map that another block or an earlier kernel made here. Each block calls this in one thread,
  // after whatever tells it that the map is made, and the others may use it after a barrier.
  CXO_INLINE const tensor_map<Box> &acquire() const noexcept {
    require();
    detail::emit<"fence.proxy.tensormap::generic.acquire.gpu [%0], 128;">(
        static_cast<const void *>(words_));
    return get();
  }

  // For those other threads.
  CXO_INLINE const tensor_map<Box> &get() const noexcept {
    return *reinterpret_cast<const tensor_map<Box> *>(words_);
  }

private:
  CXO_INLINE void require() const noexcept {
    detail::require_tma();
    // Older assemblers count a stride in units of 16 bytes.
    __cxo_require("making a tensor map in a kernel", "90a,100f,101f,110f,120f", 86);
    detail::expect(detail::nvvm::is_global(words_),
                   "a tensor_map_storage must be in global memory");
  }

  template <detail::text Field, class... Value> CXO_INLINE void set(Value... value) noexcept {
    detail::emit<detail::join("tensormap.replace.tile.", Field)>(detail::in_global(words_),
                                                                 value...);
  }

  // PTX counts from the innermost. `dense` is the stride of a tensor with no gaps, and `room` is
  // how many elements are left from the last that the inner dimensions reach.
  template <unsigned Inner>
  CXO_INLINE void set_dimensions(extents_type extents, const tensor_map_options &options,
                                 __uint128_t dense, std::size_t room) noexcept {
    using namespace detail;
    constexpr unsigned outer = rank - 1 - Inner;
    const std::size_t extent = extents.values[outer];
    expect(extent - 1 < UINT32_MAX, "a tensor's extents must be from 1 to 2^32 - 1");
    __uint128_t stride = dense;
    unsigned step = 1;
    if constexpr (Inner > 0) {
      if (options.strides[outer] != 0)
        stride = options.strides[outer];
      const __uint128_t bytes = stride * sizeof(element);
      expect(bytes % 16 == 0 && bytes >> 40 == 0,
             "a tensor's strides must be multiples of 16 bytes, below 2^40");
      set<join("global_stride.global.b1024.b64 [%0], ", Inner - 1, ", %1;")>(
          static_cast<std::uint64_t>(bytes));
      step = options.steps[outer] != 0 ? options.steps[outer] : 1;
    } else {
      expect(options.steps[outer] <= 1, "a tensor's last dimension takes no step");
    }
    expect(step <= 8 && Box::extents[outer] * step <= 256,
           "a step is at most 8, and with it a box spans at most 256 elements of a dimension");
    const __uint128_t reach = (extent - 1) * stride;
    expect(reach < room, "the tensor reaches beyond the elements that it is given");

    constexpr auto operands = join(".global.b1024.b32 [%0], ", Inner, ", %1;");
    set<join("global_dim", operands)>(static_cast<std::uint32_t>(extent));
    set<join("box_dim", operands)>(Box::extents[outer] * step);
    set<join("element_stride", operands)>(step);
    if constexpr (outer > 0)
      set_dimensions<Inner + 1>(extents, options, extent * stride,
                                room - static_cast<std::size_t>(reach));
  }

  std::uint64_t words_[16];
};

} // namespace cxo
