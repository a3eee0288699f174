// Kernels that other compilers have built: PTX, cubins and fatbins. They need a GPU, and a driver
// for CUDA 12.4 or later.
//
// Such a kernel is as unchecked as it was written, and is not skipped behind a fault.
#pragma once

#include <cxo/buffer.hpp>
#include <cxo/detail/bytewise.hpp>
#include <cxo/launch.hpp>
#include <cxo/slice.hpp>

#include <cstddef>
#include <type_traits>

namespace cxo {

namespace detail {

struct foreign_module;
struct foreign_function;

enum class argument_class { other, integer, floating, pointer };

struct foreign_argument {
  const void *value;
  std::size_t size;
  argument_class kind;
  // The allocation of the buffer that it was made from, or null.
  const allocation *owner;
};

template <class T> constexpr argument_class class_of() noexcept {
  if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>)
    return argument_class::pointer;
  else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
    return argument_class::integer;
  else
    return std::is_floating_point_v<T> ? argument_class::floating : argument_class::other;
}

template <class T> const void *as_foreign(const slice<T> &elements) noexcept {
  return elements.data();
}
template <class T> decltype(auto) as_foreign(const T &value) noexcept {
  if constexpr (is_buffer<T>) {
    return static_cast<const void *>(value.data());
  } else {
    static_assert(
        detail::passed_as_bytes<T> && !std::is_array_v<T>,
        "a kernel's arguments must be trivially copyable; put a container's or an array's "
        "elements in a cxo::buffer and pass that");
    return value;
  }
}

template <std::size_t Count> struct foreign_arguments {
  foreign_argument each[Count + 1];
};

// The result points to the values, so it must be used within the same full expression.
template <class... Values>
foreign_arguments<sizeof...(Values)>
describe_foreign([[maybe_unused]] const allocation *const *owners, const Values &...values) {
  return {{{__builtin_addressof(values), sizeof(Values), class_of<Values>(), *owners++}..., {}}};
}

// Shares a module, which is unloaded after the last has gone and the work queued by then is done.
class module_handle {
public:
  explicit module_handle(foreign_module *taken) noexcept : module_(taken) {}
  module_handle(const module_handle &other) noexcept;
  module_handle &operator=(const module_handle &other) noexcept;
  ~module_handle();

  foreign_module &get() const noexcept { return *module_; }

private:
  foreign_module *module_;
};

} // namespace detail

// A kernel of a `cuda_module`, which it keeps loaded. Cheap to copy, and safe to use from any
// thread.
class cuda_kernel {
public:
  // Queues the kernel. A buffer or a slice is passed as a pointer to its first element, and all
  // else as it is: nothing converts. Throws, with nothing queued, unless the arguments agree with
  // the parameters in number and size, and in being integers, pointers or floating-point numbers as
  // far as the module says so.
  template <class... Args>
  void launch(stream &s, const launch_config &config, const Args &...args) const {
    const detail::allocation *const owners[] = {detail::owner_of(args)..., nullptr};
    void *addresses[sizeof...(Args) + 1] = {};
    queue(s, config, detail::describe_foreign(owners, detail::as_foreign(args)...).each, addresses,
          sizeof...(Args));
  }

  // The lazy form, which <cxo/async.hpp> defines.
  template <class... Args>
  operation<void> launch(const launch_config &config, const Args &...args) const;

private:
  friend class cuda_module;
  class launch_step;

  cuda_kernel(const detail::module_handle &owner, detail::foreign_function &function) noexcept
      : module_(owner), function_(&function) {}

  operation<void> defer(const launch_config &config, const detail::foreign_argument *arguments,
                        std::size_t count) const;
  void queue(stream &s, const launch_config &config, const detail::foreign_argument *arguments,
             void **addresses, std::size_t count) const;

  detail::module_handle module_;
  detail::foreign_function *function_;
};

// Code that is loaded on one GPU. Cheap to copy, and safe to use from any thread.
class cuda_module {
public:
  // These two tell the format from the contents, and throw with the driver's log if it is refused.
  [[nodiscard]] static cuda_module from_file(device on, const char *path);
  [[nodiscard]] static cuda_module from_memory(device on, const void *image, std::size_t bytes);

  // By its symbol, or by its C++ name if only one has that: "saxpy", "blas::scale<float>".
  [[nodiscard]] cuda_kernel kernel(const char *name) const;

  // The elements of a `__device__` or `__constant__` variable, by its symbol. They last as long as
  // the module.
  template <class T> [[nodiscard]] slice<T> variable(const char *symbol) const {
    std::size_t count = 0;
    T *first = static_cast<T *>(find_variable(symbol, sizeof(T), alignof(T), count));
    return slice<T>(first, count);
  }

private:
  explicit cuda_module(detail::foreign_module *taken) noexcept : module_(taken) {}
  void *find_variable(const char *symbol, std::size_t element_size, std::size_t alignment,
                      std::size_t &count) const;

  detail::module_handle module_;
};

} // namespace cxo
