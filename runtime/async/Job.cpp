#include "runtime/async/Job.h"

#include "runtime/PerThread.h"
#include "runtime/async/Recording.h"

#include <coroutine>
#include <cstdio>
#include <utility>

namespace cxo {
namespace {

using namespace rt;
using namespace rt::async;
using detail::counted_ptr;

/// What the headers hold. Wakers may keep the job itself for longer.
struct JobHandle final : detail::counted {
  explicit JobHandle(detail::chain Steps) : Owned(std::make_shared<Job>(std::move(Steps))) {}
  ~JobHandle() override { Owned->drop(); }

  const std::shared_ptr<Job> Owned;
};

struct Resumption final : detail::counted {
  Resumption(std::shared_ptr<Job> Awaited, void *Coroutine)
      : Awaited(std::move(Awaited)), Coroutine(Coroutine) {}

  const std::shared_ptr<Job> Awaited;
  std::atomic<void *> Coroutine;
};

/// What a loop runs while a step waits is no part of that step.
class OutsideSteps {
public:
  ~OutsideSteps() { perThread().Stepping = Outer; }

private:
  Strand *const Outer = std::exchange(perThread().Stepping, nullptr);
};

} // namespace

Job &Job::of(const counted_ptr &Handle) { return *static_cast<JobHandle *>(Handle.get())->Owned; }

void Job::beginAfterCaller() {
  if (Strand *Caller = perThread().Stepping; Caller && !Recorder) {
    if (Caller->Owner.Recorder)
      refuseRecording("one of its functions runs another operation; return that from let_value()");
    Root.Pending.After = Caller->frontier();
  }
  claim();
  begin();
}

void Job::runHere() {
  const Loop::Scope Here;
  Home = Here.Own;
  Root.Alone = true;
  beginAfterCaller();
  const OutsideSteps Pumping;
  Home->runUntil([this] { return isFinished(); });
}

std::function<void()> Job::waker(Strand &Waiting, bool Foreign) {
  std::function<void()> Made = [Self = shared_from_this(), On = Home ? Home : backgroundLoop(),
                                &Waiting, Foreign] {
    On->post([Self, &Waiting, Foreign] { Self->resume(&Waiting, Foreign); });
  };
  ForeignWakers += Foreign;
  return Made;
}

void Job::resume(Strand *Woken, bool Foreign) noexcept {
  // A step may let go of the job's last handle.
  const std::shared_ptr<Job> Self = shared_from_this();
  std::unique_lock Guard(Lock);
  ForeignWakers -= Foreign;
  Ready.push_back(Woken);
  if (std::exchange(Running, true))
    return;

  bool Ended = false;
  while (!Ready.empty() && !isDropped()) {
    Strand &Next = *Ready.front();
    Ready.pop_front();
    if (!Next.advance())
      continue;
    if (!Next.Parent)
      Ended = true;
    else if (--Next.Parent->Unfinished == 0)
      schedule(*Next.Parent);
  }
  Running = false;
  if (isDropped())
    return tearDown();
  Guard.unlock();
  if (!Ended)
    return;

  std::unique_lock Finishing(FinishLock);
  Finished = true;
  const std::vector<std::function<void()>> Told = std::exchange(Waiters, {});
  Finishing.unlock();
  for (const auto &Each : Told)
    Each();
}

bool Job::isFinished() {
  const std::scoped_lock Guard(FinishLock);
  return Finished;
}

bool Job::whenFinished(std::function<void()> Then) {
  const std::scoped_lock Guard(FinishLock);
  if (!Finished)
    Waiters.push_back(std::move(Then));
  return !Finished;
}

Strand &Job::takeOutcome() {
  OutcomeTaken = true;
  return Root;
}

void Job::drop() noexcept {
  // Before the lock, for a thread that is running steps to give that up.
  Dropped.store(true, std::memory_order_release);
  {
    const std::scoped_lock Guard(Lock);
    if (!Running)
      tearDown();
  }
  std::unique_lock Guard(FinishLock);
  const std::vector<std::function<void()>> Forgotten = std::exchange(Waiters, {});
  Guard.unlock();
}

void Job::tearDown() noexcept {
  Ready.clear();
  if (ForeignWakers)
    return;
  // The destructors of the user's objects may run loops, and so come back here.
  Running = true;
  if (OutcomeTaken) {
    Root.Failure = nullptr;
    Root.Pending = {};
  }
  Root.abandon();
  Steps = {};
  Root.Scheduler = {};
  Recorder.reset();
}

void Job::unlessDropped(const std::function<void()> &Action) {
  const std::scoped_lock Guard(Lock);
  if (!isDropped())
    Action();
}

void Job::printUnseen(const std::exception_ptr &Failure) noexcept {
  if (std::exchange(Printed, true))
    return;
  auto Print = [](const char *Message) {
    std::fflush(stdout);
    std::fprintf(stderr, "cxo: error: %s\nnote: nothing waited for this operation\n", Message);
  };
  try {
    std::rethrow_exception(Failure);
  } catch (const std::exception &Thrown) {
    Print(Thrown.what());
  } catch (...) {
    Print("an exception that is no std::exception");
  }
}

counted_ptr detail::make_job(chain steps) { return counted_ptr(new JobHandle(std::move(steps))); }

void *detail::job_value(const counted_ptr &job) {
  const Strand &Outcome = Job::of(job).takeOutcome();
  if (Outcome.Failure)
    std::rethrow_exception(Outcome.Failure);
  return Outcome.value;
}

void *detail::run_job(const counted_ptr &job) {
  Job::of(job).runHere();
  return job_value(job);
}

void detail::resumer::operator()() const {
  auto &State = *static_cast<Resumption *>(state_.get());
  if (void *Coroutine = State.Coroutine.exchange(nullptr); Coroutine && !State.Awaited->isDropped())
    std::coroutine_handle<>::from_address(Coroutine).resume();
}

bool detail::await_job(const counted_ptr &job, void *coroutine, counted_ptr via) {
  // Once the coroutine is resumed, `job` is gone.
  const std::shared_ptr<Job> Awaited = Job::of(job).shared_from_this();
  const resumer Resume(counted_ptr(new Resumption(Awaited, coroutine)));
  auto *Executor = static_cast<executor *>(via.get());
  Awaited->beginAfterCaller();

  // Static objects that the coroutine would use may be gone by the time of an exit.
  if (Awaited->whenFinished([Awaited, Resume, via, Executor] {
        if (isExiting())
          return;
        if (Executor)
          Awaited->unlessDropped([&] { Executor->post(Resume); });
        else
          Resume();
      }))
    return true;
  if (Executor)
    Executor->post(Resume);
  return Executor != nullptr;
}

} // namespace cxo
