// Strings that are put together at compile time and passed as template arguments.
#pragma once

#include <cstddef>

namespace cxo::detail {

// Ends at its first NUL.
template <std::size_t Capacity> struct text {
  char chars[Capacity] = {};

  constexpr text() = default;
  consteval text(const char (&literal)[Capacity]) {
    for (std::size_t i = 0; i < Capacity; ++i)
      chars[i] = literal[i];
  }
};

// Appends to `to`, or with null only counts.
struct text_writer {
  char *to = nullptr;
  std::size_t size = 0;

  constexpr void put(char c) {
    if (to)
      to[size] = c;
    ++size;
  }
  constexpr void append(const char *piece) {
    while (*piece)
      put(*piece++);
  }
  constexpr void append(std::size_t number) {
    if (number >= 10)
      append(number / 10);
    put(static_cast<char>('0' + number % 10));
  }
  template <std::size_t Capacity> constexpr void append(const text<Capacity> &piece) {
    append(piece.chars);
  }
};

// Concatenates strings, texts and unsigned numbers.
template <class... Pieces> consteval text<256> join(const Pieces &...pieces) {
  text<256> result;
  text_writer writer{result.chars};
  (writer.append(pieces), ...);
  writer.put('\0');
  return result;
}

consteval const char *when(bool condition, const char *piece) { return condition ? piece : ""; }

constexpr bool is_digit(char c) noexcept { return c >= '0' && c <= '9'; }

} // namespace cxo::detail
