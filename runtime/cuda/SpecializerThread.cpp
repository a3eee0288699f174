// What the specialiser's thread does: it reads timers and judges trials. It starts another for each
// job, so that races go on while the driver assembles.
#include "runtime/cuda/Specializer.h"

#include "runtime/Fork.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <shared_mutex>
#include <span>

#include <pthread.h>

namespace cxo::rt::cuda {
namespace {

using namespace std::chrono_literals;

/// A shorter kernel is mostly the cost of launching it, and its times are mostly noise.
constexpr float ShortestMs = 0.025F;
constexpr unsigned MostPatience = 4096;
constexpr std::size_t FirstTimers = 16;

/// A child hangs in `exit`, on locks of the driver, if it was forked while a thread assembled or
/// while such a thread ended. So `fork` waits for those who share this lock, though not for ever.
std::shared_timed_mutex &forkGate() {
  static auto &Gate = *new std::shared_timed_mutex;
  static thread_local bool Closed = false;
  [[maybe_unused]] static const int Watching =
      ::pthread_atfork([] { Closed = Gate.try_lock_for(5s); },
                       [] {
                         if (Closed)
                           Gate.unlock();
                       },
                       [] { reopenAfterFork(Gate); });
  return Gate;
}

} // namespace

// A delay on the host makes a launch look longer, so one near the limit is timed more often.
unsigned Specializer::samplesNeeded(float Fastest) {
  return Fastest > 0 && Fastest < 8 * ShortestMs ? 5 : 2;
}

void Specializer::work() {
  ::pthread_setname_np(::pthread_self(), "cxo specialize");
  Held Guard(Lock, std::defer_lock);
  std::shared_lock NoForks(forkGate(), std::defer_lock);
  std::future<void> Job;
  const auto JoinJob = [&] {
    Job = {};
    if (NoForks)
      NoForks.unlock();
  };
  try {
    const CudaDevice::RelaxedScope Current(Gpu);
    addTimers(FirstTimers);
    Guard.lock();
    Running = !Stopping;
    // The longer launches take, the less often their events are asked.
    for (std::chrono::microseconds Pause = 0us; !Stopping;) {
      Progress.notify_all();
      if (readTimers(Guard)) {
        Pause = 0us;
      } else if (Job.valid() && !Building) {
        Guard.unlock();
        JoinJob();
        Guard.lock();
      } else if (!Jobs.empty() && !Building) {
        Guard.unlock(); // The gate comes first, so that no launch waits for a fork.
        NoForks.lock();
        Guard.lock();
        if (Stopping || Jobs.empty()) {
          NoForks.unlock();
          continue;
        }
        Job = std::async(std::launch::async, &Specializer::runJob, this);
        Building = true;
      } else if (std::ranges::any_of(Timers, &Timer::Recorded)) {
        Pause = std::clamp<std::chrono::microseconds>(Pause + Pause / 8, 30us, 10ms);
        Wake.wait_for(Guard, Pause);
      } else if (!Stopping) {
        Wake.wait(Guard);
      }
    }
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): kernels run on as they are.
  }
  if (Guard)
    Guard.unlock();
  JoinJob();
  Guard.lock();
  Running = false;
  Stopping = true;
  Progress.notify_all();
}

bool Specializer::readTimers(Held &Guard) {
  bool Read = false;
  // Timers that are added meanwhile move none of these.
  for (Timer &Each : std::span(Timers)) {
    if (!Each.Recorded)
      continue;
    Guard.unlock();
    float Milliseconds = 0;
    Result Status = Api.cuEventQuery(Each.Stop);
    if (Status == Result::Success)
      Status = Api.cuEventElapsedTime(&Milliseconds, Each.Start, Each.Stop);
    Guard.lock();
    if (Status == Result::NotReady)
      continue;

    Read = true;
    Case &Timed = *std::exchange(Each.Of, nullptr);
    Each.Recorded = false;
    --Timed.Timers;
    if (Status != Result::Success) {
      if (Timed.Racing || Timed.At == Stage::Counting)
        giveUp(Timed);
      continue;
    }
    // A form that is very fast is no reason to leave the kernel alone.
    if (Timed.At == Stage::Counting && (Each.Candidate == 0 || Milliseconds >= ShortestMs))
      count(Timed, Milliseconds);
    if (Timed.Racing && Each.InRace == Timed.Races) {
      Timed.Racing->Times.record(Each.Candidate, Milliseconds);
      judge(Timed, *Timed.Racing, Guard);
    }
  }
  return Read;
}

void Specializer::count(Case &Timed, float Milliseconds) {
  Timed.Fastest = Timed.Samples++ ? std::min(Timed.Fastest, Milliseconds) : Milliseconds;
  unsigned &Patience = Timed.Kernel->Patience;
  if (Timed.Fastest < ShortestMs) {
    trace(Timed, "left alone: it takes only ", static_cast<int>(1000 * Timed.Fastest), " us");
    conclude(Timed, Timed.Chosen);
    Patience = std::min(2 * Patience, MostPatience);
  } else if (Timed.Samples >= samplesNeeded(Timed.Fastest)) {
    Patience = 1;
    buildIfDue(Timed);
  }
}

