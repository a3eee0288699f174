// `malloc` and its family. The device heap knows neither sizes nor large alignments, so a header
// before each allocation keeps what `realloc` and `free` need.

#include "runtime/SanitizerCalls.h"
#include "runtime/device/libc/Libc.h"

extern "C" void *__cxo_heap_allocate(std::size_t Bytes) noexcept;
extern "C" void __cxo_heap_free(void *Memory) noexcept;

/// To `cxo sanitize`, a header is outside its allocation.
#define CXO_USES_HEADER [[clang::disable_sanitizer_instrumentation]]

namespace cxo::device {
namespace {

struct alignas(16) Header {
  void *Start;
  Size Bytes;
};
static_assert(sizeof(Header) == abi::HeapHeaderBytes);

/// Far above any device's memory, and low enough that sums of sizes cannot wrap.
constexpr Size LargestRequest = Size(1) << 56;

Header &headerOf(void *Memory) { return static_cast<Header *>(Memory)[-1]; }

/// Leaves `errno` alone, so that a kernel that only allocates needs none.
CXO_USES_HEADER void *allocate(Size Bytes, Size Alignment) {
  Alignment = larger(Alignment, sizeof(Header));
  if (Bytes > LargestRequest || Alignment > LargestRequest)
    return nullptr;
  auto *Start = static_cast<char *>(__cxo_heap_allocate(Bytes + Alignment));
  if (!Start)
    return nullptr;
  char *Memory = Start + sizeof(Header);
  if (Alignment > sizeof(Header))
    Memory += -reinterpret_cast<std::uintptr_t>(Memory) & (Alignment - 1);
  headerOf(Memory) = {Start, Bytes};
  return Memory;
}

void *orNoMemory(void *Memory) {
  if (!Memory)
    setErrno(NoMemory);
  return Memory;
}

Size saturatedProduct(Size A, Size B) {
  Size Product = 0;
  return __builtin_mul_overflow(A, B, &Product) ? Unbounded : Product;
}

} // namespace

extern "C" {

void *malloc(Size Bytes) noexcept { return orNoMemory(allocate(Bytes, 1)); }

CXO_USES_HEADER void free(void *Memory) noexcept {
  if (Memory)
    __cxo_heap_free(headerOf(Memory).Start);
}

CXO_USES_HEADER Size malloc_usable_size(void *Memory) noexcept {
  return Memory ? headerOf(Memory).Bytes : 0;
}

void *calloc(Size Count, Size Each) noexcept {
  void *Memory = malloc(saturatedProduct(Count, Each));
  return Memory ? __builtin_memset(Memory, 0, Count * Each) : nullptr;
}

void *realloc(void *Old, Size Bytes) noexcept {
  if (!Old)
    return malloc(Bytes);
  if (Bytes == 0) {
    free(Old);
    return nullptr;
  }
  const Size Held = malloc_usable_size(Old);
  if (Bytes <= Held && Bytes >= Held / 2)
    return Old;
  void *New = malloc(Bytes);
  if (New) {
    __builtin_memcpy(New, Old, smaller(Bytes, Held));
    free(Old);
  }
  return New;
}

void *reallocarray(void *Old, Size Count, Size Each) noexcept {
  return realloc(Old, saturatedProduct(Count, Each));
}

/// An alignment that is no power of two is rounded up to one.
void *memalign(Size Alignment, Size Bytes) noexcept {
  if (Alignment > 1 && Alignment <= LargestRequest)
    Alignment = Size(2) << (63 - __builtin_clzl(Alignment - 1));
  return orNoMemory(allocate(Bytes, Alignment));
}

void *aligned_alloc(Size Alignment, Size Bytes) noexcept { return memalign(Alignment, Bytes); }

int posix_memalign(void **Result, Size Alignment, Size Bytes) noexcept {
  if (Alignment < sizeof(void *) || (Alignment & (Alignment - 1)) != 0)
    return InvalidArgument;
  void *Memory = allocate(Bytes, Alignment);
  if (!Memory)
    return NoMemory;
  *Result = Memory;
  return 0;
}
}

} // namespace cxo::device
