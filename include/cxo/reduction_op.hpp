// The operations that memory itself can do, for the copy engine, other blocks and other GPUs.
#pragma once

#include <cxo/detail/text.hpp>

#include <type_traits>

namespace cxo {

// What happens to each element of a target, atomically. `increment` and `decrement` wrap as those
// of `atomic_ref` do.
enum class reduction_op { add, min, max, bit_and, bit_or, bit_xor, increment, decrement };

namespace detail {

consteval const char *operation_name(reduction_op op) {
  const char *const names[] = {".add", ".min", ".max", ".and", ".or", ".xor", ".inc", ".dec"};
  return names[static_cast<int>(op)];
}

// PTX's type for that operation on an integer.
template <reduction_op Op, class T> consteval auto integer_operand_type() {
  using enum reduction_op;
  return join(Op == bit_and || Op == bit_or || Op == bit_xor    ? ".b"
              : (Op == min || Op == max) && std::is_signed_v<T> ? ".s"
                                                                : ".u",
              8 * sizeof(T));
}

} // namespace detail
} // namespace cxo
