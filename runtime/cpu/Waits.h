// Barriers, warp collectives and mbarriers on the CPU device.
//
// A thread that has to wait leaves a `Request` and blocks. The thread that completes the meeting
// does the work for all, and wakes them. A group stays on one scheduler, so nothing here locks.
#pragma once

#include "runtime/CpuCalls.h"
#include "runtime/cpu/Scheduler.h"

#include <cxo/detail/simt.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cxo::rt::cpu {

inline constexpr std::uint32_t WarpSize = 32;

/// In the order in which a deadlock is blamed on them: the narrower meeting holds up the wider.
enum class Meeting : std::uint8_t { Mbarrier, Warp, NamedBarrier, Block, Cluster, Grid };

struct Request {
  Thread *Owner = nullptr;
  Request *Next = nullptr;
  Meeting At = Meeting::Block;
  bool Done = false;
  std::uint32_t Site = 0, Answer = 0;

  /// What lanes must agree on to meet. `BarrierId` is 0 unless they go on to a named barrier.
  struct Kind {
    detail::warp_op Op = detail::warp_op::sync;
    std::uint32_t Lanes = 0, BarrierId = 0;
    std::size_t Size = 0;

    bool operator==(const Kind &) const = default;
  } Wanted;
  std::uint32_t Source = 0;
  /// The value to exchange, or the mbarrier.
  const void *Input = nullptr;
  void *Output = nullptr;

  /// For a named barrier.
  std::uint32_t Threads = 0;
  bool ArriveOnly = false;

  /// For each `detail::gang_kind`, the phase in which the thread arrived and has not yet waited.
  std::array<std::optional<std::uint64_t>, 2> GangPhase;
};

/// Requests in the order in which they came.
class RequestList {
public:
  void push(Request &Added);
  Request *first() const { return First; }
  /// Empties the list, whose requests stay linked.
  Request *take();

private:
  Request *First = nullptr, *Last = nullptr;
};

struct Barrier {
  RequestList Waiting;
  std::uint64_t Arrived = 0, Phase = 0;
  std::uint32_t Votes = 0;
};

struct WarpWaits {
  /// Lanes that exist and have not ended, that wait in a collective, and that ask who is active.
  std::uint32_t Live = 0, Waiting = 0, Asking = 0;
  /// The first of its lanes to wait at the block's barrier.
  const Request *AtBarrier = nullptr;
};

struct BlockWaits {
  std::vector<Request> Requests;
  std::array<WarpWaits, 32> Warps;
  std::array<Barrier, 16> Barriers;
  /// In a cluster's first block, the cluster's.
  Barrier Cluster;
  RequestList AtMbarriers;
  /// The sites of the first two `block::sync` calls that different warps passed as one.
  std::optional<std::array<std::uint32_t, 2>> Strays;
};

class Waits final : public WaitState {
public:
  /// Those of the current thread's group.
  static Waits &of(const abi::CpuBlock *Block);

  explicit Waits(Scheduler &Runner) : Runner(Runner) {}

  void reset(Group &Starting) override;
  void threadEnded(Thread &Ended) override;
  Stall explain(const Thread &First) const override;

  BlockWaits &of(const Block &Member) { return Blocks[Member.Index]; }
  WarpWaits &warpOf(const Thread &Lane) { return of(*Lane.Owner).Warps[Lane.Index / WarpSize]; }
  Barrier &gangBarrier(const Block &Member, detail::gang_kind Kind);
  /// The block of that rank in `Member`'s cluster.
  static Block &clusterBlock(const Block &Member, std::uint32_t Rank);

  Request &request() { return of(*Runner.current().Owner).Requests[Runner.current().Index]; }
  /// Starts the current thread's request.
  Request &begin(Meeting At, std::uint32_t Site);
  /// Blocks unless the request is done, and returns its answer.
  std::uint32_t await(Request &Mine);
  void finish(Request &Met, std::uint32_t Answer);
  void finishAll(RequestList &List, std::uint32_t Answer);

  /// Joins the lanes that `Mine.Wanted` names.
  std::uint32_t meetInWarp(Request &Mine);
  /// Completes the collective that `Asked` waits in, if all its lanes are there or have ended.
  void tryWarpMeeting(Request &Asked);
  /// Counts a warp whose lanes have met for a named barrier.
  void warpReachedBarrier(Request *Lanes, std::uint32_t Present);
  /// Faults if the block's barrier waits only for threads that have ended.
  void checkBlockBarrier(const Block &Member);

  Stall explainRequest(const Request &Stuck) const;
  /// Blames the earlier of two barriers that threads took for one.
  Stall explainStrays(const Thread &Culprit, std::array<std::uint32_t, 2> Sites) const;
  [[noreturn]] void fault(const Stall &Why) {
    Runner.fault(*Why.Culprit, Why.Site, Why.Cause.data());
  }
  [[noreturn]] void fault(std::uint32_t Site, std::string_view Cause) {
    Runner.fault(Runner.current(), Site, Cause);
  }

  Scheduler &Runner;

private:
  Group *Members = nullptr;
  std::vector<BlockWaits> Blocks;
  Barrier Grid;
};

// The members of `abi::CpuCalls` with these names.
std::uint32_t barrier(const abi::CpuBlock *Block, std::uint32_t Site, detail::barrier_op Op,
                      std::uint32_t Id, std::uint32_t Threads, bool Vote) noexcept;
std::uint32_t exchange(const abi::CpuBlock *Block, std::uint32_t Site, detail::warp_op Op,
                       std::uint32_t Lanes, std::uint32_t Source, const void *Input,
                       std::size_t Size, void *Output) noexcept;
std::uint32_t activeLanes(const abi::CpuBlock *Block, std::uint32_t Site) noexcept;
void gangArrive(const abi::CpuBlock *Block, std::uint32_t Site, detail::gang_kind Kind) noexcept;
void gangWait(const abi::CpuBlock *Block, std::uint32_t Site, detail::gang_kind Kind) noexcept;
void *mapShared(const abi::CpuBlock *Block, std::uint32_t Site, const void *Local,
                std::uint32_t Rank) noexcept;
void mbarrierInit(std::uint64_t *Word, std::uint32_t Arrivals) noexcept;
bool mbarrierUpdate(const abi::CpuBlock *Block, std::uint32_t Site, std::uint64_t *Word,
                    std::uint32_t Arrivals, std::uint32_t Drops, std::int32_t Bytes) noexcept;
bool mbarrierWait(const abi::CpuBlock *Block, std::uint32_t Site, const std::uint64_t *Word,
                  bool Parity, bool MayBlock) noexcept;

/// That of the barrier's current phase.
bool mbarrierParity(const std::uint64_t *Word);
/// What the barrier's current phase still waits for.
std::string describeMbarrier(const std::uint64_t *Word);

} // namespace cxo::rt::cpu
