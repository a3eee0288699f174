// What the program's own threads do for specialisation.
#include "runtime/cuda/Specializer.h"

#include "runtime/cuda/CudaStream.h"
#include "runtime/cuda/ReadyForms.h"

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <unistd.h>

namespace cxo::rt::cuda {
namespace {

using namespace std::chrono_literals;

/// A case is built once it has had so many launches, and so much of the GPU's time.
constexpr unsigned FewestLaunches = 3;
constexpr float LeastTotalMs = 1;
constexpr unsigned MostBuilt = 256;
/// So many of a kernel's cases are looked for on disk at their first launch.
constexpr unsigned EagerCases = 8;
constexpr std::size_t MostTimers = 96, MostJobs = 256;
constexpr unsigned MostSteps = 200;
/// Once each candidate has run, one launch in so many is for the race, and the rest use its leader.
constexpr unsigned RacingPeriod = 4;

/// Asking whether the GPU is idle takes time, so it is done ever more seldom.
bool isRetry(std::uint64_t Count) {
  return Count > 1 && (std::has_single_bit(Count) || Count % 256 == 0);
}

/// The image does not say whether a field is signed.
std::string describeInteger(std::uint64_t Value, unsigned Size) {
  const unsigned Unused = 64 - 8 * Size;
  const std::int64_t Signed = static_cast<std::int64_t>(Value << Unused) >> Unused;
  return Signed < 0 ? concat(Signed, " (", Value, " if unsigned)") : concat(Value);
}

/// Compute Sanitizer and Nsight Compute make times meaningless, and need the line tables.
bool isUnderTool() {
  return std::getenv("NV_SANITIZER_INJECTION_PORT_BASE") ||
         std::getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR");
}

/// The driver's assembler is loaded late, so its static objects would be destroyed before any exit
/// handler of ours could wait for it. The main thread's own objects go before all of those.
class StopAtExit {
public:
  /// Does nothing on another thread.
  static bool arm() noexcept {
    if (::gettid() != ::getpid())
      return false;
    thread_local const StopAtExit First;
    return true;
  }

  static void add(Specializer &Started) {
    auto *Added = new Entry{Started, Newest};
    while (!Newest.compare_exchange_weak(Added->Older, Added)) {
    }
    arm();
  }

