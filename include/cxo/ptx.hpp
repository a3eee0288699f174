// Inline PTX with typed operands.
//
//   unsigned low, high;
//   cxo::ptx::pure<"mov.b64 {%0, %1}, %2;">(cxo::ptx::out(low), cxo::ptx::out(high), whole);
//
// %0, %1, ... are the arguments in order, any number of them. A plain argument is an input. Its
// type picks the register: a bool is a predicate, a pointer a generic address, and any other
// trivially copyable type of 2, 4, 8 or 16 bytes goes as its bits. A built-in array becomes a list
// in braces. Text that declares registers or labels must enclose them in braces of its own.
//
// Nothing checks what the text does. A kernel that reaches it does not launch on the CPU device:
// give that another branch with `cxo::target::is_gpu()`.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/target.hpp>

#include <cstdint>
#include <type_traits>

namespace cxo::ptx {

// An operand that the text writes.
template <class T>
  requires(!std::is_const_v<T>)
CXO_INLINE auto out(T &variable) noexcept {
  return detail::out(variable);
}

// An operand that the text reads and writes.
template <class T>
  requires(!std::is_const_v<T>)
CXO_INLINE auto inout(T &variable) noexcept {
  return detail::inout(variable);
}

// A pointer into shared memory, as the 32-bit address that `.shared` instructions take.
CXO_INLINE auto shared(const void *pointer) noexcept { return detail::in_shared(pointer); }

// A pointer into global memory, as the address that `.global` instructions take.
CXO_INLINE auto global(const void *pointer) noexcept { return detail::in_global(pointer); }

// A number that is written into the text.
template <std::int64_t Value>
inline constexpr detail::marked_operand<std::int64_t, 'n'> immediate = {Value};

// Text that may do anything: it is kept, stays in order with memory accesses, and may involve
// other threads.
template <detail::text Text, class... Operands>
CXO_INLINE void execute(const Operands &...operands) noexcept {
  __cxo_require("inline PTX", "70", 0);
  detail::emit<Text, detail::ptx_collective>(operands...);
}

// Text whose outputs depend on its inputs alone. It may be moved, merged or removed.
template <detail::text Text, class... Operands>
CXO_INLINE void pure(const Operands &...operands) noexcept {
  __cxo_require("inline PTX", "70", 0);
  detail::emit<Text, detail::ptx_pure>(operands...);
}

} // namespace cxo::ptx
