// The categories behind `std::error_code` and `std::error_condition`.

#include "HostTables.h"

#include <cstring>
#include <system_error>

std::system_error::~system_error() noexcept = default;
std::error_category::~error_category() = default;

std::__cow_string std::error_category::_M_message(int Value) const { return {message(Value)}; }

std::error_condition std::error_category::default_error_condition(int Value) const noexcept {
  return {Value, *this};
}

bool std::error_category::equivalent(int Value, const error_condition &Condition) const noexcept {
  return default_error_condition(Value) == Condition;
}

bool std::error_category::equivalent(const error_code &Code, int Value) const noexcept {
  return Code.category() == *this && Code.value() == Value;
}

std::error_condition std::error_code::default_error_condition() const noexcept {
  return category().default_error_condition(value());
}

namespace cxo::device {
namespace {

struct GenericCategory : std::error_category {
  const char *name() const noexcept override { return "generic"; }

  std::string message(int Value) const override {
    std::string Text = std::strerror(Value);
    return Text == "Unknown error" ? Text + ' ' + std::to_string(Value) : Text;
  }
};

struct SystemCategory final : GenericCategory {
  const char *name() const noexcept override { return "system"; }

  std::error_condition default_error_condition(int Value) const noexcept override {
    if (Value >= 0 && Value < int(sizeof(host::IsGenericError)) && host::IsGenericError[Value])
      return {Value, std::generic_category()};
    return {Value, *this};
  }
};

[[clang::no_destroy]] constinit const GenericCategory Generic;
[[clang::no_destroy]] constinit const SystemCategory System;

} // namespace
} // namespace cxo::device

const std::error_category &std::generic_category() noexcept { return cxo::device::Generic; }
const std::error_category &std::system_category() noexcept { return cxo::device::System; }
