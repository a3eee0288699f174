// A checked launch's blocks and threads.
#include "runtime/cpu/sanitizer/Checker.h"

#include <algorithm>

namespace cxo::rt::cpu::sanitizer {
namespace {

std::uint64_t rankOf(dim3 Place, dim3 Within) {
  return (std::uint64_t{Place.z} * Within.y + Place.y) * Within.x + Place.x;
}

dim3 placeOf(std::uint64_t Rank, dim3 Within) {
  return {static_cast<unsigned>(Rank % Within.x), static_cast<unsigned>(Rank / Within.x % Within.y),
          static_cast<unsigned>(Rank / Within.x / Within.y)};
}

dim3 operator/(dim3 A, dim3 B) { return {A.x / B.x, A.y / B.y, A.z / B.z}; }

} // namespace

Checker::Checker(GlobalMemory &Memory, Findings &Found, const Launch &Work,
                 const abi::CheckedImage *Image, bool Late)
    : abi::CpuCalls(Calls), Memory(Memory), Found(Found), Work(Work), Image(Image), Late(Late),
      Order(volume(Work.Grid) * volume(Work.Block), volume(Work.Block),
            volume(Work.Cluster) * volume(Work.Block)) {
  Allocate = [](const abi::CpuBlock *Block, std::size_t Size) { return of(Block).allocate(Size); };
  Free = [](const abi::CpuBlock *Block, void *Start) {
    of(Block).guarded([&] { of(Block).release(Start); });
  };
  Fault = [](const abi::CpuBlock *Block, auto... Rest) -> void {
    of(Block).Raised = true;
    Calls.Fault(Block, Rest...);
  };
  if (Image)
    interceptWaits();
}

void Checker::run(Job &Shared, Scheduler &On) {
  abi::Kernel Intercepted = Work.Kernel;
  Intercepted.Cpu = [](const abi::CpuBlock *Block, void *const *Args, auto... Id) -> void {
    Running->runThread(Block, Args, {Id...});
  };
  const Launch Checked = {.Descriptor = Work.Descriptor,
                          .Kernel = Intercepted,
                          .Code = Work.Code,
                          .Flags = Work.Flags,
                          .Grid = Work.Grid,
                          .Block = Work.Block,
                          .Cluster = Work.Cluster,
                          .SharedBytes = Work.SharedBytes,
                          .Cooperative = Work.Cooperative,
                          .Arguments = Work.Arguments};
  Job Alone = {.Work = Checked,
               .DeviceHeap = Shared.DeviceHeap,
               .StackBytes = Shared.StackBytes,
               .FiberBytes = Shared.FiberBytes,
               .GroupDim = Shared.GroupDim,
               .Groups = Shared.Groups,
               .Schedulers = 1,
               .Id = Shared.Id};
  Runner = &On;
  Running = this;
  On.run(Alone);
  Running = nullptr;
  Memory.forgetAccesses();
  if (!Alone.Failure)
    return;
  if (Alone.Failure->Kind == error_kind::fault && !Raised && !Stop)
    reportStall(*Alone.Failure);
  Shared.stop(std::move(*Alone.Failure));
}

void Checker::runThread(const abi::CpuBlock *Block, void *const *Args, abi::Dim3 Id) {
  // The scheduler sets the ordinary table again for each block.
  const_cast<abi::CpuBlock *>(Block)->Calls = this;
  if (Image)
    guarded([&] {
      // A group's threads start in order.
      if (const Thread &Self = Runner->current(); Self.Index == 0 && Self.Owner->Index == 0)
        beginGroup(Groups[Self.Owner->Owner], *Self.Owner->Owner);
      current().Owner->Started = true;
    });
  Work.Kernel.Cpu(Block, Args, Id.X, Id.Y, Id.Z);
  if (Image)
    guarded([&] { endThread(current()); });
}

void Checker::beginGroup(GroupState &Fresh, const Group &Real) {
  CachedFor = nullptr;
  Fresh = {};
  Fresh.Blocks.resize(Real.Blocks.size());
  for (const Block &Member : Real.Blocks) {
    BlockState &State = Fresh.Blocks[Member.Index];
    State.Real = &Member;
    State.Owner = &Fresh;
    State.Threads.resize(Member.Threads.size());
    State.Warps.resize((Member.Threads.size() + WarpSize - 1) / WarpSize);
    const ThreadNumber First = firstThreadOf(Member.Abi.BlockId);
    for (const Thread &Each : Member.Threads) {
      State.Threads[Each.Index].Number = First + Each.Index;
      State.Threads[Each.Index].Owner = &State;
      ++State.Warps[Each.Index / WarpSize].Live;
    }
  }
}

void Checker::endThread(ThreadState &Self) {
  BlockState &Member = *Self.Owner;
  WarpState &Warp = Member.Warps[Runner->current().Index / WarpSize];
  --Warp.Live;
  countWarp(Member, Warp);
  if (volume(Work.Cluster) > 1) {
    Member.AtExit = join(Member.AtExit, Self.Known);
    if (Member.Real->Live == 1)
      checkVisitors(Member);
  }
}

ThreadState &Checker::current() {
  if (const Thread &Self = Runner->current(); &Self != CachedFor) {
    Cached = &Groups.at(Self.Owner->Owner).Blocks[Self.Owner->Index].Threads[Self.Index];
    CachedFor = &Self;
  }
  return *Cached;
}

ThreadNumber Checker::firstThreadOf(abi::Dim3 BlockId) const {
  const dim3 Id = {BlockId.X, BlockId.Y, BlockId.Z}, Dim = Work.Cluster;
  const std::uint64_t Rank = rankOf(Id / Dim, Work.Grid / Dim) * volume(Dim) +
                             rankOf({Id.x % Dim.x, Id.y % Dim.y, Id.z % Dim.z}, Dim);
  return Rank * volume(Work.Block);
}

std::string Checker::describe(ThreadNumber Number) const {
  const dim3 Dim = Work.Cluster;
  const std::uint64_t Rank = Number / volume(Work.Block);
  const dim3 Cluster = placeOf(Rank / volume(Dim), Work.Grid / Dim);
  const dim3 Inner = placeOf(Rank % volume(Dim), Dim);
  const dim3 Id = {Cluster.x * Dim.x + Inner.x, Cluster.y * Dim.y + Inner.y,
                   Cluster.z * Dim.z + Inner.z};
  return concat("block ", Id, ", thread ", placeOf(Number % volume(Work.Block), Work.Block));
}

const abi::Site &Checker::siteOf(std::uint32_t Index) const {
  static constexpr abi::Site Unknown = {"<unknown>", "", 0, detail::site_kind::message};
  const abi::Table<abi::Site> &Sites = Work.Code.Image.Sites;
  return Index < Sites.Size ? Sites[Index] : Unknown;
}

bool Checker::isNew(Tool By, std::uint32_t Site, std::uint32_t Other) {
  return Found.runs(By) && Found.isNew(By, Work.Kernel.Name, siteOf(Site), siteOf(Other));
}

Remark Checker::byThread(std::uint32_t Site, ThreadNumber Number) const {
  return {siteOf(Site), concat("in kernel '", Work.Kernel.Name, "', ", describe(Number))};
}

void Checker::stopLaunch() {
  abi::FaultRecord Where = {};
  if (Image)
    Runner->fault(Runner->current(), Stop->Site, Stop->Cause);
  Where.Site = Stop->Site;
  Runner->fault(Where, Stop->Cause);
}

} // namespace cxo::rt::cpu::sanitizer
