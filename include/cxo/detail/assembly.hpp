// Typed inline PTX on top of `__cxo_ptx`, for <cxo/ptx.hpp> and the rest of the device library.
//
// An operand's type gives its constraint. An array is one operand in the text, and becomes a list:
//
//   emit<"mov.b64 %0, %1;">(out(halves), whole)   ->   "mov.b64 {%0, %1}, %2;"  "=r,=r,l"
#pragma once

#include <cxo/detail/primitives.hpp>
#include <cxo/detail/text.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace cxo::detail {

template <class T> consteval char register_letter() {
  static_assert(std::is_trivially_copyable_v<T>, "a PTX operand must be trivially copyable");
  static_assert(std::is_same_v<T, bool> || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8 ||
                    sizeof(T) == 16,
                "a PTX operand must be a bool or have 2, 4, 8 or 16 bytes");
  if (std::is_same_v<T, bool>)
    return 'b';
  if (std::is_pointer_v<T>)
    return 'p';
  if (std::is_same_v<T, float>)
    return 'f';
  if (std::is_same_v<T, double>)
    return 'd';
  return sizeof(T) == 2 ? 'h' : sizeof(T) == 4 ? 'r' : sizeof(T) == 8 ? 'l' : 'q';
}

struct operand_shape {
  char mode; // '=', '+', or NUL for an input
  char letter;
  std::size_t count, stride;
  bool list;
};

template <class T, char Mode>
inline constexpr operand_shape shape_of = {
    Mode, register_letter<std::remove_cv_t<std::remove_extent_t<T>>>(),
    std::is_array_v<T> ? std::extent_v<T> : 1, sizeof(std::remove_extent_t<T>), std::is_array_v<T>};

// A T at `address`.
template <class T, char Mode> struct place_operand {
  const void *address;
};

// An input whose constraint its type does not tell.
template <class T, char Letter> struct marked_operand {
  T value;
};

template <class T> inline constexpr operand_shape operand_shape_v = shape_of<T, '\0'>;
template <class T, char Mode>
inline constexpr operand_shape operand_shape_v<place_operand<T, Mode>> = shape_of<T, Mode>;
template <class T, char Letter>
inline constexpr operand_shape operand_shape_v<marked_operand<T, Letter>> = {'\0', Letter, 1,
                                                                             sizeof(T), false};

template <class T> CXO_INLINE const void *operand_address(const T &operand) noexcept {
  return __builtin_addressof(operand);
}
template <class T, char Mode>
CXO_INLINE const void *operand_address(const place_operand<T, Mode> &operand) noexcept {
  return operand.address;
}

template <class T> CXO_INLINE place_operand<T, '='> out(T &variable) noexcept {
  return {__builtin_addressof(variable)};
}
template <class T> CXO_INLINE place_operand<T, '+'> inout(T &variable) noexcept {
  return {__builtin_addressof(variable)};
}
CXO_INLINE marked_operand<const void *, 's'> in_shared(const void *pointer) noexcept {
  return {pointer};
}
CXO_INLINE marked_operand<const void *, 'g'> in_global(const void *pointer) noexcept {
  return {pointer};
}

// Not constexpr: a call makes its name the compiler's message.
void ptx_text_names_an_operand_that_was_not_passed();

constexpr std::size_t expand_operands(const char *from, const operand_shape *shapes,
                                      std::size_t operands, char *to) {
  text_writer writer{to};
  while (*from) {
    if (from[0] != '%' || !is_digit(from[1])) {
      // The names of special registers need no escape.
      if (from[0] == '%') {
        writer.put('%');
        from += from[1] == '%';
      }
      writer.put(*from++);
      continue;
    }
    std::size_t index = 0;
    for (++from; is_digit(*from); ++from)
      index = index * 10 + static_cast<std::size_t>(*from - '0');
    if (index >= operands)
      ptx_text_names_an_operand_that_was_not_passed();
    std::size_t first = 0;
    for (std::size_t i = 0; i < index; ++i)
      first += shapes[i].count;
    for (std::size_t i = 0; i < shapes[index].count; ++i) {
      writer.append(i > 0 ? ", %" : shapes[index].list ? "{%" : "%");
      writer.append(first + i);
    }
    if (shapes[index].list)
      writer.put('}');
  }
  return writer.size;
}

constexpr std::size_t list_constraints(const operand_shape *shapes, std::size_t operands,
                                       char *to) {
  text_writer writer{to};
  for (std::size_t i = 0; i < operands; ++i) {
    for (std::size_t j = 0; j < shapes[i].count; ++j) {
      if (writer.size > 0)
        writer.put(',');
      if (shapes[i].mode)
        writer.put(shapes[i].mode);
      writer.put(shapes[i].letter);
    }
  }
  return writer.size;
}

template <class... Operands> struct operand_list {
  static constexpr operand_shape shapes[] = {operand_shape_v<Operands>..., {}};
  static constexpr std::size_t count = sizeof...(Operands);
  static constexpr std::size_t registers = (operand_shape_v<Operands>.count + ... + 0);

  static constexpr auto constraints = [] {
    text<list_constraints(shapes, count, nullptr) + 1> result;
    list_constraints(shapes, count, result.chars);
    return result;
  }();
};

template <text Text, class List> consteval auto expand() {
  text<expand_operands(Text.chars, List::shapes, List::count, nullptr) + 1> result;
  expand_operands(Text.chars, List::shapes, List::count, result.chars);
  return result;
}
template <text Text, class List> inline constexpr auto expanded = expand<Text, List>();

template <std::size_t Stride, std::size_t... I>
CXO_INLINE void **list_addresses(void **to, const void *first, std::index_sequence<I...>) noexcept {
  char *bytes = static_cast<char *>(const_cast<void *>(first));
  [[maybe_unused]] const void *const in_order[] = {to[I] = bytes + I * Stride...};
  return to + sizeof...(I);
}

inline constexpr std::uint32_t ptx_ordered = ptx_volatile | ptx_memory;
inline constexpr std::uint32_t ptx_collective = ptx_volatile | ptx_memory | ptx_convergent;

template <text Text, std::uint32_t Flags = ptx_ordered, class... Operands>
CXO_INLINE void emit(const Operands &...operands) noexcept {
  using list = operand_list<Operands...>;
  void *addresses[list::registers + 1];
  [[maybe_unused]] void **next = addresses;
  ((next = detail::list_addresses<operand_shape_v<Operands>.stride>(
        next, detail::operand_address(operands),
        std::make_index_sequence<operand_shape_v<Operands>.count>())),
   ...);
  __cxo_ptx(expanded<Text, list>.chars, list::constraints.chars, Flags, addresses);
}

// The same for an instruction whose one result is %0.
template <class Result, text Text, std::uint32_t Flags = ptx_pure, class... Operands>
CXO_INLINE Result compute(const Operands &...operands) noexcept {
  Result result;
  detail::emit<Text, Flags>(detail::out(result), operands...);
  return result;
}

} // namespace cxo::detail
