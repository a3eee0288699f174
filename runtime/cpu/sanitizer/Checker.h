// One launch under the sanitizer. It stands between the kernel and the scheduler: as the kernel's
// entry point, as its table of services, and behind the calls of SanitizerCalls.h.
//
// A fault unwinds nothing, so whatever must outlast one, or a wait, is kept here and not on a
// stack.
#pragma once

#include "runtime/cpu/Scheduler.h"
#include "runtime/cpu/Waits.h"
#include "runtime/cpu/sanitizer/Findings.h"
#include "runtime/cpu/sanitizer/Memory.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

namespace cxo::rt::cpu::sanitizer {

inline constexpr std::uint32_t NoSite = ~0U;

using PhasePtr = std::shared_ptr<Phase>;

struct BlockState;

struct ThreadState : ThreadOrder {
  BlockState *Owner = nullptr;
  /// See `__cxo_sanitize_caller`.
  std::uint32_t Caller = NoSite;
  /// Of its plain reads, the last one's address and the count.
  std::uintptr_t LastRead = 0;
  std::uint32_t Reads = 0;

  /// See `__cxo_sanitize_ordering`.
  struct Note {
    bool Acquires, Releases;
    scope Within;
  };
  std::optional<Note> Noted;

  struct Copy {
    Region *In;
    std::uintptr_t Address;
    std::uint64_t Size, Group;
    std::uint32_t Site;
  };
  /// Those that it has started and not waited for, the oldest first.
  std::vector<Copy> Copies;
  std::uint64_t CopyGroups = 0;

  /// The phase that it waits for, and those of each `detail::gang_kind` in which it has arrived.
  PhasePtr Awaited;
  std::array<PhasePtr, 2> Gangs;
};

/// A barrier that opens after a number of arrivals.
struct Gate {
  PhasePtr Open;
  std::uint64_t Arrived = 0;
  /// Of the phase's first arrival.
  std::uint32_t Site = NoSite, Threads = 0;
  ThreadNumber First = 0;
};

struct WarpState {
  std::uint32_t Live = 0;
  /// By operation and mask.
  std::map<std::pair<detail::warp_op, std::uint32_t>, PhasePtr> Meetings;
  /// Lanes at a named barrier, which counts them once the whole warp is there.
  Phase Gathering;
  std::vector<ThreadState *> Gathered;
  struct {
    std::uint32_t Id, Threads, Site;
  } Heading = {};
  /// The last phase of the block's barrier that a lane came to through `block::sync`.
  PhasePtr AlignedIn;
};

struct MbarrierState {
  Phase Open;
  Clock Ended;
};

struct GroupState;

struct BlockState {
  const Block *Real = nullptr;
  GroupState *Owner = nullptr;
  bool Started = false;
  std::vector<ThreadState> Threads;
  std::vector<WarpState> Warps;
  /// In order of address; the last is the dynamic part. Empty until it is used.
  std::vector<Region> Shared;
  std::array<Gate, 16> Barriers;
  /// In a cluster's first block, the cluster's.
  Gate Cluster;
  /// What the threads that have ended knew.
  Clock AtExit;
};

struct GroupState {
  std::vector<BlockState> Blocks;
  Gate Grid;
  std::unordered_map<const std::uint64_t *, MbarrierState> Mbarriers;
};

class Checker : private abi::CpuCalls {
public:
  /// With no `Image`, the kernel is not instrumented, and only its use of the heap is followed.
  /// With `Late`, the device may have memory that `Memory` does not know.
  Checker(GlobalMemory &Memory, Findings &Found, const Launch &Work, const abi::CheckedImage *Image,
          bool Late);

  static Checker &of(const abi::CpuBlock *Block) {
    return const_cast<Checker &>(static_cast<const Checker &>(*Block->Calls));
  }

  /// Runs the launch on the calling thread.
  void run(Job &Shared, Scheduler &On);
  ThreadState &current();

  // As in SanitizerCalls.h.
  void access(std::uint32_t Site, std::uintptr_t Origin, std::uintptr_t Address, std::uint64_t Size,
              std::uint64_t Align, std::uint32_t Flags);
  void overrunLocal(std::uint32_t Site, std::int64_t Offset, std::uint64_t Size,
                    std::uint64_t Extent, std::uint32_t Flags);
  void copy(std::uintptr_t To, std::uintptr_t From, std::uint64_t Size);
  void atomic(std::uint32_t Site, std::uintptr_t Address, std::uint64_t Size, std::uint32_t Flags);
  void fence(std::uint32_t Flags);
  void startCopy(std::uint32_t Site, std::uintptr_t Address, std::uint64_t Size);
  void endCopies(std::uint32_t GroupsLeft, bool Everything);

