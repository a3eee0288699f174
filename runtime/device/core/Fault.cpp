// Ends a thread that has failed a check, leaving a record for the host.
#include "runtime/device/core/Context.h"
#include "runtime/device/core/Registers.h"

using namespace cxo;
using namespace cxo::core;

namespace cxo::core {
void gpuExit() noexcept asm("llvm.nvvm.exit");
void gpuSystemFence() noexcept asm("llvm.nvvm.membar.sys");
} // namespace cxo::core

namespace {

/// How often a thread that is about to trap looks for another thread's record.
constexpr unsigned RecordPolls = 1U << 14;

// The compiler knows a fault by these names.
[[noreturn]] void raiseOnGpu(abi::StreamState *, std::uint64_t, std::uint32_t, std::uint64_t,
                             std::uint64_t) asm("__cxo_fault_on_gpu");
[[noreturn]] void raiseOnCpu(const abi::CpuBlock *, std::uint32_t, std::uint64_t, std::uint64_t,
                             std::uint32_t, std::uint32_t, std::uint32_t) asm("__cxo_fault_on_cpu");

[[noreturn, gnu::noinline, gnu::cold]] void raiseOnGpu(abi::StreamState *Stream, std::uint64_t Tag,
                                                       std::uint32_t Site, std::uint64_t A,
                                                       std::uint64_t B) {
  if (!Stream)
    __builtin_trap();
  abi::FaultRecord *Record = Stream->Record;
  volatile std::uint32_t *Ready = &Record->Ready;
  if (__atomic_exchange_n(&Stream->Faulted, 1, __ATOMIC_RELAXED) == 0) {
    Record->Launch = Tag;
    Record->A = A;
    Record->B = B;
    Record->Block = {gpuBlockIdX(), gpuBlockIdY(), gpuBlockIdZ()};
    Record->Thread = {gpuThreadIdX(), gpuThreadIdY(), gpuThreadIdZ()};
    Record->Site = Site;
    gpuSystemFence();
    *Ready = 1;
    gpuSystemFence();
  }
  if (Tag & 1) {
    // A trap stops every thread, also the one that is still writing the record.
    for (unsigned Poll = 0; Poll < RecordPolls && !*Ready; ++Poll) {
    }
    __builtin_trap();
  }
  gpuExit();
  __builtin_unreachable();
}

[[noreturn, gnu::noinline, gnu::cold]] void raiseOnCpu(const abi::CpuBlock *Block,
                                                       std::uint32_t Site, std::uint64_t A,
                                                       std::uint64_t B, std::uint32_t X,
                                                       std::uint32_t Y, std::uint32_t Z) {
  Block->Calls->Fault(Block, Site, A, B, X, Y, Z);
  __builtin_unreachable();
}

} // namespace

CXO_PRIMITIVE [[noreturn]] void __cxo_raise(std::uint32_t Site, std::uint64_t A,
                                            std::uint64_t B) noexcept {
  if (detail::on_gpu())
    raiseOnGpu(gpuStream(), __cxo_launch_tag(), Site, A, B);
  raiseOnCpu(cpuBlock(), Site, A, B, __cxo_cpu_thread_x(), __cxo_cpu_thread_y(),
             __cxo_cpu_thread_z());
}

/// For a kernel that may have started before the fault.
CXO_PRIMITIVE bool __cxo_gpu_stream_faulted() noexcept {
  const volatile abi::StreamState *Stream = gpuStream();
  return Stream && Stream->Faulted != 0;
}

/// How far below the kernel's entry the stack may grow. Whoever launches an entry point without
/// cxo's runtime answers for its stack.
CXO_PRIMITIVE std::uint32_t __cxo_stack_bytes() noexcept {
  if (!detail::on_gpu())
    return cpuBlock()->StackBytes;
  const abi::StreamState *Stream = gpuStream();
  return Stream ? Stream->StackBytes : 1U << 30;
}
