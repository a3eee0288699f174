// Woken threads run first, so that a warp finishes with its stacks before the next warp needs any.
// Then come threads that have not started, and last those that yielded. Fibers hand over to one
// another directly, and return to `schedule` only for what may allocate or end the job.
#include "runtime/cpu/Scheduler.h"

#include "runtime/Fault.h"
#include "runtime/cpu/Crash.h"

#include <algorithm>
#include <cassert>
#include <cfenv>
#include <new>
#include <thread>
#include <utility>

namespace cxo::rt::cpu {
namespace {

constexpr std::size_t SharedAlignment = 1024;
constexpr unsigned PollsPerYield = 64;
/// So many yields with no thread ending suggest a wait for a block that has not started.
constexpr std::uint64_t YieldsWhenStuck = 1U << 16;
/// The threads that all schedulers together start for that reason.
constexpr std::uint64_t MaxResidentThreads = 1U << 17;
/// Enough for the largest block.
constexpr std::size_t FibersKept = 1024;

abi::Dim3 toAbi(dim3 Dim) { return {Dim.x, Dim.y, Dim.z}; }

abi::Dim3 placeOf(std::uint64_t Index, dim3 Within) {
  return {static_cast<std::uint32_t>(Index % Within.x),
          static_cast<std::uint32_t>(Index / Within.x % Within.y),
          static_cast<std::uint32_t>(Index / Within.x / Within.y)};
}

void advance(abi::Dim3 &Place, dim3 Within) {
  if (++Place.X < Within.x)
    return;
  Place.X = 0;
  if (++Place.Y < Within.y)
    return;
  Place.Y = 0;
  ++Place.Z;
}

std::size_t alignShared(std::size_t Size) {
  return (Size + SharedAlignment - 1) / SharedAlignment * SharedAlignment;
}

abi::FaultRecord recordOf(const Thread &Culprit, std::uint32_t Site) {
  abi::FaultRecord Where = {};
  Where.Block = Culprit.Owner->Abi.BlockId;
  Where.Thread = Culprit.Id;
  Where.Site = Site;
  return Where;
}

} // namespace

void Scheduler::Queue::push(Thread &Added) {
  Added.Next = nullptr;
  (First ? Last->Next : First) = &Added;
  Last = &Added;
}

Thread &Scheduler::Queue::pop() { return *std::exchange(First, First->Next); }

void Scheduler::run(Job &Shared) noexcept {
  const CrashReport Blame(Shared.Work.Kernel.Name, Current);
  // A GPU rounds to nearest and keeps subnormals, whatever the host thread has chosen.
  std::fenv_t HostEnvironment;
  std::fegetenv(&HostEnvironment);
  std::fesetenv(FE_DFL_ENV);
  try {
    begin(Shared);
    if (Shared.Work.Flags & detail::waits) {
      schedule();
    } else {
      Groups.front()->Blocks.resize(1);
      configure(Groups.front()->Blocks.front());
      switchTo(newFiber([](void *Self) { static_cast<Scheduler *>(Self)->runPlainBlocks(); }));
    }
  } catch (const error &Failure) {
    Shared.stop({.Kind = Failure.kind(), .Message = Failure.what()});
  } catch (const std::bad_alloc &) {
    Shared.stop({.Kind = error_kind::out_of_memory, .Message = "out of memory"});
  }
  end();
  std::fesetenv(&HostEnvironment);
}

void Scheduler::begin(Job &Shared) {
  Work = &Shared;
  Seen = {};
  if (Shared.Work.Flags & detail::waits)
    Shared.Stuck.join();
  if (Shared.FiberBytes > FiberBytes) {
    Fibers.clear();
    FiberBytes = Shared.FiberBytes;
  }
  if (Groups.empty())
    Groups.push_back(std::make_unique<Group>());
}

void Scheduler::end() {
  if (Work->Work.Flags & detail::waits)
    Work->Stuck.leave();
  if (Fibers.size() > FibersKept)
    Fibers.resize(FibersKept);
  if (!Groups.empty()) {
    Groups.resize(Groups.front()->Blocks.size() <= Limits().ClusterBlocks ? 1 : 0);
    for (const auto &Kept : Groups)
      Kept->Live = 0;
  }
  Idle.clear();
  Woken = Yielded = {};
  Current = Unstarted = nullptr;
  FibersInUse = LiveThreads = Yields = Rounds = ExtraGroups = 0;
  Work = nullptr;
}

void Scheduler::configure(Block &Fresh) {
  const Launch &Launched = Work->Work;
  const std::size_t StaticBytes = alignShared(Launched.Code.Image.CpuSharedBytes);
  const std::size_t Needed = StaticBytes + Launched.SharedBytes + SharedAlignment;
  if (Fresh.SharedStorage.size() < Needed)
    Fresh.SharedStorage.resize(Needed);
  const auto Start = reinterpret_cast<std::uintptr_t>(Fresh.SharedStorage.data());

  abi::CpuBlock &Abi = Fresh.Abi;
  Abi.Shared = Fresh.SharedStorage.data() + (alignShared(Start) - Start);
  Abi.StackBytes = Work->StackBytes;
  Abi.BlockDim = toAbi(Launched.Block);
  Abi.GridDim = toAbi(Launched.Grid);
  Abi.Calls = &Calls;
  Abi.Scheduler = this;
  Abi.DynamicShared = Abi.Shared + StaticBytes;
  Abi.DynamicSharedBytes = Launched.SharedBytes;
  Abi.ClusterDim = toAbi(Launched.Cluster);
  Abi.Proved = Launched.Proved;
}

Fiber &Scheduler::newFiber(void (*Body)(void *)) {
  if (FibersInUse == Fibers.size()) {
    Fibers.push_back(std::make_unique<Fiber>(FiberBytes));
    // A fiber that goes idle must not have to allocate.
    Idle.reserve(Fibers.capacity());
  }
  Fiber &Fresh = *Fibers[FibersInUse++];
  Fresh.restart(Body, this);
  return Fresh;
}

void Scheduler::switchTo(Fiber &Target) {
  if (Fiber *From = std::exchange(Running, &Target); From != &Target)
    From->switchTo(Target);
}

void Scheduler::report(abi::FaultRecord Where, std::string_view Cause) {
  Where.Launch = reinterpret_cast<std::uintptr_t>(&Work->Work.Descriptor);
  Work->stop(describeFault(Where, std::string(Cause)));
}

void Scheduler::fault(const abi::FaultRecord &Where, std::string_view Cause) {
  report(Where, Cause);
  switchTo(Home);
  __builtin_unreachable();
}

void Scheduler::fault(const Thread &Culprit, std::uint32_t Site, std::string_view Cause) {
  fault(recordOf(Culprit, Site), Cause);
}

//===--- Kernels that never wait ---===//

/// How many neighbours along x a kernel may run as one block. Their threads are no more than the
/// largest block has, their indices fit in an `int`, and each scheduler still gets several turns.
static std::uint32_t blocksToJoin(const Job &Shared) {
  const Launch &Work = Shared.Work;
  if (std::uint64_t{Work.Grid.x} * Work.Block.x >> 31)
    return 1;
  return std::clamp<std::uint64_t>(Shared.Groups / Shared.Schedulers / 4, 1,
                                   Limits().Block.x / Work.Block.x);
}

void Scheduler::runPlainBlocks() {
  const Launch &Launched = Work->Work;
  abi::CpuBlock &Abi = Groups.front()->Blocks.front().Abi;
  const std::uint64_t Total = Work->Groups;
  // Large enough to make taking it cheap, and small enough to even out the threads' loads.
  const std::uint64_t Batch = std::clamp<std::uint64_t>(Total / Work->Schedulers / 32, 1, 1024);
  const std::uint32_t Joined = blocksToJoin(*Work);

  for (std::uint64_t First = 0;
       !Work->Stopped && (First = Work->NextGroup.fetch_add(Batch)) < Total;) {
    Abi.BlockId = placeOf(First, Launched.Grid);
    for (std::uint64_t Left = std::min(Batch, Total - First); Left > 0; --Left) {
      Launched.Kernel.Cpu(&Abi, Launched.Arguments, Joined, 0, 0);
      advance(Abi.BlockId, Launched.Grid);
    }
  }
  switchTo(Home);
  __builtin_unreachable();
}

//===--- Kernels that wait ---===//

void Scheduler::schedule() {
  while (!Work->Stopped.load(std::memory_order_relaxed)) {
    if (Fiber &Next = nextFiber(); &Next != &Home) {
      switchTo(Next);
    } else if (Unstarted) {
      switchTo(newFiber([](void *Self) { static_cast<Scheduler *>(Self)->runThreads(); }));
    } else if (ExtraGroups > 0) {
      ExtraGroups = admit() ? ExtraGroups - 1 : 0;
    } else if (Yielded.First) {
      Woken = std::exchange(Yielded, {});
      relieveSpinning();
    } else if (LiveThreads > 0) {
      reportDeadlock();
    } else if (!admit()) {
      return;
    }
  }
}

/// Home, if there is nothing to run without the help of `schedule`.
Fiber &Scheduler::nextFiber() {
  if (Woken.First) {
    Current = &Woken.pop();
    return *Current->Stack;
  }
  if (!Unstarted || Idle.empty())
    return Home;
  Fiber &Free = *Idle.back();
  Idle.pop_back();
  return Free;
}

bool Scheduler::admit() {
  const std::uint64_t Number = Work->NextGroup.fetch_add(1);
  if (Number >= Work->Groups)
    return false;
  const auto Free = std::ranges::find_if(Groups, [](const auto &Old) { return Old->Live == 0; });
  Group &Fresh = Free != Groups.end() ? **Free : *Groups.emplace_back(std::make_unique<Group>());

  const dim3 Grid = Work->Work.Grid, Shape = Work->Work.Block, Dim = Work->GroupDim;
  const abi::Dim3 Place = placeOf(Number, {Grid.x / Dim.x, Grid.y / Dim.y, Grid.z / Dim.z});
  Fresh.Origin = {Place.X * Dim.x, Place.Y * Dim.y, Place.Z * Dim.z};
  Fresh.Dim = toAbi(Dim);
  Fresh.Blocks.resize(volume(Dim));
  for (std::uint32_t Index = 0; Block &Member : Fresh.Blocks) {
    configure(Member);
    const abi::Dim3 Offset = placeOf(Index, Dim), Origin = Fresh.Origin;
    Member.Abi.BlockId = {Origin.X + Offset.X, Origin.Y + Offset.Y, Origin.Z + Offset.Z};
    Member.Owner = &Fresh;
    Member.Index = Index++;
    Member.Live = volume(Shape);
    Member.Threads.resize(Member.Live);
    abi::Dim3 Id = {};
    for (std::uint32_t Rank = 0; Rank < Member.Live; ++Rank, advance(Id, Shape))
      Member.Threads[Rank] = {.Owner = &Member, .Id = Id, .Index = Rank};
  }
  Fresh.Live = volume(Dim) * volume(Shape);
  Fresh.Blocked = 0;
  noteProgress(Fresh);
  LiveThreads += Fresh.Live;
  Unstarted = Fresh.Blocks.front().Threads.data();
  if (Fresh.Waits)
    Fresh.Waits->reset(Fresh);
  return true;
}

/// Programs written for a GPU may count on many blocks running at once, without saying so.
void Scheduler::relieveSpinning() {
  // What the threads wait for may be on an operating-system thread that has no core.
  if (++Rounds % 256 == 0)
    std::this_thread::yield();
  if (Yields < YieldsWhenStuck)
    return;
  Yields = 0;
  const std::uint64_t GroupThreads = volume(Work->GroupDim) * volume(Work->Work.Block);
  const std::uint64_t Resident =
      std::ranges::count_if(Groups, [](const auto &Old) { return Old->Live != 0; });
  const std::uint64_t Most = MaxResidentThreads / Work->Schedulers / GroupThreads;
  ExtraGroups = Resident < Most ? std::min(Resident, Most - Resident) : 0;
  if (ExtraGroups == 0 || Work->NextGroup >= Work->Groups)
    lookForStandstill();
}

void Scheduler::noteProgress(Group &Members) {
  Members.startEpoch();
  Progressed = true;
}

void Scheduler::lookForStandstill() {
  if (std::exchange(Progressed, false)) {
    Work->Stuck.disturb(Seen);
  } else if (!std::ranges::all_of(
                 Groups, [](const auto &Each) { return Each->Live == 0 || Each->isStuck(); })) {
    return;
  } else if (Work->Stuck.agree(Seen, Work->NextGroup >= Work->Groups ? 1 : Work->Schedulers)) {
    // Some thread has yielded, or the scheduler would not look.
    return reportSpin(*Woken.First->Owner->Owner);
  }
  for (const auto &Each : Groups)
    Each->startEpoch();
}

void Scheduler::reportSpin(const Group &Stuck) {
  const auto FirstThat = [&](Thread::Status State) -> const Thread * {
    for (const Block &Member : Stuck.Blocks)
      for (const Thread &Each : Member.Threads)
        if (Each.State == State)
          return &Each;
    return nullptr;
  };
  const Thread &Spinner = *FirstThat(Thread::Status::Runnable),
               *Waiter = FirstThat(Thread::Status::Blocked);
  constexpr const char *Why = " on memory that no thread is left to change";
  if (!Waiter)
    return report(recordOf(Spinner, Spinner.Site), concat("this loop spins for ever,", Why));
  const abi::Site &Loop = Work->Work.Code.Image.Sites[Spinner.Site];
  report(recordOf(*Waiter, Waiter->Site),
         concat("this wait never ends: thread ", dim3{Spinner.Id.X, Spinner.Id.Y, Spinner.Id.Z},
                Spinner.Owner == Waiter->Owner ? "" : " of another block", " spins at ", Loop.File,
                ":", Loop.Line, ",", Why));
}

void Scheduler::reportDeadlock() {
  for (const auto &Stuck : Groups)
    for (const Block &Member : Stuck->Blocks)
      for (const Thread &Waiting : Member.Threads)
        if (Stuck->Live > 0 && Waiting.State == Thread::Status::Blocked) {
          const Stall Why =
              Stuck->Waits ? Stuck->Waits->explain(Waiting) : Stall{&Waiting, Waiting.Site, {}};
          return report(recordOf(*Why.Culprit, Why.Site), Why.Cause.data());
        }
  assert(false && "a live thread is neither runnable nor blocked");
}

Thread &Scheduler::takeUnstarted() {
  Thread &Taken = *Unstarted;
  const Block &Member = *Taken.Owner;
  std::vector<Block> &Blocks = Member.Owner->Blocks;
  if (&Taken != &Member.Threads.back())
    ++Unstarted;
  else
    Unstarted = &Member != &Blocks.back() ? Blocks[Member.Index + 1].Threads.data() : nullptr;
  return Taken;
}

void Scheduler::runThreads() {
  const Launch &Launched = Work->Work;
  while (true) {
    Thread &Self = takeUnstarted();
    Self.State = Thread::Status::Runnable;
    Self.Stack = Running;
    Current = &Self;
    Polls = 0;
    Block &Member = *Self.Owner;
    Launched.Kernel.Cpu(&Member.Abi, Launched.Arguments, Self.Id.X, Self.Id.Y, Self.Id.Z);

    Self.State = Thread::Status::Ended;
    --Member.Live;
    --Member.Owner->Live;
    --LiveThreads;
    noteProgress(*Member.Owner);
    Yields = Rounds = 0;
    if (const auto &Waits = Member.Owner->Waits)
      Waits->threadEnded(Self);

    if (Woken.First || !Unstarted) {
      Idle.push_back(Running);
      switchTo(nextFiber());
    }
  }
}

void Scheduler::block(std::uint32_t Site) {
  Current->State = Thread::Status::Blocked;
  Current->Site = Site;
  ++Current->Owner->Owner->Blocked;
  noteProgress(*Current->Owner->Owner);
  switchTo(nextFiber());
}

void Scheduler::wake(Thread &Blocked) {
  assert(Blocked.State == Thread::Status::Blocked && "only a blocked thread can be woken");
  Blocked.State = Thread::Status::Runnable;
  --Blocked.Owner->Owner->Blocked;
  noteProgress(*Blocked.Owner->Owner);
  Woken.push(Blocked);
}

void Scheduler::yield() {
  ++Yields;
  Yielded.push(*Current);
  switchTo(nextFiber());
}

void Scheduler::poll() {
  if (++Polls % PollsPerYield == 0)
    yield();
}

void Scheduler::spin(std::uint32_t Site, bool Fresh, std::span<const void *const> Reads) {
  Thread &Self = *Current;
  Group &Members = *Self.Owner->Owner;
  if (Fresh)
    noteProgress(Members);
  if (std::exchange(Self.Epoch, Members.Epoch) != Members.Epoch) {
    Self.Spins = false;
  } else if (!std::exchange(Self.Spins, true)) {
    Self.Site = Site;
    ++Members.Spinning;
    // Only its own cluster can reach a block's shared memory, and that is all in the group.
    for (const void *Address : Reads)
      Members.SpinsOnOutside |= Address && !abi::isShared(Self.Owner->Abi, Address);
    if (Members.isStuck() && !Members.SpinsOnOutside) {
      reportSpin(Members);
      switchTo(Home);
    }
  }
  yield();
}

} // namespace cxo::rt::cpu