  ~StopAtExit() {
    for (const Entry *Each = Newest; Each; Each = Each->Older)
      Each->Started.stop();
  }

private:
  struct Entry {
    Specializer &Started;
    Entry *Older;
  };
  static inline constinit std::atomic<Entry *> Newest = nullptr;
};

/// The main thread may leave all launches to others.
[[maybe_unused]] const bool ArmedAtLoad = StopAtExit::arm();

} // namespace

Specializer::Specializer(CudaDevice &Gpu) : Gpu(Gpu), Api(Gpu.Api) {
  const char *Given = std::getenv("CXO_SPECIALIZE");
  const std::string_view Mode = Given && *Given ? Given : "1";
  if (Mode != "0" && Mode != "1" && Mode != "trace")
    fail(error_kind::invalid_argument, "CXO_SPECIALIZE is '", Mode,
         "', and must be '0', '1' or 'trace'");
  enable(Mode != "0" && ((Given && *Given) || !isUnderTool()));
  Tracing = Mode == "trace";

  LoadingMode Loading = LoadingMode::Eager;
  const char *Data = std::getenv("CUDA_MODULE_DATA_LOADING");
  Api.cuModuleGetLoadingMode(&Loading);
  OnlyIfAsked = Loading != LoadingMode::Lazy || (Data && std::string_view(Data) == "EAGER");
  if (OnlyIfAsked && Tracing)
    std::fputs("cxo: the driver loads modules eagerly, so only cxo::specialize specialises\n",
               stderr);
}

Specializer::~Specializer() = default;

void Specializer::print(const Case &About, std::string_view News) {
  const abi::Kernel &Kernel = About.Kernel->Kernel;
  std::string Line = concat("cxo: kernel '", Kernel.Name, "' in grid ", About.Fixed.Grid,
                            " and block ", About.Fixed.Block);
  for (std::uint32_t Index = 0; Index < About.Fixed.Count; ++Index) {
    const abi::IntegerField &Field = Kernel.Special[Index];
    const abi::Param &Param = Kernel.Params[Field.ParamIndex];
    std::string Name = Param.Name && *Param.Name ? Param.Name : concat("#", Field.ParamIndex + 1);
    if (Field.Size != Param.Size)
      Name += concat("+", Field.Offset);
    for (const abi::SliceField &Slice : Kernel.Slices)
      if (Slice.ParamIndex == Field.ParamIndex && Slice.Offset + 8 == Field.Offset)
        Name = concat(Slice.Name, ".size()");
    Line += concat(Index ? ", " : " with ", Name, " = ",
                   describeInteger(About.Fixed.Values[Index], Field.Size));
  }
  std::fputs(concat(Line, ": ", News, "\n").c_str(), stderr);
}

Specializer::Choice Specializer::choose(const Launch &Work, const EntryPoint &Usual,
                                        const CudaStream &On) {
  if (!Enabled.load(std::memory_order_relaxed))
    return {Usual};
  const Signature Fixed(Work);
  const std::uint64_t Hash = Fixed.hash();
  auto &Code = static_cast<CudaModule &>(Work.Code);

  Held Guard(Lock);
  History *&Kernel = Code.history(Work.Descriptor.Index);
  if (!Kernel) [[unlikely]] {
    Kernel = Histories.emplace_back(std::make_unique<History>(Code, Work.Kernel)).get();
    if (!Started)
      start(Guard);
  }
  Case *Found = find(*Kernel, Fixed, Hash, Usual);
  if (!Found)
    return {Usual};
  ++Found->Launches;
  Found->LastLaunch = ++Kernel->Launches;
  const bool Ended = Found->At == Stage::Resting || Found->At == Stage::Settled;
  if ((Ended && Found->SawReady && !Found->Racing) || !Running) [[likely]]
    return {.Entry = Found->Chosen, .Of = Found};

  // The program may wait for its work in ways that cxo does not see.
  if (Found->At == Stage::Loading && isRetry(++Found->LaunchesWhileLoading)) {
    Guard.unlock();
    loadIfIdle(30us);
    Guard.lock();
  }

  Choice Chosen = {.Entry = Found->Chosen, .Of = Found};
  const auto Own = std::ranges::find(Askers, std::this_thread::get_id(), &Asker::Thread);
  const bool Asked = Own != Askers.end() && !On.capturing();
  if (Asked)
    (*Own)->Unsettled = Found->Asked = true;
  if (!Found->SawReady && (Asked || Found->Launches > Kernel->Patience))
    raceReadyForms(*Found, Work);
  buildIfDue(*Found);
  if (Found->Racing || Found->At > Stage::Resting)
    Found->LastActive = Clock::now();
  time(Chosen, On, Asked);
  return Chosen;
}

Specializer::Case *Specializer::find(History &Kernel, const Signature &Fixed, std::uint64_t Hash,
                                     const EntryPoint &Usual) {
  const std::size_t Used = std::min(Kernel.CasesSeen, Kernel.Cases.size());
  for (std::size_t Index = 0; Index < Used; ++Index)
    if (Kernel.Hashes[Index] == Hash && Kernel.Cases[Index].Fixed == Fixed) [[likely]]
      return &Kernel.Cases[Index];
  if (Kernel.Built == MostBuiltForKernel || Built == MostBuilt || !Running)
    return nullptr;

  Case *Oldest = Used < Kernel.Cases.size() ? &Kernel.Cases[Used] : nullptr;
  if (!Oldest)
    for (Case &Each : Kernel.Cases)
      if (Each.At <= Stage::Resting && !Each.Timers && !Each.Jobs &&
          (!Oldest || Each.LastLaunch < Oldest->LastLaunch))
        Oldest = &Each;
  if (!Oldest)
    return nullptr;
  *Oldest = {};
  Oldest->Kernel = &Kernel;
  Oldest->Fixed = Fixed;
  Oldest->At = Stage::Counting;
  Oldest->Usual = Oldest->Chosen = Usual;
  if (Tracing)
    Oldest->Began = Clock::now();
  Kernel.Hashes[Oldest - Kernel.Cases.data()] = Hash;
  if (++Kernel.CasesSeen <= EagerCases && !OnlyIfAsked)
    queue(*Oldest);
  return Oldest;
}

void Specializer::raceReadyForms(Case &Found, const Launch &Work) {
  Found.SawReady = true;
  std::array<EntryPoint, Trial::MostCandidates> Entries = {Found.Usual};
  std::size_t Count = 1;
  const CudaModule &Code = Found.Kernel->Code;
  // The compiler expects merging to pay, and may be wrong.
  if (Found.Usual.Merged != 1)
    Entries[Count++] = Code.entryFor(Work, /*Merging=*/false);
  Found.NeedsNoBuild = !Code.isSpecial(Work.Descriptor.Index);
  for (const ReadyForm &Each : Code.readyForms(Work.Descriptor.Index)) {
    if (Count == Entries.size() || !serves(Each, Work, Found.Fixed, Found.Usual))
      continue;
    Entries[Count++] = Each.Entry;
    Found.NeedsNoBuild |= isComplete(Each, Found.Fixed);
  }
  if (Count == 1)
    return;
  Found.Racing = Race{Entries, Trial(Count)};
  ++Found.Races;
}

void Specializer::time(Choice &Chosen, const CudaStream &On, bool Asked) {
  Case &Timed = *Chosen.Of;
  std::optional<Race> &Run = Timed.Racing;
  const bool Wanted =
      Run ? Asked || !Run->Times.hasTriedAll() || Timed.Launches % RacingPeriod == 0
          : Timed.At == Stage::Counting &&
                Timed.Samples + Timed.Timers < samplesNeeded(Timed.Fastest) &&
                (Asked || (Timed.Launches > Timed.Kernel->Patience && !OnlyIfAsked));
  if (!Wanted)
    return;
  const auto Free = std::ranges::find(Timers, nullptr, &Timer::Of);
  if (Free == Timers.end() || On.capturing())
    return;
  const std::optional<std::size_t> Candidate = Run ? Run->Times.next() : 0;
  if (!Candidate)
    return;
  Free->Of = &Timed;
  Free->InRace = Run ? Timed.Races : 0;
  Free->Candidate = *Candidate;
  Free->Asked = Asked;
  ++Timed.Timers;
  Chosen = {Run ? Run->Entries[*Candidate] : Timed.Chosen, Free->Start, Free->Stop, &Timed, &*Free};
}

void Specializer::report(const Choice &Chosen, bool Succeeded) {
  {
    const Held Guard(Lock);
    if (!Succeeded)
      giveUp(*Chosen.Of);
    if (Chosen.Timed)
      Chosen.Timed->Recorded = true;
  }
  Wake.notify_one();
}

void Specializer::queue(Case &Job) {
  if (Jobs.size() == MostJobs)
    return;
  Jobs.push_back(&Job);
  ++Job.Jobs;
  Wake.notify_one();
}

void Specializer::buildIfDue(Case &Job) {
  const bool Often = Job.Launches >= FewestLaunches &&
                     static_cast<float>(Job.Launches) * Job.Fastest >= LeastTotalMs;
  if (Job.At != Stage::Counting || Job.Samples < samplesNeeded(Job.Fastest) ||
      !(Job.Asked || (Often && !OnlyIfAsked)) || Jobs.size() == MostJobs)
    return;
  if (Job.NeedsNoBuild)
    return buildNoMore(Job);
  if (Job.Kernel->Built == MostBuiltForKernel || Built == MostBuilt) {
    trace(Job, "built nothing: too many kernels have been specialised");
    return buildNoMore(Job);
  }
  ++Job.Kernel->Built;
  ++Built;
  Job.At = Stage::Building;
  queue(Job);
}

void Specializer::buildNoMore(Case &Ended) {
  Ended.At = Ended.At <= Stage::Resting ? Stage::Resting : Stage::Settled;
}

void Specializer::conclude(Case &Ended, const EntryPoint &Winner) {
  buildNoMore(Ended);
  Ended.SawReady = true;
  Ended.Racing.reset();
  Ended.Chosen = Winner;
}

bool Specializer::pending() {
  const Held Guard(Lock);
  const auto IsTried = [Recently = Clock::now() - 1s](const Case &Each) {
    return (Each.Racing || Each.At == Stage::Loading) && Each.LastActive > Recently;
  };
  return Running && Enabled &&
         (isBusy() || std::ranges::any_of(Timers, &Timer::Of) ||
          std::ranges::any_of(Histories, [&](const auto &Each) {
            return std::ranges::any_of(Each->Cases, IsTried);
          }));
}

unsigned Specializer::settle(const std::function<void()> &Step) {
  Asker Self = {std::this_thread::get_id()};
  const auto Leave = [this](Asker *Leaving) {
    const Held Guard(Lock);
    std::erase(Askers, Leaving);
  };
  const std::unique_ptr<Asker, decltype(Leave)> Listed(&Self, Leave);
  {
    const Held Guard(Lock);
    Askers.insert(Askers.begin(), &Self);
  }
  for (unsigned Steps = 1;; ++Steps) {
    Step();
    Held Guard(Lock);
    Wake.notify_one();
    Progress.wait(Guard, [&] {
      const auto Awaited = [](const Timer &Each) { return Each.Of && Each.Asked; };
      return !Running || (!isBusy() && std::ranges::none_of(Timers, Awaited));
    });
    if (!std::exchange(Self.Unsettled, false) || Steps == MostSteps)
      return Steps;
    Guard.unlock();
    loadIfIdle(std::nullopt);
  }
}

/// Waits for the thread's first steps, so that what they allocate falls within the first launch.
void Specializer::start(Held &Guard) {
  Started = true;
  Timers.reserve(MostTimers);
  Jobs.reserve(MostJobs);
  // Signals are for the program's own threads.
  sigset_t All, Before;
  ::sigfillset(&All);
  ::pthread_sigmask(SIG_SETMASK, &All, &Before);
  try {
    std::thread(&Specializer::work, this).detach();
  } catch (const std::system_error &) {
    Stopping = true;
  }
  ::pthread_sigmask(SIG_SETMASK, &Before, nullptr);
  stopAtExit();
  StopAtExit::add(*this);
  Progress.wait_for(Guard, LongestStart, [&] { return Running || Stopping; });
}

void Specializer::stopAtExit() {
  ::on_exit([](int, void *Self) { static_cast<Specializer *>(Self)->stop(); }, this);
}

void Specializer::stop() {
  // A child has no such thread, and the lock may be held for ever.
  if (Api.Forked)
    return;
  Held Guard(Lock);
  Stopping = true;
  Wake.notify_one();
  Progress.wait(Guard, [&] { return !Running; });
}

void Specializer::loadIfIdle(std::optional<Clock::duration> Within) noexcept {
  const auto BecomesIdle = [&] {
    for (const Clock::time_point End = Clock::now() + *Within; !Gpu.isIdle();)
      if (Clock::now() >= End)
        return false;
    return true;
  };
  Gpu.quietly([&] {
    while (Enabled && AnyLoading && (!Within || BecomesIdle())) {
      Held Guard(Lock);
      if (ToLoad.empty())
        return;
      Case &Job = *ToLoad.back();
      ToLoad.pop_back();
      AnyLoading = !ToLoad.empty();
      const std::unique_ptr<Assembled> Made = std::move(Job.Made);
      Guard.unlock();
      try {
        load(Job, *Made);
      } catch (const std::exception &Failure) {
        trace(Job, "loaded nothing: ", Failure.what());
        Guard.lock();
        buildNoMore(Job);
      }
    }
  });
}

void Specializer::load(Case &Job, const Assembled &Made) {
  // The last place is for the best of the cubin's forms.
  static_assert(Candidates::MostForms + 2 <= Trial::MostCandidates);
  const std::size_t Count = Made.Forms.size();
  Race Run = {{Job.Usual}, Trial(Count + 2), Count, Made.Forms.key()};
  EntryPoint Last;
  for (std::size_t Index = 0; Index < Count; ++Index) {
    try {
      if (Made.Forms.isAssembled(Index))
        Last = Run.Entries[Index + 1] = Made.Forms.load(Index, Job.Usual);
    } catch (const std::exception &Failure) {
      trace(Job, "dropped form ", Index + 1, ": ", Failure.what());
    }
  }
  if (!Last.Handle)
    throw ptx::Unsuitable("no form is left");
  if (Made.Decided)
    trace(Job, "kept the form that an earlier run did, after ", (Clock::now() - Job.Began) / 1ms,
          " ms");
  else
    addTimers(2 * (Count + 1));

  const Held Guard(Lock);
  if (Job.At != Stage::Loading)
    return;
  if (Made.Decided)
    return conclude(Job, Last);
  if (Job.Chosen.Handle != Job.Usual.Handle)
    Run.Entries[Count + 1] = Job.Chosen;
  for (std::size_t Index = 1; Index < Run.Times.size(); ++Index)
    if (!Run.Entries[Index].Handle)
      Run.Times.drop(Index);
  Job.At = Stage::Trying;
  Job.SawReady = true;
  Job.Racing = Run;
  Job.LastActive = Clock::now();
  ++Job.Races;
}

/// Others may be added at the same time.
void Specializer::addTimers(std::size_t Count) {
  for (; Count > 0; --Count) {
    if (const Held Guard(Lock); Timers.size() == MostTimers)
      return;
    const Timer Fresh = {Gpu.takeEvent(true), Gpu.takeEvent(true)};
    if (const Held Guard(Lock); Timers.size() < MostTimers)
      Timers.push_back(Fresh);
  }
}

} // namespace cxo::rt::cuda
