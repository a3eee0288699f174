// The steps that join operations: in sequence, in parallel, through a shared job and in a task.
#include "runtime/async/Headroom.h"
#include "runtime/async/Job.h"

#include <coroutine>
#include <iterator>
#include <utility>

namespace cxo {
namespace {

using namespace rt;
using namespace rt::async;
using detail::chain;
using detail::counted_ptr;
using detail::need;
using detail::step;
using Ending = Strand::Ending;

class ParallelStep final : public step {
public:
  explicit ParallelStep(std::span<chain> Given)
      : Branches(std::make_move_iterator(Given.begin()), std::make_move_iterator(Given.end())),
        Values(Given.size()) {
    for (const chain &Each : Branches)
      Firsts.push_back(Each.first());
  }

  void run(detail::strand &Base) override {
    Strand &On = Strand::of(Base);
    if (!On.hasChildren() && !Firsts.empty())
      return On.fork(Firsts, Ending::Nothing);
    if (const std::exception_ptr Failure = On.join(Values.data()))
      std::rethrow_exception(Failure);
    On.value = static_cast<void *>(Values.data());
  }

private:
  std::vector<chain> Branches;
  std::vector<step *> Firsts;
  std::vector<void *> Values;
};

/// Comes in pairs: the first hands the strand's old scheduler to the second.
class SchedulerStep final : public step {
public:
  SchedulerStep(counted_ptr Chosen, SchedulerStep *Closing)
      : step(need::forward), Chosen(std::move(Chosen)), Closing(Closing) {}

  void run(detail::strand &Base) override {
    Strand &On = Strand::of(Base);
    if (Closing)
      Closing->Chosen = On.Scheduler;
    On.moveTo(Chosen);
  }

private:
  counted_ptr Chosen;
  SchedulerStep *const Closing;
};

/// Goes on from where another job has got once it has queued all its work.
class UseStep final : public step {
public:
  UseStep(counted_ptr Handle, bool Shared) : Handle(std::move(Handle)), Shared(Shared) {}

  void run(detail::strand &Base) override {
    Strand &On = Strand::of(Base);
    Job &Used = Job::of(Handle);
    // The job's first steps might read what those downloads write.
    if (!Used.isClaimed() && On.Pending.hasDownloads())
      return On.retryWhenSettled();
    if (!Used.isClaimed())
      startAsPartOf(On, Used);
    if (!Used.isFinished() && Used.whenFinished(On.Owner.waker(On)))
      return On.suspend();

    if (Used.Recorder && Used.Recorder != On.Owner.Recorder)
      fail(error_kind::invalid_argument, "this shared operation was recorded in a graph, and has ",
           "no result outside it; run it with use().sync() before the graph is made");
    Strand &Outcome = Used.takeOutcome();
    Flight Taken = Shared ? unfinishedPart(Used) : std::exchange(Outcome.Pending, {});
    if (On.Owner.Recorder && !Used.Recorder)
      finishNow(Taken, !Outcome.Failure);
    On.Pending.append(Taken);
    On.Pending.removeRepeats();
    On.value = Outcome.value;
    if (Outcome.Failure)
      std::rethrow_exception(Outcome.Failure);
  }

private:
  static void startAsPartOf(Strand &On, Job &Used) {
    std::vector<std::shared_ptr<Event>> Before = On.frontier();
    if (!Used.claim())
      return;
    Used.Home = On.Owner.Home;
    Used.Recorder = On.Owner.Recorder;
    Used.Root.Scheduler = On.Scheduler;
    Used.Root.Pending.After = std::move(Before);
    // Its users may be on many threads, and none of them may write the value.
    Used.Root.Ends = Ending::Downloads;
    withHeadroom([&] { Used.begin(); });
  }

  /// A result that is used for long should cost its users nothing once it is there.
  static Flight unfinishedPart(const Job &Used) {
    Flight Part = {.After = {}, .Staged = {}, .ValuePending = Used.Root.Pending.ValuePending};
    for (const std::shared_ptr<Event> &Each : Used.Root.Pending.After)
      if (Used.Recorder || !Each->ready() || Each->fault())
        Part.After.push_back(Each);
    return Part;
  }

