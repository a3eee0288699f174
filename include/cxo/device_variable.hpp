// Variables that live on the device and that the host can read and write.
//
// Declare them at namespace scope or `static`. Each device has one instance, shared by the kernels
// of every file, which starts with the declared value. Kernels use the variable like a T; doing so
// on the host aborts, since the host's own copy is not the device's.
#pragma once

#include <cxo/detail/bytewise.hpp>
#include <cxo/detail/primitives.hpp>
#include <cxo/detail/runtime.hpp>

#include <cstddef>
#include <type_traits>

namespace cxo {

namespace detail {

namespace types {

template <class T, bool Constant> class device_variable {
  static_assert(bytewise<T>, "a device variable must be trivially copyable");
  static_assert(!std::is_array_v<T>, "use std::array for an array in a device variable");
  using seen = std::conditional_t<Constant, const T, T>;

public:
  constexpr device_variable() : value_() {}
  constexpr device_variable(const T &initial) noexcept : value_(initial) {}
  device_variable(const device_variable &) = delete;
  device_variable &operator=(const device_variable &) = delete;

  CXO_INLINE seen &get() const noexcept {
    if (!__cxo_on_device())
      __cxo_fault(site_kind::message,
                  "on the host, use a device variable through its read and write", 0, 0);
    return value_;
  }
  CXO_INLINE operator seen &() const noexcept { return get(); }
  CXO_INLINE seen *operator->() const noexcept { return __builtin_addressof(get()); }
  CXO_INLINE decltype(auto) operator[](std::size_t i) const
    requires requires(seen &value) { value[i]; }
  {
    if constexpr (requires { value_.size(); })
      if (i >= get().size()) [[unlikely]]
        __cxo_fault(site_kind::bounds, nullptr, i, get().size());
    return get()[i];
  }

  // The value after the work queued on `s`, on its device. Throws that work's fault.
  T read(stream &s) const {
    struct {
      alignas(T) unsigned char bytes[sizeof(T)];
    } raw;
    read_variable(s, identity(), &raw);
    return *__builtin_launder(reinterpret_cast<T *>(raw.bytes));
  }

  // Sets the value on the device of `s`. Kernels already queued on `s` see the old one.
  void write(stream &s, const T &value) {
    write_variable(s, identity(), __builtin_addressof(value));
  }

private:
  variable identity() const noexcept { return {this, sizeof(T), alignof(T), Constant}; }

  // Mutable so that no compiler takes the initial value for the current one.
  mutable T value_;
};

} // namespace types
using types::device_variable;

} // namespace detail

// In global memory. Kernels may write it; avoiding races is the user's job.
template <class T>
class CXO_ROLE("global") device_global : public detail::device_variable<T, false> {
public:
  using detail::device_variable<T, false>::device_variable;

  CXO_INLINE device_global &operator=(const T &value) noexcept {
    this->get() = value;
    return *this;
  }
};

// In constant memory, which is fastest when the threads of a warp read the same element. Kernels
// only read it. `write` waits for all work on the device.
template <class T>
class CXO_ROLE("constant") device_constant : public detail::device_variable<T, true> {
public:
  using detail::device_variable<T, true>::device_variable;
};

} // namespace cxo
