#include "runtime/Error.h"

#include <array>
#include <atomic>
#include <cstdio>
#include <utility>

namespace cxo {

/// Shared by the copies of an error, since copying an exception must not throw. A library may throw
/// it to a program that another release has linked, so this layout is fixed for ever.
struct detail::error_state {
  explicit error_state(rt::ErrorInfo Info) : Info(std::move(Info)) {}
  virtual ~error_state() = default;

  std::atomic<unsigned> Owners = 1;
  const rt::ErrorInfo Info;

  static error wrap(rt::ErrorInfo Info) { return error(new error_state(std::move(Info))); }
  static const rt::ErrorInfo &unwrap(const error &Made) { return Made.state_->Info; }
};

error::error(const error &other) noexcept : std::exception(other), state_(other.state_) {
  ++state_->Owners;
}

error &error::operator=(const error &other) noexcept {
  error Copy(other);
  std::swap(state_, Copy.state_);
  return *this;
}

error::~error() {
  if (--state_->Owners == 0)
    delete state_;
}

const char *error::what() const noexcept { return state_->Info.Message.c_str(); }
error_kind error::kind() const noexcept { return state_->Info.Kind; }
const char *error::kernel() const noexcept { return state_->Info.Kernel; }
const char *error::file() const noexcept { return state_->Info.File; }
unsigned error::line() const noexcept { return state_->Info.Line; }
dim3 error::block() const noexcept { return state_->Info.Block; }
dim3 error::thread() const noexcept { return state_->Info.Thread; }

error rt::makeError(ErrorInfo Info) { return detail::error_state::wrap(std::move(Info)); }

const rt::ErrorInfo &rt::infoOf(const error &Made) { return detail::error_state::unwrap(Made); }

void rt::append(std::string &Out, std::string_view Text) { Out += Text; }

void rt::append(std::string &Out, dim3 Dim) {
  Out += concat("(", Dim.x, ", ", Dim.y, ", ", Dim.z, ")");
}

void rt::append(std::string &Out, Bytes Size) {
  Out += concat(Size.Count, Size.Count == 1 ? " byte" : " bytes");
  constexpr double MiB = 1 << 20, GiB = 1 << 30;
  const auto Count = static_cast<double>(Size.Count);
  if (Count < MiB)
    return;
  std::array<char, 48> Rounded = {};
  std::snprintf(Rounded.data(), Rounded.size(), " (%.1f %s)", Count / (Count < GiB ? MiB : GiB),
                Count < GiB ? "MiB" : "GiB");
  Out += Rounded.data();
}

} // namespace cxo
