// Names for parts of a program, which profilers such as Nsight show (NVTX). Without a profiler they
// do nothing, on any device.
#pragma once

namespace cxo {

// Names the time from its construction to its destruction, and the work queued meanwhile. Ranges
// nest, and each must end on the thread where it began.
class profile_range {
public:
  // The name is copied.
  [[nodiscard]] explicit profile_range(const char *name) noexcept;
  profile_range(const profile_range &) = delete;
  profile_range &operator=(const profile_range &) = delete;
  ~profile_range();
};

// Names a moment.
void profile_mark(const char *name) noexcept;

} // namespace cxo