  /// Does `Step`, which may throw `std::bad_alloc`, and then ends the launch if that was asked for.
  template <class Action> void guarded(Action Step) {
    try {
      Step();
    } catch (const std::bad_alloc &) {
      Stop = {NoSite, "the sanitizer is out of memory"};
    }
    if (Stop)
      stopLaunch();
  }

private:
  // Checker.cpp: threads and blocks.
  void runThread(const abi::CpuBlock *Block, void *const *Args, abi::Dim3 Id);
  void beginGroup(GroupState &Fresh, const Group &Real);
  void endThread(ThreadState &Self);
  ThreadNumber firstThreadOf(abi::Dim3 BlockId) const;
  std::string describe(ThreadNumber Number) const;
  const abi::Site &siteOf(std::uint32_t Index) const;
  bool isNew(Tool By, std::uint32_t Site, std::uint32_t Other);
  Remark byThread(std::uint32_t Site, ThreadNumber Number) const;
  [[noreturn]] void stopLaunch();

  // Accesses.cpp: memory.
  struct Located {
    Region *In = nullptr;
    /// For shared memory.
    BlockState *Holder = nullptr;
  };
  Located near(std::uintptr_t Address);
  bool isThreadsOwn(std::uintptr_t Address) const;
  std::uint32_t userSite(std::uint32_t Site);
  std::string describe(const Region &Described) const;
  std::string describe(const Region &In, std::uintptr_t Address, std::uint64_t Size,
                       std::uint32_t Flags) const;
  std::string_view variableAt(const Region &Described) const;
  void refuse(std::uint32_t Site, std::string Why, const Region *Concerned = nullptr);
  bool checkReach(std::uint32_t Site, Located At, std::uintptr_t Origin, std::uintptr_t Address,
                  std::uint64_t Size, std::uint32_t Flags);
  void checkOwn(std::uint32_t Site, std::uintptr_t Address, std::uint64_t Size, std::uint64_t Align,
                std::uint32_t Flags);
  void checkWritten(std::uint32_t Site, Region &In, std::uintptr_t Address, std::uint64_t Size,
                    std::uint32_t Flags);
  void checkRaces(std::uint32_t Site, Region &In, std::uintptr_t Address, std::uint64_t Size,
                  std::uint32_t Flags, scope Within = scope::system, Stage Part = Stage::Whole);
  ThreadState::Note takeNote(std::uint32_t Flags);
  void checkVisitors(BlockState &Ended);

  // Allocations.cpp: the device heap.
  void *allocate(std::size_t Size);
  void release(void *Start);

  // Meetings.cpp: barriers.
  void interceptWaits();
  void arriveAt(Gate &At, PhasePtr &Into, std::uint64_t Needed);
  void arriveAtBarrier(std::uint32_t Site, detail::barrier_op Op, std::uint32_t Id,
                       std::uint32_t Threads);
  void countWarp(BlockState &Member, WarpState &Warp);
  bool noteDivergence(std::uint32_t Site, std::uint32_t Other);
  void arriveAtGang(detail::gang_kind Kind);
  PhasePtr &warpMeeting(detail::warp_op Op, std::uint32_t Lanes);
  void leave(PhasePtr &Awaited);
  void reportStall(const ErrorInfo &Failure);

  static inline Checker *Running = nullptr;

  GlobalMemory &Memory;
  Findings &Found;
  const Launch &Work;
  const abi::CheckedImage *Image;
  bool Late;
  Scheduler *Runner = nullptr;
  Ordering Order;

  std::unordered_map<const Group *, GroupState> Groups;
  const Thread *CachedFor = nullptr;
  ThreadState *Cached = nullptr;
  std::vector<Access> Races;

  struct Halt {
    std::uint32_t Site;
    std::string Cause;
  };
  std::optional<Halt> Stop;
  /// Whether the kernel failed one of its own checks.
  bool Raised = false;
  /// Whether threads have been found to disagree about a barrier that then opened.
  bool Diverged = false;
};

} // namespace cxo::rt::cpu::sanitizer
