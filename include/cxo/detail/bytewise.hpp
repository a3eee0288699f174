// Which types may travel as their bytes: between host and device, and between threads.
#pragma once

#include <type_traits>

namespace cxo::detail {

// Trivially copyable, or so apart from its assignments, as `std::pair` is. The compiler applies the
// same rule to a kernel's parameters.
template <class T>
concept bytewise = std::is_trivially_copyable_v<T> || (std::is_trivially_copy_constructible_v<T> &&
                                                       std::is_trivially_move_constructible_v<T>);

} // namespace cxo::detail
