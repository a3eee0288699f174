// The CPU device's heap: the C library's, with a limit like a GPU's.
#pragma once

#include <atomic>
#include <cstddef>

namespace cxo::rt::cpu {

class Heap {
public:
  void setLimit(std::size_t Size) { Limit = Size; }

  /// Aligned to 16 bytes. Null if the heap has no room.
  void *allocate(std::size_t Size) noexcept;
  /// `Memory` may be null.
  void release(void *Memory) noexcept;

private:
  std::size_t Limit = 0;
  std::atomic<std::size_t> Used = 0;
};

} // namespace cxo::rt::cpu
