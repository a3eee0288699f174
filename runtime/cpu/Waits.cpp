// What all the waiting primitives share: a group's state, requests, and the words for a deadlock.
#include "runtime/cpu/Waits.h"

#include "runtime/Error.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <new>
#include <utility>

namespace cxo::rt::cpu {
namespace {

template <class... Types> Stall stall(const Thread &Culprit, std::uint32_t Site, Types... Parts) {
  Stall Result = {.Culprit = &Culprit, .Site = Site, .Cause = {}};
  concat(Parts...).copy(Result.Cause.data(), Result.Cause.size() - 1);
  return Result;
}

Stall unreached(const Request &Stuck, std::uint64_t Arrived, std::uint64_t Needed,
                std::uint64_t Ended, const char *Whose) {
  return stall(*Stuck.Owner, Stuck.Site, "only ", Arrived, " of the ", Whose, "'s ", Needed,
               " threads reach this barrier; the others ",
               Arrived + Ended >= Needed ? "have returned"
               : Ended > 0               ? "have returned or wait elsewhere"
                                         : "wait elsewhere");
}

} // namespace

void RequestList::push(Request &Added) {
  Added.Next = nullptr;
  (First ? Last->Next : First) = &Added;
  Last = &Added;
}

Request *RequestList::take() { return std::exchange(First, nullptr); }

Waits &Waits::of(const abi::CpuBlock *Block) {
  Scheduler &Runner = Scheduler::of(Block);
  Group &Members = *Runner.current().Owner->Owner;
  if (!Members.Waits) [[unlikely]] {
    try {
      auto Fresh = std::make_unique<Waits>(Runner);
      Fresh->reset(Members);
      Members.Waits = std::move(Fresh);
    } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): a fault never returns
    }
    if (!Members.Waits)
      Runner.fault(Runner.current(), ~0U, "the CPU device is out of memory");
  }
  return static_cast<Waits &>(*Members.Waits);
}

void Waits::reset(Group &Starting) {
  Members = &Starting;
  Grid = {};
  Blocks.resize(Starting.Blocks.size());
  for (Block &Member : Starting.Blocks) {
    BlockWaits &State = of(Member);
    std::vector<Request> Requests = std::move(State.Requests);
    State = {};
    State.Requests = std::move(Requests);
    State.Requests.resize(Member.Threads.size());
    for (Thread &Each : Member.Threads) {
      State.Requests[Each.Index].Owner = &Each;
      State.Requests[Each.Index].GangPhase = {};
      if (Each.State != Thread::Status::Ended)
        warpOf(Each).Live |= 1U << Each.Index % WarpSize;
    }
  }
}

void Waits::threadEnded(Thread &Ended) {
  WarpWaits &Warp = warpOf(Ended);
  Warp.Live &= ~(1U << Ended.Index % WarpSize);
  Request *Lanes = &of(*Ended.Owner).Requests[Ended.Index / WarpSize * WarpSize];
  for (std::uint32_t Left = Warp.Waiting; Left != 0; Left &= (Left - 1) & Warp.Waiting)
    tryWarpMeeting(Lanes[std::countr_zero(Left)]);
  checkBlockBarrier(*Ended.Owner);
}

Block &Waits::clusterBlock(const Block &Member, std::uint32_t Rank) {
  const abi::Dim3 Id = Member.Abi.BlockId, Dim = Member.Abi.ClusterDim;
  return Member.Owner->at({Id.X / Dim.X * Dim.X + Rank % Dim.X,
                           Id.Y / Dim.Y * Dim.Y + Rank / Dim.X % Dim.Y,
                           Id.Z / Dim.Z * Dim.Z + Rank / Dim.X / Dim.Y});
}

Barrier &Waits::gangBarrier(const Block &Member, detail::gang_kind Kind) {
  return Kind == detail::gang_kind::grid ? Grid : of(clusterBlock(Member, 0)).Cluster;
}

Request &Waits::begin(Meeting At, std::uint32_t Site) {
  Request &Mine = request();
  Mine.At = At;
  Mine.Site = Site;
  Mine.Done = false;
  return Mine;
}

