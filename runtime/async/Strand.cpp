#include "runtime/async/Strand.h"

#include "runtime/Access.h"
#include "runtime/PerThread.h"
#include "runtime/async/Headroom.h"
#include "runtime/async/Job.h"
#include "runtime/async/Recording.h"
#include "runtime/async/Scheduler.h"

#include <algorithm>
#include <cstring>
#include <unordered_set>
#include <utility>

namespace cxo::rt::async {
namespace {

using detail::access;
using detail::need;

template <class T> void keepFirstOfEach(std::vector<std::shared_ptr<T>> &Items) {
  if (Items.size() < 2)
    return;
  std::unordered_set<const T *> Seen;
  std::erase_if(Items, [&](const auto &Each) { return !Seen.insert(Each.get()).second; });
}

} // namespace

Staging::Staging(Device &Owner, std::size_t Size)
    : Owner(Owner), Size(Size), Memory(Owner.allocateHost(Size, MemoryKind::Pinned)) {}

Staging::~Staging() {
  if (!Idle)
    Owner.keepUntilIdle(Memory);
}

void Flight::append(const Flight &Other) {
  After.insert(After.end(), Other.After.begin(), Other.After.end());
  Staged.insert(Staged.end(), Other.Staged.begin(), Other.Staged.end());
  ValuePending |= Other.ValuePending;
}

void Flight::removeRepeats() {
  keepFirstOfEach(After);
  keepFirstOfEach(Staged);
}

bool Flight::hasDownloads() const {
  return std::ranges::any_of(Staged, [](const auto &Each) { return Each->To != nullptr; });
}

void Flight::land(bool Succeeded) {
  for (const auto &Each : Staged) {
    Each->Idle = true;
    if (Succeeded && Each->To)
      std::memcpy(std::exchange(Each->To, nullptr), Each->Memory.get(), Each->Size);
  }
  Staged.clear();
  ValuePending = false;
}

//===--- Running ---===//

need Strand::needed() const {
  if (Retrying)
    return need::finish;
  if (Next)
    return Next->needs == need::value && !Pending.ValuePending ? need::nothing : Next->needs;
  const bool Waits =
      Ends == Ending::Everything || (Ends == Ending::Downloads && Pending.hasDownloads());
  return Waits ? need::order : need::nothing;
}

bool Strand::advance() noexcept {
  Suspended = false;
  while (!Suspended && !Owner.isDropped()) {
    try {
      if (const need Before = needed(); Before >= need::value && !isSettled()) {
        if (Owner.Recorder)
          refuseToWait(Before);
        else if (!settle())
          return false;
      }
      Retrying = false;
      if (Next && !Failure) {
        runStep();
        continue;
      }
      if (!Parent)
        retireLane();
      if (Ends == Ending::Downloads)
        Pending.Staged.clear();
      return true;
    } catch (...) {
      if (!Failure)
        Failure = std::current_exception();
      Next = nullptr;
      Suspended = Retrying = false;
    }
  }
  return false;
}

void Strand::runStep() {
  struct Restore {
    Strand *Outer;
    ~Restore() { perThread().Stepping = Outer; }
  } const Guard = {std::exchange(perThread().Stepping, this)};

  Current = std::exchange(Next, Next->next);
  if (Current->needs != need::forward)
    Pending.ValuePending = false;
  Current->run(*this);
}

bool Strand::settle() {
  retireLane();
  // From the last to the first, so that the earliest fault is the one that stays.
  for (; !Pending.After.empty(); Pending.After.pop_back()) {
    const std::shared_ptr<Event> &Awaited = Pending.After.back();
    try {
      if (Alone) {
        Awaited->wait();
      } else if (!Awaited->ready()) {
        Awaited->Owner.whenReady(Awaited, [Wake = Owner.waker(*this)](const auto &) { Wake(); });
        return false;
      }
      if (std::optional<ErrorInfo> Fault = Awaited->fault())
        throw Awaited->Owner.report(std::move(*Fault));
    } catch (...) {
      Failure = std::current_exception();
    }
  }
  Pending.land(!Failure);
  return true;
}

void Strand::refuseToWait(need For) const {
  if (Failure)
    return;
  if (For == need::finish)
    refuseRecording("then() runs on the host; add it to the graph's replay() instead");
  if (For == need::value)
    refuseRecording("let_value() needs a value that is copied to the host; add it to the graph's "
                    "replay() instead");
  if (Owner.Recorder->writesToHost())
    refuseRecording("a task waits for a copy to the host; make that copy after the task");
}

void Strand::abandon() noexcept {
  for (Strand &Child : Children)
    withHeadroom([&] { Child.abandon(); });
  Children.clear();
  if (Failure)
    Owner.printUnseen(std::exchange(Failure, nullptr));
  try {
    if (!Owner.Recorder) {
      retireLane();
      for (const std::shared_ptr<Event> &Each : Pending.After)
        Each->Owner.whenReady(Each, [&On = Each->Owner](const std::optional<ErrorInfo> &Fault) {
          if (Fault && Fault->Kind == error_kind::fault)
            On.reportUncaught(*Fault);
        });
    }
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the next call reports it.
  }
  Lane.reset();
  Pending = {};
}

//===--- For steps ---===//

stream &Strand::lane() {
  if (!Lane) {
    if (!Scheduler.get())
      Scheduler = defaultScheduler();
    async::Scheduler &Pool = Scheduler::of(Scheduler);
    Lane.emplace(access::adopt(Owner.Recorder ? Owner.Recorder->lane(Pool.Owner) : Pool.lane()));
  }
  for (const std::shared_ptr<Event> &Each : Pending.After)
    access::get(*Lane).await(Each);
  Pending.After.clear();
  return *Lane;
}

void Strand::moveTo(detail::counted_ptr Other) {
  retireLane();
  Scheduler = std::move(Other);
}

void Strand::retireLane() {
  // If the event cannot be recorded, the lane must go all the same.
  if (const std::optional<stream> Retired = std::exchange(Lane, std::nullopt))
    Pending.After.insert(Pending.After.begin(), access::get(*Retired).record(false));
}

std::vector<std::shared_ptr<Event>> Strand::frontier() {
  std::vector<std::shared_ptr<Event>> All = Pending.After;
  if (Lane)
    All.push_back(access::get(*Lane).record(false));
  return All;
}

void Strand::insert(detail::step &First, detail::step &Last) {
  Last.next = Current->next;
  Next = Current->next = &First;
}

void Strand::suspend() {
  Next = Current;
  Suspended = true;
}

void Strand::retryWhenSettled() {
  if (Owner.Recorder)
    refuseRecording("it reads host memory that it has copied to; use a pinned_buffer");
  Next = Current;
  Retrying = true;
}

const void *Strand::stageUpload(Device &For, const void *From, std::size_t Size) {
  const Staging &Made = *Pending.Staged.emplace_back(std::make_shared<Staging>(For, Size));
  return std::memcpy(Made.Memory.get(), From, Size);
}

void *Strand::stageDownload(Device &For, void *To, std::size_t Size) {
  Staging &Made = *Pending.Staged.emplace_back(std::make_shared<Staging>(For, Size));
  Made.To = To;
  return Made.Memory.get();
}

bool Strand::awaitsWriteTo(const void *Host, std::size_t Size) const {
  if (Owner.Recorder)
    return Owner.Recorder->writesTo(Host, Size);
  return std::ranges::any_of(Pending.Staged, [&](const auto &Each) {
    return Each->To && overlap(Each->To, Each->Size, Host, Size);
  });
}

void Strand::fork(std::span<detail::step *const> Firsts, Ending ChildrenEnd) {
  const std::vector<std::shared_ptr<Event>> Before = Firsts.size() > 1 ? frontier() : Pending.After;
  std::list<Strand> Made;
  for (detail::step *First : Firsts) {
    Strand &Child = Made.emplace_back(Owner, this, First);
    Child.Scheduler = Scheduler;
    Child.Ends = ChildrenEnd;
    Child.Alone = Alone && Firsts.size() == 1;
    Child.Pending.After = Made.size() == 1 ? Pending.After : Before;
    // Whichever child waits first finishes the downloads from before the fork.
    std::ranges::copy_if(Pending.Staged, std::back_inserter(Child.Pending.Staged),
                         [](const auto &Each) { return Each->To != nullptr; });
  }

  Made.front().Lane = std::exchange(Lane, std::nullopt);
  Pending.After.clear();
  Children = std::move(Made);
  Unfinished = Children.size();
  for (Strand &Child : Children)
    Owner.schedule(Child);
  suspend();
}

std::exception_ptr Strand::join(void **Values) {
  std::list<Strand> Ended = std::exchange(Children, {});
  std::exception_ptr First;
  for (Strand &Child : Ended) {
    if (!Lane && Child.Lane) {
      Scheduler = Child.Scheduler;
      Lane = std::exchange(Child.Lane, std::nullopt);
    }
    Child.retireLane();
    Pending.append(Child.Pending);
    *Values++ = Child.value;
    if (!First)
      First = Child.Failure;
  }
  Pending.removeRepeats();
  return First;
}

} // namespace cxo::rt::async
