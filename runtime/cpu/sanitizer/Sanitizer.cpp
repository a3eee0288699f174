// The CPU device's sanitizer, and the ways into it from instrumented code.
//
// Launches run one at a time, each on the thread that makes it, so a run's findings are always the
// same and nothing below this file locks.
#include "runtime/Elf.h"
#include "runtime/Runtime.h"
#include "runtime/cpu/CpuDevice.h"
#include "runtime/cpu/sanitizer/Checker.h"

#include <cstdio>
#include <mutex>
#include <utility>

namespace cxo::rt::cpu::sanitizer {
namespace {

class Sanitizer final : public Monitor {
public:
  explicit Sanitizer(bool Late) : Late(Late) {}

  void add(const abi::CheckedImage &Image) {
    const std::scoped_lock Guard(Lock);
    for (const abi::CpuEntry Entry : Image.Entries)
      Images[Entry] = &Image;
    for (const abi::CheckedVariable &Each : Image.Statics)
      Memory.addStatic(Each);
  }

  void *allocate(std::size_t Size, bool Forever) override {
    const std::scoped_lock Guard(Lock);
    const Region *Fresh =
        Memory.allocate(Forever ? RegionKind::Variable : RegionKind::Buffer, Size);
    return Fresh ? reinterpret_cast<void *>(Fresh->Begin) : nullptr;
  }

  bool release(void *Start) noexcept override {
    const std::scoped_lock Guard(Lock);
    Region *Owned = Memory.near(numberOf(Start));
    if (!Owned || Owned->Begin != numberOf(Start))
      return false;
    Memory.release(*Owned);
    return true;
  }

  void hostWrote(const void *To, std::size_t Size) override {
    const std::scoped_lock Guard(Lock);
    if (Region *In = Memory.near(numberOf(To)); In && In->holds(numberOf(To), Size))
      In->markWritten(numberOf(To) - In->Begin, Size);
  }

  void run(Job &Shared) override {
    const std::scoped_lock Guard(Lock);
    const abi::Kernel &Kernel = Shared.Work.Kernel;
    const auto [Entry, IsUnknown] = Images.try_emplace(Kernel.Cpu, nullptr);
    if (IsUnknown)
      std::fprintf(stderr,
                   "cxo: kernel '%s' is not checked: %s was built without --device-sanitize\n",
                   Kernel.Name, Shared.Work.Code.Image.File);
    Checker(Memory, Found, Shared.Work, Entry->second, Late).run(Shared, Runner);
    if (!Entry->second)
      Memory.markAllWritten();
  }

private:
  const bool Late;
  std::mutex Lock;
  Findings Found;
  GlobalMemory Memory{Found.runs(Tool::Initcheck)};
  /// Null for a kernel that is not instrumented.
  std::map<abi::CpuEntry, const abi::CheckedImage *> Images;
  Scheduler Runner;
};

} // namespace
} // namespace cxo::rt::cpu::sanitizer

using namespace cxo;
using namespace cxo::rt::cpu::sanitizer;

void __cxo_sanitize_image(const abi::CheckedImage *Image) noexcept {
  rt::pinFileAt(Image);
  // The dynamic loader runs one initialiser at a time.
  rt::cpu::MonitorSlot &Slot = static_cast<rt::cpu::CpuDevice &>(rt::cpuDevice()).Slot;
  if (!Slot.Installed) // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): nobody could catch it
    Slot.Installed = new Sanitizer(Slot.DeviceUsed);
  static_cast<Sanitizer *>(Slot.Installed.load())->add(*Image);
}

void __cxo_sanitize_access(const abi::CpuBlock *Block, std::uint32_t Site, const char *Origin,
                           const char *Address, std::uint64_t Size, std::uint64_t Align,
                           std::uint32_t Flags) noexcept {
  Checker &Self = Checker::of(Block);
  Self.guarded([&] { Self.access(Site, numberOf(Origin), numberOf(Address), Size, Align, Flags); });
}

void __cxo_sanitize_local(const abi::CpuBlock *Block, std::uint32_t Site, const char *Origin,
                          const char *Address, std::uint64_t Size, std::uint64_t Extent,
                          std::uint32_t Flags) noexcept {
  const std::uint64_t Offset = numberOf(Address) - numberOf(Origin);
  if (Size == 0 || (Offset <= Extent && Size <= Extent - Offset))
    return;
  Checker &Self = Checker::of(Block);
  Self.guarded(
      [&] { Self.overrunLocal(Site, static_cast<std::int64_t>(Offset), Size, Extent, Flags); });
}

void __cxo_sanitize_copy(const abi::CpuBlock *Block, const char *To, const char *From,
                         std::uint64_t Size) noexcept {
  Checker &Self = Checker::of(Block);
  Self.guarded([&] { Self.copy(numberOf(To), numberOf(From), Size); });
}

void __cxo_sanitize_atomic(const abi::CpuBlock *Block, std::uint32_t Site, const char *Address,
                           std::uint64_t Size, std::uint32_t Flags) noexcept {
  Checker &Self = Checker::of(Block);
  Self.guarded([&] { Self.atomic(Site, numberOf(Address), Size, Flags); });
}

void __cxo_sanitize_fence(const abi::CpuBlock *Block, std::uint32_t Flags) noexcept {
  Checker &Self = Checker::of(Block);
  Self.guarded([&] { Self.fence(Flags); });
}

void __cxo_sanitize_ordering(const abi::CpuBlock *Block, std::uint32_t, bool Acquires,
                             bool Releases, std::uint32_t Scope) noexcept {
  Checker::of(Block).current().Noted = {Acquires, Releases, static_cast<scope>(Scope)};
}

void __cxo_sanitize_async_start(const abi::CpuBlock *Block, std::uint32_t Site, const char *Address,
                                std::uint64_t Size) noexcept {
  Checker &Self = Checker::of(Block);
  Self.guarded([&] { Self.startCopy(Site, numberOf(Address), Size); });
}

void __cxo_sanitize_async_commit(const abi::CpuBlock *Block, std::uint32_t) noexcept {
  ++Checker::of(Block).current().CopyGroups;
}

void __cxo_sanitize_async_wait(const abi::CpuBlock *Block, std::uint32_t, std::uint32_t GroupsLeft,
                               bool Everything) noexcept {
  Checker &Self = Checker::of(Block);
  Self.guarded([&] { Self.endCopies(GroupsLeft, Everything); });
}

std::uint32_t __cxo_sanitize_caller(const abi::CpuBlock *Block, std::uint32_t Site) noexcept {
  return std::exchange(Checker::of(Block).current().Caller, Site);
}
