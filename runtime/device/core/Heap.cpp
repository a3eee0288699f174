// The device heap, on which `malloc` and `new` are built.
#include "runtime/device/core/Context.h"

using namespace cxo;
using namespace cxo::core;

// The compiler renames these to the driver's `malloc` and `free`.
extern "C" void *__cxo_cuda_malloc(std::size_t Bytes) noexcept;
extern "C" void __cxo_cuda_free(void *Memory) noexcept;

/// Aligned to 16 bytes. Null only when the heap is exhausted, even for no bytes.
CXO_PRIMITIVE void *__cxo_heap_allocate(std::size_t Bytes) noexcept {
  __cxo_uses(detail::uses_heap);
  if (detail::on_gpu())
    return __cxo_cuda_malloc(Bytes ? Bytes : 1);
  return cpuBlock()->Calls->Allocate(cpuBlock(), Bytes);
}

/// `Memory` may be null, and may come from an earlier kernel on the same device.
CXO_PRIMITIVE void __cxo_heap_free(void *Memory) noexcept {
  // The driver fixes the heap's size at the first kernel that calls either function.
  __cxo_uses(detail::uses_heap);
  if (detail::on_gpu())
    __cxo_cuda_free(Memory);
  else
    cpuBlock()->Calls->Free(cpuBlock(), Memory);
}
