#include "runtime/cpu/Heap.h"

#include <cstdlib>

namespace cxo::rt::cpu {
namespace {

struct alignas(16) Header {
  std::size_t Charged;
};
static_assert(alignof(Header) <= alignof(std::max_align_t));

} // namespace

void *Heap::allocate(std::size_t Size) noexcept {
  if (Size > Limit)
    return nullptr;
  const std::size_t Charged = Size + sizeof(Header);
  if (Used.fetch_add(Charged, std::memory_order_relaxed) + Charged <= Limit) {
    if (auto *Start = static_cast<Header *>(std::malloc(Charged))) {
      Start->Charged = Charged;
      return Start + 1;
    }
  }
  Used.fetch_sub(Charged, std::memory_order_relaxed);
  return nullptr;
}

void Heap::release(void *Memory) noexcept {
  if (!Memory)
    return;
  Header *Start = static_cast<Header *>(Memory) - 1;
  Used.fetch_sub(Start->Charged, std::memory_order_relaxed);
  std::free(Start);
}

} // namespace cxo::rt::cpu
