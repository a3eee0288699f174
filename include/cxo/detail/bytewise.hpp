// Which types may travel as their bytes: between host and device, and between threads.
#pragma once

#include <type_traits>

namespace cxo {

// Specialise it as true for a type whose own copy constructor does no more than copy its bytes,
// such as `Eigen::Vector3f`. Its destructor must be trivial.
template <class T> inline constexpr bool enable_bytewise_copy = false;

namespace detail {

// What memory on a device may hold.
template <class T>
concept bytewise =
    std::is_trivially_copyable_v<T> || std::is_trivially_copy_constructible_v<T> ||
    (enable_bytewise_copy<std::remove_cv_t<T>> && std::is_trivially_destructible_v<T>);

// What calls pass by value, and not through a hidden pointer. Only assignments, such as
// `std::pair`'s, may be the type's own. The compiler applies the same rule to a kernel's
// parameters.
template <class T>
concept passed_as_bytes =
    std::is_trivially_copyable_v<T> ||
    (std::is_trivially_copy_constructible_v<T> && std::is_trivially_move_constructible_v<T>);

} // namespace detail
} // namespace cxo
