// Follows threads through barriers, to learn what those order and to find divergent ones
// (synccheck). Each service notes the thread's arrival, lets the ordinary one do the waiting, and
// then gives the thread what the phase's arrivals knew.
#include "runtime/cpu/sanitizer/Checker.h"

#include <cstring>
#include <utility>

namespace cxo::rt::cpu::sanitizer {
namespace {

const PhasePtr &opened(PhasePtr &Slot) { return Slot ? Slot : Slot = std::make_shared<Phase>(); }

/// Shuffles and votes pass values, and order no memory.
bool ordersMemory(detail::warp_op Op) {
  return Op == detail::warp_op::sync || Op == detail::warp_op::matrix;
}

} // namespace

void Checker::interceptWaits() {
  Barrier = [](const abi::CpuBlock *Block, std::uint32_t Site, detail::barrier_op Op,
               std::uint32_t Id, std::uint32_t Threads, bool Vote) {
    Checker &Self = of(Block);
    Self.guarded([&] { Self.arriveAtBarrier(Site, Op, Id, Threads); });
    const std::uint32_t Votes = Calls.Barrier(Block, Site, Op, Id, Threads, Vote);
    if (Op != detail::barrier_op::arrive)
      Self.guarded([&] { Self.leave(Self.current().Awaited); });
    return Votes;
  };

  Exchange = [](const abi::CpuBlock *Block, std::uint32_t Site, detail::warp_op Op,
                std::uint32_t Lanes, auto... Rest) -> std::uint32_t {
    if (!ordersMemory(Op))
      return Calls.Exchange(Block, Site, Op, Lanes, Rest...);
    Checker &Self = of(Block);
    ThreadState &Lane = Self.current();
    Self.guarded([&] {
      Lane.Awaited = opened(Self.warpMeeting(Op, Lanes));
      Self.Order.arrive(*Lane.Awaited, Lane);
    });
    const std::uint32_t Present = Calls.Exchange(Block, Site, Op, Lanes, Rest...);
    Self.guarded([&] {
      // No lane can come to the next meeting before one has left this.
      if (PhasePtr &Open = Self.warpMeeting(Op, Lanes); Open == Lane.Awaited)
        Open.reset();
      Self.leave(Lane.Awaited);
    });
    return Present;
  };

  GangArrive = [](const abi::CpuBlock *Block, std::uint32_t Site, detail::gang_kind Kind) {
    Calls.GangArrive(Block, Site, Kind);
    of(Block).guarded([&] { of(Block).arriveAtGang(Kind); });
  };
  GangWait = [](const abi::CpuBlock *Block, std::uint32_t Site, detail::gang_kind Kind) {
    Calls.GangWait(Block, Site, Kind);
    Checker &Self = of(Block);
    Self.guarded([&] { Self.leave(Self.current().Gangs[static_cast<int>(Kind)]); });
  };

  MbarrierUpdate = [](const abi::CpuBlock *Block, std::uint32_t Site, std::uint64_t *Word,
                      std::uint32_t Arrivals, auto... Rest) -> bool {
    const bool Parity = Calls.MbarrierUpdate(Block, Site, Word, Arrivals, Rest...);
    Checker &Self = of(Block);
    Self.guarded([&] {
      MbarrierState &State = Self.current().Owner->Owner->Mbarriers[Word];
      // Bytes release only where the one who counts them says so.
      if (Self.takeNote(0).Releases || Arrivals > 0)
        Self.Order.arrive(State.Open, Self.current());
      if (mbarrierParity(Word) != Parity) {
        State.Ended = join(State.Ended, Self.Order.outcome(State.Open));
        State.Open = {};
      }
    });
    return Parity;
  };
  MbarrierWait = [](const abi::CpuBlock *Block, std::uint32_t Site, const std::uint64_t *Word,
                    auto... Rest) -> bool {
    if (!Calls.MbarrierWait(Block, Site, Word, Rest...))
      return false;
    ThreadState &Waiter = of(Block).current();
    of(Block).guarded(
        [&] { Waiter.Known = join(Waiter.Known, Waiter.Owner->Owner->Mbarriers[Word].Ended); });
    return true;
  };
}

void Checker::arriveAt(Gate &At, PhasePtr &Into, std::uint64_t Needed) {
  Into = opened(At.Open);
  Order.arrive(*Into, current(), takeNote(abi::Releases).Releases);
  if (++At.Arrived == Needed)
    At = {};
}

void Checker::arriveAtBarrier(std::uint32_t Site, detail::barrier_op Op, std::uint32_t Id,
                              std::uint32_t Threads) {
  ThreadState &Self = current();
  BlockState &Member = *Self.Owner;
  WarpState &Warp = Member.Warps[Runner->current().Index / WarpSize];
  if (Id != 0) {
    Order.arrive(Warp.Gathering, Self);
    Warp.Gathered.push_back(&Self);
    Warp.Heading = {Id, Threads, Site};
    return countWarp(Member, Warp);
  }

  Gate &At = Member.Barriers[0];
  if (Op == detail::barrier_op::sync_aligned) {
    if (At.Site == NoSite) {
      At.Site = Site;
      At.First = Self.Number;
    }
    // The barrier itself faults if the lanes of one warp differ, and lets whole warps pass.
    const bool StartsWarp = std::exchange(Warp.AlignedIn, opened(At.Open)) != At.Open;
    if (StartsWarp && At.Site != Site && noteDivergence(Site, At.Site))
      Found.print(Tool::Synccheck,
                  {{siteOf(Site), "the block's threads wait at different barriers"},
                   byThread(Site, Self.Number),
                   {siteOf(At.Site), describe(At.First) + " waits at this one"}});
  }
  arriveAt(At, Self.Awaited, Member.Threads.size());
}

void Checker::countWarp(BlockState &Member, WarpState &Warp) {
  if (Warp.Gathered.empty() || Warp.Gathered.size() < Warp.Live)
    return;
  const auto [Id, Threads, Site] = Warp.Heading;
  const ThreadNumber Lane = Warp.Gathered.front()->Number;
  Gate &At = Member.Barriers[Id];
  if (At.Site == NoSite)
    At = {.Open = nullptr, .Site = Site, .Threads = Threads, .First = Lane};
  if (At.Threads != Threads && noteDivergence(Site, At.Site))
    Found.print(Tool::Synccheck,
                {{siteOf(Site), concat("named barrier ", Id, " is for ", Threads,
                                       " threads here, and for ", At.Threads, " in another warp")},
                 byThread(Site, Lane),
                 {siteOf(At.Site), describe(At.First) + " arrives here"}});
  opened(At.Open)->absorb(Warp.Gathering);
  for (ThreadState *Each : std::exchange(Warp.Gathered, {}))
    Each->Awaited = At.Open;
  if ((At.Arrived += WarpSize) >= Threads)
    At = {};
}

/// Returns whether to report it, which an earlier launch may have done.
bool Checker::noteDivergence(std::uint32_t Site, std::uint32_t Other) {
  Diverged = true;
  return isNew(Tool::Synccheck, Site, Other);
}

void Checker::arriveAtGang(detail::gang_kind Kind) {
  ThreadState &Self = current();
  GroupState &All = *Self.Owner->Owner;
  const bool Grid = Kind == detail::gang_kind::grid;
  arriveAt(Grid ? All.Grid : All.Blocks[Waits::clusterBlock(*Self.Owner->Real, 0).Index].Cluster,
           Self.Gangs[static_cast<int>(Kind)],
           volume(Grid ? Work.Grid : Work.Cluster) * volume(Work.Block));
}

PhasePtr &Checker::warpMeeting(detail::warp_op Op, std::uint32_t Lanes) {
  return current().Owner->Warps[Runner->current().Index / WarpSize].Meetings[{Op, Lanes}];
}

void Checker::leave(PhasePtr &Awaited) {
  Order.leave(*Awaited, current());
  Awaited.reset();
}

/// The ordinary services fault when threads wait for ever or misuse a barrier.
void Checker::reportStall(const ErrorInfo &Failure) {
  // It follows from what has been reported.
  if (Diverged || !Image)
    return;
  const abi::Table<abi::Site> &Sites = Work.Code.Image.Sites;
  std::uint32_t Site = 0;
  while (Site < Sites.Size &&
         (Sites[Site].File != Failure.File || Sites[Site].Line != Failure.Line))
    ++Site;
  if (!isNew(Tool::Synccheck, Site, Site))
    return;
  const std::string Who = concat("block ", Failure.Block, ", thread ", Failure.Thread);
  const std::size_t Cause = Failure.Message.find(Who + ": ") + Who.size() + std::strlen(": ");
  Found.print(Tool::Synccheck, {{siteOf(Site), Failure.Message.substr(Cause)},
                                {siteOf(Site), concat("in kernel '", Failure.Kernel, "', ", Who)}});
}

} // namespace cxo::rt::cpu::sanitizer