std::uint32_t Waits::await(Request &Mine) {
  if (!Mine.Done)
    Runner.block(Mine.Site);
  assert(Mine.Done && "only finishing its request wakes a thread");
  return Mine.Answer;
}

void Waits::finish(Request &Met, std::uint32_t Answer) {
  Met.Done = true;
  Met.Answer = Answer;
  if (Met.Owner->State == Thread::Status::Blocked)
    Runner.wake(*Met.Owner);
}

void Waits::finishAll(RequestList &List, std::uint32_t Answer) {
  for (Request *Each = List.take(); Each; Each = Each->Next)
    finish(*Each, Answer);
}

Stall Waits::explain(const Thread &First) const {
  const Request *Blamed = &Blocks[First.Owner->Index].Requests[First.Index];
  for (const BlockWaits &State : Blocks)
    for (const Request &Each : State.Requests)
      if (Each.Owner->State == Thread::Status::Blocked && Each.At < Blamed->At)
        Blamed = &Each;
  return explainRequest(*Blamed);
}

Stall Waits::explainRequest(const Request &Stuck) const {
  const Thread &Culprit = *Stuck.Owner;
  const Block &Member = *Culprit.Owner;
  const BlockWaits &State = Blocks[Member.Index];
  const std::uint64_t Size = Member.Threads.size();
  switch (Stuck.At) {
  case Meeting::Mbarrier:
    return stall(Culprit, Stuck.Site, "this mbarrier's phase never ends: it still expects ",
                 describeMbarrier(static_cast<const std::uint64_t *>(Stuck.Input)));
  case Meeting::Warp: {
    const WarpWaits &Warp = State.Warps[Culprit.Index / WarpSize];
    const Request *Lanes = &State.Requests[Culprit.Index / WarpSize * WarpSize];
    std::uint32_t Missing = Stuck.Wanted.Lanes & Warp.Live;
    for (std::uint32_t Lane = 0; Lane < WarpSize; ++Lane)
      if ((Warp.Waiting >> Lane & 1) && Lanes[Lane].Wanted == Stuck.Wanted)
        Missing &= ~(1U << Lane);
    return stall(Culprit, Stuck.Site, std::popcount(Missing),
                 " of the lanes that this call waits for never make it with the same mask, ",
                 "among them lane ", std::countr_zero(Missing));
  }
  case Meeting::NamedBarrier:
    return unreached(Stuck, State.Barriers[Stuck.Wanted.BarrierId].Arrived, Stuck.Threads,
                     Size - Member.Live, "named barrier");
  case Meeting::Block:
    if (State.Strays)
      return explainStrays(Culprit, *State.Strays);
    return unreached(Stuck, State.Barriers[0].Arrived, Size, Size - Member.Live, "block");
  case Meeting::Cluster: {
    const abi::Dim3 Dim = Member.Abi.ClusterDim;
    const std::uint32_t Count = Dim.X * Dim.Y * Dim.Z;
    std::uint64_t Ended = 0;
    for (std::uint32_t Rank = 0; Rank < Count; ++Rank)
      Ended += Size - clusterBlock(Member, Rank).Live;
    return unreached(Stuck, Blocks[clusterBlock(Member, 0).Index].Cluster.Arrived, Count * Size,
                     Ended, "cluster");
  }
  case Meeting::Grid:
    break;
  }
  const std::uint64_t Total = Blocks.size() * Size;
  return unreached(Stuck, Grid.Arrived, Total, Total - Members->Live, "grid");
}

Stall Waits::explainStrays(const Thread &Culprit, std::array<std::uint32_t, 2> Sites) const {
  const abi::Table<abi::Site> &Table = Runner.job().Work.Code.Image.Sites;
  // Threads that skip a barrier meet the others at a later one.
  if (Table[Sites[1]].Line < Table[Sites[0]].Line)
    std::swap(Sites[0], Sites[1]);
  return stall(Culprit, Sites[0], "only some of the block's threads reach this barrier; ",
               "others are at the one at ", Table[Sites[1]].File, ":", Table[Sites[1]].Line);
}

} // namespace cxo::rt::cpu
