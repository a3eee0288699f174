// Sharing tensors with other libraries through DLPack, with no copy. It needs no DLPack header.
//
// A tensor says nothing about order. Work on one stream, or let the user's stream wait for the
// maker's: see `stream::borrow` and `stream::native_handle`.
#pragma once

#include <cxo/buffer.hpp>
#include <cxo/half.hpp>
#include <cxo/matrix.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace cxo {

namespace detail {

// DLPack's code for a kind of number.
template <class T> consteval unsigned dlpack_code() {
  if constexpr (std::is_same_v<T, bool>)
    return 6;
  else if constexpr (std::is_integral_v<T>)
    return std::is_signed_v<T> ? 0 : 1;
  else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double> ||
                     std::is_same_v<T, half>)
    return 2;
  else if constexpr (std::is_same_v<T, bfloat16>)
    return 4;
  else if constexpr (std::is_same_v<T, float8_e4m3>)
    return 10;
  else if constexpr (std::is_same_v<T, float8_e5m2>)
    return 12;
  else if constexpr (requires(T number) {
                       requires std::is_floating_point_v<decltype(number.imag())>;
                       requires sizeof number == 2 * sizeof number.imag() && sizeof number <= 16;
                     })
    return 5;
  else
    static_assert(sizeof(T) == 0, "DLPack has no type for these elements");
}

struct dlpack_element {
  unsigned code;
  std::size_t size, alignment;
  bool read_only;
};

template <class T>
inline constexpr dlpack_element dlpack_element_of = {dlpack_code<std::remove_const_t<T>>(),
                                                     sizeof(T), alignof(T), std::is_const_v<T>};

struct dlpack_import {
  void *data = nullptr;
  std::size_t rank = 0, size = 0;
  const std::int64_t *shape = nullptr, *strides = nullptr;
  void *owner = nullptr;
};

void *export_dlpack(const allocation &memory, std::size_t count, const dlpack_element &element,
                    const std::int64_t *shape, std::size_t rank, bool versioned);
dlpack_import import_dlpack(device on, void *managed, const dlpack_element &element,
                            bool versioned);
void release_dlpack(void *owner) noexcept;
void check_dlpack_contiguous(const dlpack_import &tensor);
// The elements from the start of one row to the start of the next.
std::size_t check_dlpack_matrix(const dlpack_import &tensor);

} // namespace detail

// A row-major tensor over a buffer of any kind, read-only if the buffer is const. Throws unless the
// shape has as many elements as the buffer. The memory lasts until both the buffer is destroyed and
// the tensor's deleter called. `Managed` may be the older `DLManagedTensor`.
template <class Managed = DLManagedTensorVersioned, class Buffer,
          detail::host_range<const std::int64_t> Shape = std::initializer_list<std::int64_t>>
  requires detail::is_buffer<std::remove_cvref_t<Buffer>>
[[nodiscard]] Managed *to_dlpack(Buffer &&elements, const Shape &shape) {
  using element = std::remove_pointer_t<decltype(elements.data())>;
  constexpr bool versioned = std::is_same_v<Managed, DLManagedTensorVersioned>;
  static_assert(versioned || std::is_same_v<Managed, DLManagedTensor>,
                "a tensor is a DLManagedTensorVersioned or a DLManagedTensor");
  static_assert(versioned || !std::is_const_v<element>, "a DLManagedTensor cannot be read-only");
  return static_cast<Managed *>(detail::export_dlpack(
      *detail::owner_of(elements), elements.size(), detail::dlpack_element_of<element>,
      std::data(shape), std::size(shape), versioned));
}

// The same in the shape of a `cxo::tensor`, or else of one dimension.
template <class Managed = DLManagedTensorVersioned, class Buffer>
  requires detail::is_buffer<std::remove_cvref_t<Buffer>>
[[nodiscard]] Managed *to_dlpack(Buffer &&elements) {
  if constexpr (requires { elements.rank; }) {
    std::int64_t shape[std::remove_cvref_t<Buffer>::rank];
    for (int axis = 0; axis < elements.rank; ++axis)
      shape[axis] = elements.extent(axis);
    return cxo::to_dlpack<Managed>(elements, shape);
  } else {
    return cxo::to_dlpack<Managed>(elements, {static_cast<std::int64_t>(elements.size())});
  }
}

// Another library's tensor of T. Like a buffer it may be destroyed while kernels use it: the
// tensor's deleter runs after the work queued by then, possibly on another thread.
template <class T> class dlpack_tensor {
public:
  dlpack_tensor() = default;

  // These take the tensor over, also if they throw. They throw unless its elements are of type T,
  // aligned, and within the reach of kernels on `on`, and if it is read-only and T is not const.
  dlpack_tensor(device on, DLManagedTensorVersioned *tensor)
      : tensor_(detail::import_dlpack(on, tensor, detail::dlpack_element_of<T>, true)) {}
  dlpack_tensor(device on, DLManagedTensor *tensor)
      : tensor_(detail::import_dlpack(on, tensor, detail::dlpack_element_of<T>, false)) {}

  dlpack_tensor(dlpack_tensor &&other) noexcept : tensor_(other.tensor_) { other.tensor_ = {}; }
  dlpack_tensor &operator=(dlpack_tensor &&other) noexcept {
    dlpack_tensor taken(static_cast<dlpack_tensor &&>(other));
    std::swap(tensor_, taken.tensor_);
    return *this;
  }
  ~dlpack_tensor() { detail::release_dlpack(tensor_.owner); }

  // Both count in elements.
  std::span<const std::int64_t> shape() const noexcept CXO_LIFETIME_BOUND {
    return {tensor_.shape, tensor_.rank};
  }
  std::span<const std::int64_t> strides() const noexcept CXO_LIFETIME_BOUND {
    return {tensor_.strides, tensor_.rank};
  }
  std::size_t size() const noexcept { return tensor_.size; }
  // The first element. Under the name `data`, a tensor would pass for a contiguous range.
  T *data_handle() const noexcept CXO_LIFETIME_BOUND { return static_cast<T *>(tensor_.data); }

  // Throws unless the elements lie in row-major order with no gaps.
  slice<T> elements() const CXO_LIFETIME_BOUND {
    detail::check_dlpack_contiguous(tensor_);
    return slice<T>(data_handle(), size());
  }

  // Throws unless there are two dimensions, each row is contiguous and none overlaps the next.
  matrix_view<T> matrix() const CXO_LIFETIME_BOUND {
    const std::size_t stride = detail::check_dlpack_matrix(tensor_);
    const std::size_t rows = tensor_.shape[0], cols = tensor_.shape[1];
    return matrix_view<T>(slice<T>(data_handle(), rows * stride), rows, stride)
        .submatrix(0, 0, rows, cols);
  }

private:
  detail::dlpack_import tensor_;
};

} // namespace cxo
