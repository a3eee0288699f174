// Runs blocks of a launch on one operating-system thread.
//
// A kernel that never waits runs a block at a time, as a plain loop. Otherwise each of its threads
// runs until it ends, blocks or yields, and only then does the next need a stack of its own. All
// threads that can wait for one another are in one `Group`, and a group stays on one scheduler, so
// the waiting primitives need no locks.
#pragma once

#include "runtime/Abi.h"
#include "runtime/CpuCalls.h"
#include "runtime/cpu/Fiber.h"
#include "runtime/cpu/Job.h"

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace cxo::rt::cpu {

struct Block;
struct Group;

struct Thread {
  enum class Status : std::uint8_t { Unstarted, Runnable, Blocked, Ended };

  Block *Owner = nullptr;
  abi::Dim3 Id = {};
  /// Its place in the block, x first. Warp `Index / 32` has it as lane `Index % 32`.
  std::uint32_t Index = 0;
  Status State = Status::Unstarted;
  /// Where it is blocked, or spins.
  std::uint32_t Site = 0;
  /// Whether it has taken a whole idle turn in that epoch of its group.
  bool Spins = false;
  std::uint64_t Epoch = 0;

  /// The scheduler's own.
  Fiber *Stack = nullptr;
  Thread *Next = nullptr;
};

/// Why threads wait for ever. It owns no memory, since a fault unwinds nothing.
struct Stall {
  const Thread *Culprit;
  std::uint32_t Site;
  std::array<char, 1024> Cause;
};

/// What the waiting primitives keep for a group. They attach it when they first need it, and it is
/// reused with the group.
class WaitState {
public:
  virtual ~WaitState() = default;
  /// The group is about to start, maybe in another shape, or after a fault cut its last use short.
  virtual void reset(Group &Starting) = 0;
  /// Called once the counts of live threads have dropped. May wake threads, and may fault.
  virtual void threadEnded(Thread &Ended) = 0;
  /// Called when all of the group's live threads are blocked, `First` among them. With no cause,
  /// the report says what the site does.
  virtual Stall explain(const Thread &First) const { return {&First, First.Site, {}}; }
};

struct Block {
  abi::CpuBlock Abi = {};
  Group *Owner = nullptr;
  /// Its place in `Group::Blocks`.
  std::uint32_t Index = 0;
  /// The threads that have not ended, started or not.
  std::uint32_t Live = 0;
  std::vector<Thread> Threads;
  std::vector<char> SharedStorage;
};

/// One block, one cluster, or the grid of a cooperative launch.
struct Group {
  /// In blocks.
  abi::Dim3 Origin = {}, Dim = {};
  /// The threads that have not ended, started or not.
  std::uint64_t Live = 0;
  /// X first. Their shared memory lasts until the whole group has ended.
  std::vector<Block> Blocks;
  std::unique_ptr<WaitState> Waits;

  /// An epoch ends when a thread starts to spin, blocks, wakes or ends. Whatever a thread writes,
  /// it does one of these before its next idle turn. So once all that can run have taken one in an
  /// epoch, they wait for ever, unless something outside the group writes what they read.
  std::uint64_t Epoch = 1, Blocked = 0, Spinning = 0;
  bool SpinsOnOutside = false;

  void startEpoch() {
    ++Epoch;
    Spinning = 0;
    SpinsOnOutside = false;
  }
  bool isStuck() const { return Blocked + Spinning == Live; }

  /// The block with that place in the grid, which must be in this group.
  Block &at(abi::Dim3 Id) {
    return Blocks[((Id.Z - Origin.Z) * Dim.Y + Id.Y - Origin.Y) * Dim.X + Id.X - Origin.X];
  }
};

/// What device code finds in `CpuBlock::Calls`.
extern const abi::CpuCalls Calls;

class Scheduler {
public:
  /// Takes groups from the job until it has no more or has stopped. Keeps its memory for the next.
  void run(Job &Shared) noexcept;

  static Scheduler &of(const abi::CpuBlock *Block) {
    return *static_cast<Scheduler *>(Block->Scheduler);
  }
  Job &job() const { return *Work; }
  const Fiber &running() const { return *Running; }

  /// Ends the launch with a fault. `Cause`, if there is one, replaces what the site says. Nothing
  /// is unwound, here or in any blocked thread, so callers must own nothing across these calls.
  [[noreturn]] void fault(const abi::FaultRecord &Where, std::string_view Cause = {});

  // The rest is for the threads of a kernel that has `detail::waits`.

  Thread &current() const { return *Current; }
  /// Suspends the current thread until another wakes it. If no thread is left to do so, the launch
  /// faults at `Site`.
  void block(std::uint32_t Site);
  /// Lets a blocked thread go on, once the current one blocks, yields or ends.
  void wake(Thread &Blocked);
  /// Lets every other thread that can run do so first.
  void yield();
  /// Yields now and then.
  void poll();
  /// As `CpuCalls::Spin` says.
  void spin(std::uint32_t Site, bool Fresh, std::span<const void *const> Reads);
  /// Ends the launch with a fault of `Culprit`.
  [[noreturn]] void fault(const Thread &Culprit, std::uint32_t Site, std::string_view Cause = {});

private:
  struct Queue {
    Thread *First = nullptr, *Last = nullptr;

    void push(Thread &Added);
    Thread &pop();
  };

  void begin(Job &Shared);
  void end();
  void configure(Block &Fresh);
  void report(abi::FaultRecord Where, std::string_view Cause);

  [[noreturn]] void runPlainBlocks();

  void schedule();
  bool admit();
  void relieveSpinning();
  void reportDeadlock();
  void noteProgress(Group &Members);
  void lookForStandstill();
  void reportSpin(const Group &Stuck);
  Thread &takeUnstarted();
  [[noreturn]] void runThreads();
  Fiber &newFiber(void (*Body)(void *));
  Fiber &nextFiber();
  void switchTo(Fiber &Target);

  Job *Work = nullptr;

  Fiber Home;
  Fiber *Running = &Home;
  std::vector<std::unique_ptr<Fiber>> Fibers;
  std::size_t FiberBytes = 0, FibersInUse = 0;
  /// Fibers of this job that have no thread.
  std::vector<Fiber *> Idle;

  /// One with no live threads is free.
  std::vector<std::unique_ptr<Group>> Groups;
  std::uint64_t LiveThreads = 0;
  Thread *Current = nullptr, *Unstarted = nullptr;
  Queue Woken, Yielded;

  unsigned Polls = 0;
  /// Since a thread last ended.
  std::uint64_t Yields = 0, Rounds = 0;
  /// How many groups to start before those that run have ended.
  std::uint64_t ExtraGroups = 0;
  /// Since the last look for a standstill.
  bool Progressed = false;
  Standstill::Witness Seen;
};

} // namespace cxo::rt::cpu
