// The functions behind `abi::CpuCalls`.
#include "runtime/cpu/Printf.h"
#include "runtime/cpu/Rounding.h"
#include "runtime/cpu/Scheduler.h"
#include "runtime/cpu/Waits.h"

#include <chrono>
#include <cstdio>

namespace cxo::rt::cpu {
namespace {

void fault(const abi::CpuBlock *Block, std::uint32_t Site, std::uint64_t A, std::uint64_t B,
           std::uint32_t X, std::uint32_t Y, std::uint32_t Z) noexcept {
  abi::FaultRecord Where = {};
  Where.A = A;
  Where.B = B;
  Where.Block = Block->BlockId;
  // A block that runs its successors' threads counts on past its own.
  Where.Block.X += X / Block->BlockDim.X;
  Where.Thread = {X % Block->BlockDim.X, Y, Z};
  Where.Site = Site;
  Scheduler::of(Block).fault(Where);
}

void poll(const abi::CpuBlock *Block) noexcept { Scheduler::of(Block).poll(); }

void *allocate(const abi::CpuBlock *Block, std::size_t Size) noexcept {
  return Scheduler::of(Block).job().DeviceHeap.allocate(Size);
}

void release(const abi::CpuBlock *Block, void *Memory) noexcept {
  Scheduler::of(Block).job().DeviceHeap.release(Memory);
}

void writeText(const char *Text) noexcept { std::fputs(Text, stdout); }

int printPacked(const char *Format, const void *Args) noexcept {
  std::string Text;
  const int Used = formatPacked(Text, Format, Args);
  std::fwrite(Text.data(), 1, Text.size(), stdout);
  return Used;
}

bool isOnStack(const abi::CpuBlock *Block, const void *Pointer) noexcept {
  return Scheduler::of(Block).running().holds(reinterpret_cast<std::uintptr_t>(Pointer));
}

std::uint64_t launchId(const abi::CpuBlock *Block) noexcept {
  return Scheduler::of(Block).job().Id;
}

std::uint64_t nanoseconds() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void yield(const abi::CpuBlock *Block) noexcept { Scheduler::of(Block).yield(); }

void spin(const abi::CpuBlock *Block, std::uint32_t Site, std::uint32_t Fresh,
          const void *const *Reads, std::uint32_t Count) noexcept {
  Scheduler::of(Block).spin(Site, Fresh != 0, {Reads, Count});
}

} // namespace

const abi::CpuCalls Calls = {
    .Fault = fault,
    .Poll = poll,
    .Allocate = allocate,
    .Free = release,
    .Write = writeText,
    .Printf = printPacked,
    .IsOnStack = isOnStack,
    .LaunchId = launchId,
    .Nanoseconds = nanoseconds,
    .RoundedFloat = roundedFloat,
    .RoundedDouble = roundedDouble,
    .Yield = yield,
    .Barrier = barrier,
    .Exchange = exchange,
    .ActiveLanes = activeLanes,
    .GangArrive = gangArrive,
    .GangWait = gangWait,
    .MapShared = mapShared,
    .MbarrierInit = mbarrierInit,
    .MbarrierUpdate = mbarrierUpdate,
    .MbarrierWait = mbarrierWait,
    .Spin = spin,
};

} // namespace cxo::rt::cpu
