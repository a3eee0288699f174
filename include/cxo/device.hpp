// The processors that run kernels: NVIDIA GPUs, and the CPU device.
#pragma once

#include <cxo/detail/runtime.hpp>

#include <cstddef>

namespace cxo {

// A handle, cheap to copy and safe to use from any thread. Devices live as long as the process.
class device {
public:
  // The device that CXO_DEVICE names. If that is unset, the first GPU, or the CPU device on a
  // machine with no driver or no GPU. A driver that is present and fails is an error.
  device();

  [[nodiscard]] static device cpu();
  [[nodiscard]] static device cuda(unsigned ordinal = 0);
  // 0 on a machine with no driver or no GPU.
  static unsigned cuda_count();

  bool is_gpu() const noexcept;
  // "NVIDIA H200" or "CPU". Valid for ever.
  const char *name() const noexcept;
  // 90 for sm_90, and 0 for the CPU device.
  unsigned architecture() const noexcept;
  // For the CPU device, the number of cores that it uses.
  unsigned multiprocessor_count() const noexcept;
  // The N of `cuda(N)`, as other libraries know the GPU, and 0 for the CPU device.
  unsigned ordinal() const noexcept;
  unsigned max_threads_per_multiprocessor() const noexcept;

  // In bytes. Shared memory is static and dynamic together, and a cache that is not known has 0.
  std::size_t shared_memory_per_block() const noexcept;
  std::size_t l2_cache_size() const noexcept;
  std::size_t memory_size() const noexcept;
  // What new buffers could take now.
  std::size_t free_memory() const;
  // The theoretical peak in bytes a second, or 0 if it is not known.
  double memory_bandwidth() const noexcept;

  // Whether kernels on this device can be given the buffers of `owner`.
  [[nodiscard]] bool can_access(device owner) const;
  // Lets them be given its present and later ones. Throws unless `can_access(owner)`.
  void enable_access(device owner);

  // The stack, in bytes a thread, for kernels with recursion, indirect calls or `alloca`. A thread
  // that outgrows it faults. A new size holds for later launches.
  std::size_t stack_size() const noexcept;
  void set_stack_size(std::size_t bytes);

  // The heap that `new` and `malloc` share in all kernels on this device. Set it before any
  // launch: the first from a source file with a kernel that allocates fixes it.
  std::size_t heap_size() const noexcept;
  void set_heap_size(std::size_t bytes);

  friend bool operator==(const device &, const device &) = default;

private:
  friend detail::access;
  explicit device(detail::device_state *state) noexcept : state_(state) {}

  detail::device_state *state_;
};

} // namespace cxo