std::string Specializer::nameOf(const Race &Run, std::size_t Candidate) {
  const std::string Name = Candidate == 0           ? "the original"
                           : Candidate <= Run.Built ? concat("form ", Candidate)
                                                    : concat("ready form ", Candidate - Run.Built);
  const EntryPoint &Entry = Run.Entries[Candidate];
  return Entry.Merged == 1 ? Name
                           : concat(Name, " (", Entry.Merged, " blocks in one along ",
                                    std::string(1, "xyz"[Entry.Axis]), ")");
}

void Specializer::judge(Case &Tried, const Race &Run, Held &Guard) {
  Tried.LastActive = Clock::now();
  const std::optional<Trial::Verdict> Verdict = Run.Times.verdict();
  if (!Verdict) {
    // The leader of an earlier race stays until this one has tried each.
    const std::size_t Leader = Run.Times.leader();
    if (Run.Built == 0 || Run.Times.hasTriedAll())
      Tried.Chosen = Run.Entries[Leader];
    return;
  }
  const Race Ended = Run; // NOLINT(performance-unnecessary-copy-initialization): `Run` ends here.
  const std::size_t Winner = Verdict->Winner;
  const std::uint64_t Launches = Tried.Launches;
  Tried.Chosen = Ended.Entries[Winner];
  Tried.Racing.reset();
  if (Ended.Built)
    buildNoMore(Tried);

  // The case is not forgotten meanwhile.
  ++Tried.Jobs;
  Judging = true;
  Guard.unlock();
  if (Tracing) {
    std::string Times;
    for (std::size_t Index = 0; Index < Ended.Times.size(); ++Index)
      if (const float Median = Ended.Times.median(Index); Median > 0)
        Times += concat("; ", nameOf(Ended, Index), " took ", std::lround(1000 * Median), " us");
    trace(Tried, "kept ", nameOf(Ended, Winner), " after ", Launches, " launches and ",
          (Clock::now() - Tried.Began) / 1ms, " ms", Times);
  }
  // Behind a fault, kernels are skipped and all take the same time.
  if (Ended.Built && Verdict->Clear && Ended.Times.median(0) >= ShortestMs)
    Earlier.store(fileName(Tried), Ended.Key, Winner <= Ended.Built ? Winner : 0);
  Guard.lock();
  Judging = false;
  --Tried.Jobs;
}

std::uint64_t Specializer::fileName(const Case &Job) const {
  std::uint64_t Name = Job.Fixed.hash() + Api.Version;
  for (const char *Part :
       {Gpu.Info.Name.c_str(), Job.Kernel->Code.Image.File, Job.Kernel->Kernel.Symbol})
    Name = hashBytes(Part, Name);
  return Name;
}

/// A case that is not `Building` is here to be looked for on disk. Those take little time, and go
/// first.
void Specializer::runJob() {
  Held Guard(Lock);
  const auto Quick =
      std::ranges::find_if(Jobs, [](Case *Job) { return Job->At != Stage::Building; });
  const auto Place = Quick == Jobs.end() ? Jobs.begin() : Quick;
  Case &Job = **Place;
  Jobs.erase(Place);
  if (const Stage At = Job.At; At == Stage::Counting || At == Stage::Building) {
    Guard.unlock();
    try {
      const CudaDevice::RelaxedScope Current(Gpu);
      if (At == Stage::Building || Earlier.mayHave(fileName(Job)))
        build(Job, At == Stage::Counting);
      Guard.lock();
    } catch (const std::exception &Failure) {
      trace(Job, "built nothing: ", Failure.what());
      Guard.lock();
      buildNoMore(Job);
    }
  }
  --Job.Jobs;
  Building = false;
  Wake.notify_one();
}

void Specializer::build(Case &Job, bool OnlyFromDisk) {
  History &Kernel = *Job.Kernel;
  auto Made = std::make_unique<Assembled>(Assembled{{Kernel.Code, Kernel.Kernel, Job.Fixed}});
  const std::uint64_t Key = Made->Forms.key();
  const std::optional<unsigned> Found = Earlier.load(fileName(Job), Key);
  if (!Found && OnlyFromDisk)
    return;
  Made->Decided = Found && *Found <= Made->Forms.size();
  if (Found) {
    const Held Guard(Lock);
    Job.Samples = samplesNeeded(Job.Fastest);
    Job.Asked = true;
    buildIfDue(Job);
    if (Job.At != Stage::Building)
      return;
    if (*Found == 0) {
      trace(Job, "built nothing, since an earlier run gained nothing by it");
      return buildNoMore(Job);
    }
  }

  const Clock::time_point Began = Clock::now();
  const std::size_t Count =
      Made->Forms.assemble(Made->Decided ? std::optional(*Found - 1) : std::nullopt);
  // For a thread other than the main one that calls `exit`: handlers run in reverse, and the
  // driver may just have added its assembler's.
  stopAtExit();
  if (Count == 0)
    throw ptx::Unsuitable("the driver did not assemble it");
  trace(Job, "assembled ", Count, Count == 1 ? " form" : " forms", " in ",
        (Clock::now() - Began) / 1ms, " ms");
  // If the program ends before the trial does, its next run starts there.
  if (!Found)
    Earlier.store(fileName(Job), Key, Verdicts::Open);

  const Held Guard(Lock);
  if (Job.At != Stage::Building)
    return;
  ToLoad.push_back(&Job);
  Job.Made = std::move(Made);
  Job.LastActive = Clock::now();
  Job.At = Stage::Loading;
  AnyLoading = true;
}

} // namespace cxo::rt::cuda
