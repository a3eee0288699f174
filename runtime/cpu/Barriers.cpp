// The barriers of blocks, clusters and grids on the CPU device.
//
// A GPU lets such a barrier open without the threads that have returned, and CUDA does not promise
// that. Here it stays shut and is reported.
#include "runtime/cpu/Waits.h"

#include <bit>

namespace cxo::rt::cpu {
namespace {

/// A warp whose lanes are at different aligned barriers is undefined on a GPU. Whole warps may be,
/// so that is only remembered, to explain a later deadlock.
void checkAlignment(Waits &All, Request &Mine) {
  const Thread &Self = *Mine.Owner;
  BlockWaits &State = All.of(*Self.Owner);
  const Request *&InWarp = All.warpOf(Self).AtBarrier;
  if (!InWarp)
    InWarp = &Mine;
  if (InWarp->Site != Mine.Site)
    All.fault(All.explainStrays(Self, {InWarp->Site, Mine.Site}));
  if (const Request *First = State.Barriers[0].Waiting.first();
      First->Site != Mine.Site && !State.Strays)
    State.Strays = {First->Site, Mine.Site};
}

std::uint32_t syncBlock(Waits &All, std::uint32_t Site, bool Aligned, bool Vote) {
  Request &Mine = All.begin(Meeting::Block, Site);
  const Block &Member = *Mine.Owner->Owner;
  BlockWaits &State = All.of(Member);
  Barrier &Gate = State.Barriers[0];
  Gate.Waiting.push(Mine);
  Gate.Votes += Vote;
  if (Aligned)
    checkAlignment(All, Mine);
  if (++Gate.Arrived == Member.Threads.size()) {
    All.finishAll(Gate.Waiting, Gate.Votes);
    Gate = {};
    for (WarpWaits &Warp : State.Warps)
      Warp.AtBarrier = nullptr;
  }
  All.checkBlockBarrier(Member);
  return All.await(Mine);
}

std::uint64_t gangSize(const Block &Member, detail::gang_kind Kind) {
  const abi::Dim3 Dim =
      Kind == detail::gang_kind::grid ? Member.Abi.GridDim : Member.Abi.ClusterDim;
  return std::uint64_t{Dim.X} * Dim.Y * Dim.Z * Member.Threads.size();
}

} // namespace

void Waits::checkBlockBarrier(const Block &Member) {
  // Other blocks may be spinning on this one, so waiting for a deadlock could be for ever.
  const Barrier &Gate = of(Member).Barriers[0];
  if (Gate.Arrived > 0 && Gate.Arrived == Member.Live)
    fault(explainRequest(*Gate.Waiting.first()));
}

void Waits::warpReachedBarrier(Request *Lanes, std::uint32_t Present) {
  const Request &Leader = Lanes[std::countr_zero(Present)];
  Barrier &Gate = of(*Leader.Owner->Owner).Barriers[Leader.Wanted.BarrierId];
  for (; Present != 0; Present &= Present - 1) {
    Request &Lane = Lanes[std::countr_zero(Present)];
    Lane.At = Meeting::NamedBarrier;
    if (Lane.ArriveOnly)
      finish(Lane, 0);
    else
      Gate.Waiting.push(Lane);
  }
  // The hardware counts whole warps.
  Gate.Arrived += WarpSize;
  if (Gate.Arrived >= Leader.Threads) {
    finishAll(Gate.Waiting, 0);
    Gate = {};
  }
}

std::uint32_t barrier(const abi::CpuBlock *Block, std::uint32_t Site, detail::barrier_op Op,
                      std::uint32_t Id, std::uint32_t Threads, bool Vote) noexcept {
  Waits &All = Waits::of(Block);
  if (Id == 0)
    return syncBlock(All, Site, Op == detail::barrier_op::sync_aligned, Vote);
  Request &Mine = All.begin(Meeting::Warp, Site);
  Mine.Wanted = {.Lanes = ~0U, .BarrierId = Id};
  Mine.Threads = Threads;
  Mine.ArriveOnly = Op == detail::barrier_op::arrive;
  return All.meetInWarp(Mine);
}

void gangArrive(const abi::CpuBlock *Block, std::uint32_t Site, detail::gang_kind Kind) noexcept {
  Waits &All = Waits::of(Block);
  Request &Mine = All.request();
  std::optional<std::uint64_t> &Phase = Mine.GangPhase[static_cast<int>(Kind)];
  if (Phase)
    All.fault(Site, "this thread arrives at the barrier again without having waited");
  Barrier &Gate = All.gangBarrier(*Mine.Owner->Owner, Kind);
  Phase = Gate.Phase;
  if (++Gate.Arrived == gangSize(*Mine.Owner->Owner, Kind)) {
    Gate.Arrived = 0;
    ++Gate.Phase;
    All.finishAll(Gate.Waiting, 0);
  }
}

void gangWait(const abi::CpuBlock *Block, std::uint32_t Site, detail::gang_kind Kind) noexcept {
  Waits &All = Waits::of(Block);
  Request &Mine =
      All.begin(Kind == detail::gang_kind::grid ? Meeting::Grid : Meeting::Cluster, Site);
  std::optional<std::uint64_t> &Phase = Mine.GangPhase[static_cast<int>(Kind)];
  if (!Phase)
    All.fault(Site, "this thread waits at the barrier without having arrived");
  if (Barrier &Gate = All.gangBarrier(*Mine.Owner->Owner, Kind); Gate.Phase == *Phase) {
    Gate.Waiting.push(Mine);
    All.await(Mine);
  }
  Phase.reset();
}

void *mapShared(const abi::CpuBlock *Block, std::uint32_t Site, const void *Local,
                std::uint32_t Rank) noexcept {
  Scheduler &Runner = Scheduler::of(Block);
  const Thread &Self = Runner.current();
  // An empty slice may start at the very end.
  if (!abi::isShared(*Block, Local) && Local != Block->DynamicShared + Block->DynamicSharedBytes)
    Runner.fault(Self, Site, "the address to map is not in this block's shared memory");
  return Waits::clusterBlock(*Self.Owner, Rank).Abi.Shared +
         (static_cast<const char *>(Local) - Block->Shared);
}

} // namespace cxo::rt::cpu