  /// A graph cannot wait for work outside it.
  static void finishNow(Flight &Outside, bool Succeeded) {
    for (const std::shared_ptr<Event> &Each : std::exchange(Outside.After, {})) {
      Each->wait();
      if (std::optional<ErrorInfo> Fault = Each->fault())
        throw Each->Owner.report(std::move(*Fault));
    }
    Outside.land(Succeeded);
  }

  const counted_ptr Handle;
  const bool Shared;
};

/// Runs each operation that the task awaits as a child, so that an error ends only that.
class TaskStep final : public step {
public:
  TaskStep(void *Coroutine, detail::task_state &State)
      : step(need::order), Coroutine(std::coroutine_handle<>::from_address(Coroutine)),
        State(State) {}
  ~TaskStep() override { Coroutine.destroy(); }

  void run(detail::strand &Base) override {
    Strand &On = Strand::of(Base);
    if (On.hasChildren())
      State.error = On.join(&State.value);
    State.runner = &On;
    State.awaited = nullptr;
    Coroutine.resume();

    if (State.awaited)
      return On.fork({&State.awaited, 1}, Ending::Everything);
    if (!Coroutine.done())
      return On.suspend();
    if (State.error)
      std::rethrow_exception(State.error);
    On.value = State.value;
  }

private:
  const std::coroutine_handle<> Coroutine;
  detail::task_state &State;
};

/// A coroutine that starts when it is resumed, and frees itself.
struct Waker {
  struct promise_type {
    Waker get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { std::terminate(); }
  };

  std::coroutine_handle<> Coroutine;
};

Waker callWhenResumed(std::function<void()> Wake) {
  Wake();
  co_return;
}

} // namespace

step *chain::first() const {
  if (!first_)
    fail(error_kind::invalid_argument, "the operation is empty: it was run, combined with another ",
         "or moved from; split() makes one that can be used many times");
  return first_;
}

// Later steps may refer to the values of earlier ones.
void chain::destroy() noexcept {
  step *Reversed = nullptr;
  while (first_)
    Reversed = std::exchange(first_, std::exchange(first_->next, Reversed));
  withHeadroom([&] {
    while (Reversed)
      delete std::exchange(Reversed, Reversed->next);
  });
}

chain detail::concatenate(chain before, chain after) {
  before.first();
  before.last_->next = after.first();
  before.last_ = after.last_;
  after.first_ = nullptr;
  return before;
}

void detail::continue_with(strand &on, chain steps) {
  step &First = *steps.first();
  Strand::of(on).insert(First, *steps.last_);
  steps.first_ = nullptr;
}

stream &detail::stream_of(strand &on) { return Strand::of(on).lane(); }

chain detail::in_parallel(chain *branches, std::size_t count) {
  return chain(new ParallelStep({branches, count}));
}

chain detail::on_scheduler(const counted_ptr &scheduler, chain steps) {
  auto *Closing = new SchedulerStep({}, nullptr);
  chain Rest = concatenate(std::move(steps), chain(Closing));
  return concatenate(chain(new SchedulerStep(scheduler, Closing)), std::move(Rest));
}

chain detail::start_job(chain steps) {
  const counted_ptr Handle = make_job(std::move(steps));
  chain Waiting(new UseStep(Handle, false));
  Job &Started = Job::of(Handle);
  Started.Root.Ends = Ending::Nothing;
  Started.beginAfterCaller();
  return Waiting;
}

chain detail::share_job(const counted_ptr &job) { return chain(new UseStep(job, true)); }

chain detail::run_task(void *coroutine, task_state &state) {
  return chain(new TaskStep(coroutine, state));
}

void *detail::make_waker(task_state &state) {
  Strand &On = Strand::of(*state.runner);
  return callWhenResumed(On.Owner.waker(On, true)).Coroutine.address();
}

void detail::cancel_waker(task_state &state, void *waker) noexcept {
  std::coroutine_handle<>::from_address(waker).destroy();
  Strand::of(*state.runner).Owner.cancelForeignWaker();
}

} // namespace cxo
