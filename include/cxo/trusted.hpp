// Vouching for addresses in kernel arguments.
#pragma once

#include <cxo/detail/primitives.hpp>

#include <type_traits>

namespace cxo {

// A host address works on the CPU device and is fatal on most GPUs, so the compiler refuses
// pointers and references inside closures and structs that are passed to a kernel. By wrapping one,
// or the whole closure or struct, the user promises that the device can reach what it points to
// for as long as the kernel runs. Nothing checks that.
template <class T> class CXO_ROLE("trusted") trusted {
public:
  trusted() = default;
  CXO_INLINE constexpr explicit trusted(T value) noexcept : value_(value) {}

  CXO_INLINE constexpr T &get() noexcept { return value_; }
  CXO_INLINE constexpr const T &get() const noexcept { return value_; }
  CXO_INLINE constexpr operator const T &() const noexcept { return value_; }

  CXO_INLINE constexpr auto operator->() const noexcept {
    if constexpr (std::is_pointer_v<T>)
      return value_;
    else
      return __builtin_addressof(value_);
  }

  template <class... Args>
  CXO_INLINE constexpr std::invoke_result_t<T &, Args...> operator()(Args &&...args) {
    return value_(static_cast<Args &&>(args)...);
  }
  template <class... Args>
    requires std::is_invocable_v<T &, Args...>
  CXO_INLINE constexpr decltype(auto) operator()(Args &&...args) const {
    return value_(static_cast<Args &&>(args)...);
  }

private:
  T value_;
};

} // namespace cxo
