// Function-local statics: one thread initialises each, while the others wait.

#include "runtime/Abi.h"
#include "runtime/device/support/Fault.h"

namespace cxo::device {

void gpuSleep(unsigned Nanoseconds) noexcept asm("llvm.nvvm.nanosleep");

/// The Itanium ABI gives the first byte its meaning and leaves the other seven free.
struct Guard {
  std::uint8_t Done;
  std::uint32_t Taken;
};

namespace {

/// About half a minute. An initialiser that faults never releases its guard.
constexpr std::uint64_t PatienceInCycles = std::uint64_t(1) << 36;

bool launchHasFaulted() {
  if (!detail::on_gpu())
    return false;
  auto *Stream = static_cast<abi::StreamState *>(__cxo_context());
  return Stream && __atomic_load_n(&Stream->Faulted, __ATOMIC_RELAXED) != 0;
}

} // namespace

extern "C" {

int __cxa_guard_acquire(Guard *G) noexcept {
  const std::uint64_t Start = __builtin_readcyclecounter();
  while (!__atomic_load_n(&G->Done, __ATOMIC_ACQUIRE)) {
    if (!__atomic_load_n(&G->Taken, __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&G->Taken, 1, __ATOMIC_ACQUIRE))
      return 1;
    if (launchHasFaulted() ||
        std::int64_t(__builtin_readcyclecounter() - Start) > std::int64_t(PatienceInCycles))
      fault("the initialiser of a function-local static did not finish");
    // Sleeping hands the warp to the initialising thread, if that is in the same one.
    if (detail::on_gpu())
      gpuSleep(256);
  }
  return 0;
}

void __cxa_guard_release(Guard *G) noexcept { __atomic_store_n(&G->Done, 1, __ATOMIC_RELEASE); }
void __cxa_guard_abort(Guard *G) noexcept { __atomic_store_n(&G->Taken, 0, __ATOMIC_RELEASE); }

/// A device's statics are never destroyed.
int __cxa_atexit(void (*)(void *), void *, void *) noexcept { return 0; }
extern const char __dso_handle = 0;

/// Tells `std::shared_ptr` to count atomically.
extern const char __libc_single_threaded = 0;
}

} // namespace cxo::device
