// The one exception type that cxo throws.
#pragma once

#include <cxo/dim3.hpp>

#include <exception>

namespace cxo {

namespace detail {
struct error_state;
} // namespace detail

// After any error but `device_lost`, the device, its streams and its buffers stay usable.
enum class error_kind {
  fault,            // a kernel failed a check or an assertion, or threw
  invalid_launch,   // a launch was refused, and nothing ran
  invalid_argument, // another call, or an environment variable, was refused
  out_of_memory,
  unsupported, // the device is missing, or the program has no code that runs on it
  driver,      // the CUDA driver failed
  device_lost, // a kernel failed in a way that the GPU does not recover from in this process
};

class error : public std::exception {
public:
  error(const error &other) noexcept;
  error &operator=(const error &other) noexcept;
  ~error() override;

  // One message that holds everything below.
  const char *what() const noexcept override;
  error_kind kind() const noexcept;

  // The kernel that faulted or was refused, or "".
  const char *kernel() const noexcept;

  // Where a kernel faulted. For other errors, "" and zeros.
  const char *file() const noexcept;
  unsigned line() const noexcept;
  dim3 block() const noexcept;
  dim3 thread() const noexcept;

private:
  friend detail::error_state;
  explicit error(detail::error_state *state) noexcept : state_(state) {}

  detail::error_state *state_;
};

} // namespace cxo
