// Making and throwing `cxo::error`.
#pragma once

#include <cxo/dim3.hpp>
#include <cxo/error.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace cxo::rt {

/// A size that is printed with a unit.
struct Bytes {
  std::size_t Count;
};

void append(std::string &Out, std::string_view Text);
void append(std::string &Out, dim3 Dim);
void append(std::string &Out, Bytes Size);
void append(std::string &Out, std::integral auto Number) { Out += std::to_string(Number); }

template <class... Types> std::string concat(const Types &...Parts) {
  std::string Out;
  (append(Out, Parts), ...);
  return Out;
}

/// Other releases read it through a `cxo::error`, so new members go at the end.
struct ErrorInfo {
  error_kind Kind = error_kind::invalid_argument;
  std::string Message;
  /// These two point into an image, and images stay loaded.
  const char *Kernel = "", *File = "";
  unsigned Line = 0;
  dim3 Block = {0, 0, 0}, Thread = {0, 0, 0};
  /// Equal in all that come from one fault, whichever streams it has reached. 0 if it is no fault.
  std::uint64_t Id = 0;
};

error makeError(ErrorInfo Info);
const ErrorInfo &infoOf(const error &Made);

template <class... Types>
[[noreturn, gnu::cold, gnu::noinline]] void fail(error_kind Kind, const Types &...Parts) {
  throw makeError({.Kind = Kind, .Message = concat(Parts...)});
}

/// Throws the reason why `Kernel` is not launched.
template <class... Types>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(error_kind Kind, const char *Kernel,
                                                   const Types &...Parts) {
  throw makeError({.Kind = Kind,
                   .Message = concat("cannot launch kernel '", Kernel, "': ", Parts...),
                   .Kernel = Kernel});
}

} // namespace cxo::rt
