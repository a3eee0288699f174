// Boost.Context's own fiber class destroys a suspended fiber by throwing through it, which device
// code, having no unwind tables, cannot take. This uses the two functions beneath that class.
#include "runtime/cpu/Fiber.h"

#include "runtime/Error.h"

#include <boost/context/detail/fcontext.hpp>

#include <atomic>
#include <cstdint>

#include <sys/mman.h>

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define CXO_ASAN
#include <sanitizer/asan_interface.h>
#elif __has_feature(thread_sanitizer)
#define CXO_TSAN
#include <sanitizer/tsan_interface.h>
#endif
#endif

namespace cxo::rt::cpu {
namespace {

namespace context = boost::context::detail;

/// A multiple of every page size.
constexpr std::size_t GuardBytes = std::size_t{64} << 10;

/// A guard costs two of the 65,530 mappings that Linux allows a process by default. The stacks
/// beyond this many, which only very large cooperative launches need, have an unprotected gap.
constexpr int MaxGuards = 16384;
std::atomic<int> Guards = 0;

} // namespace

struct Fiber::Switch {
  Fiber &From, &To;

  static Fiber &arrive(context::transfer_t Transfer, [[maybe_unused]] void *FakeStack) {
    const auto &Made = *static_cast<const Switch *>(Transfer.data);
#ifdef CXO_ASAN
    __sanitizer_finish_switch_fiber(FakeStack, &Made.From.StackBottom, &Made.From.StackSize);
#endif
    Made.From.Context = Transfer.fctx;
    return Made.To;
  }

  static void enter(context::transfer_t Transfer) {
    const Fiber &Self = arrive(Transfer, nullptr);
    Self.Body(Self.BodyArgument);
  }
};

Fiber::Fiber(std::size_t StackBytes) : MappedBytes((StackBytes / GuardBytes + 2) * GuardBytes) {
  void *Memory = ::mmap(nullptr, MappedBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (Memory == MAP_FAILED)
    fail(error_kind::out_of_memory, "out of memory on cpu: no room for a thread's stack of ",
         Bytes{StackBytes});
  Mapping = static_cast<char *>(Memory);
  Guarded = ++Guards <= MaxGuards && ::mprotect(Mapping, GuardBytes, PROT_NONE) == 0;
  if (!Guarded) {
    --Guards;
    // Unguarded stacks merge into one mapping, where huge pages would commit all of each.
    ::madvise(Mapping, MappedBytes, MADV_NOHUGEPAGE);
  }
}

Fiber::~Fiber() {
  if (!Mapping)
    return;
#ifdef CXO_ASAN
  __asan_unpoison_memory_region(Mapping, MappedBytes);
#elif defined(CXO_TSAN)
  if (TsanFiber)
    __tsan_destroy_fiber(TsanFiber);
#endif
  ::munmap(Mapping, MappedBytes);
  Guards -= Guarded ? 1 : 0;
}

void Fiber::restart(void (*Function)(void *), void *Argument) {
  Body = Function;
  BodyArgument = Argument;
  // Stacks that all began at one offset in a page would compete for the same cache sets.
  const std::size_t Stagger = reinterpret_cast<std::uintptr_t>(Mapping) / 4096 % 31 * 64;
  StackBottom = Mapping + GuardBytes;
  StackSize = MappedBytes - GuardBytes;
#ifdef CXO_ASAN
  __asan_unpoison_memory_region(Mapping, MappedBytes);
#elif defined(CXO_TSAN)
  if (TsanFiber)
    __tsan_destroy_fiber(TsanFiber);
  TsanFiber = __tsan_create_fiber(0);
#endif
  Context =
      context::make_fcontext(Mapping + MappedBytes - Stagger, StackSize - Stagger, Switch::enter);
}

// `Made` must be on the real stack, where the target can read it whatever a sanitizer does.
[[gnu::no_sanitize_address]] void Fiber::switchTo(Fiber &Target) {
  Switch Made = {*this, Target};
  void *const Resume = Target.Context;
  void *FakeStack = nullptr;
#ifdef CXO_ASAN
  __sanitizer_start_switch_fiber(&FakeStack, Target.StackBottom, Target.StackSize);
#elif defined(CXO_TSAN)
  TsanFiber = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(Target.TsanFiber, 0);
#endif
  const context::transfer_t Back = context::jump_fcontext(Resume, &Made);
  Switch::arrive(Back, FakeStack);
}

} // namespace cxo::rt::cpu
