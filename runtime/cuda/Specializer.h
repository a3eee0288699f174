// Automatic specialisation on one GPU.
//
// Launches of a kernel with one `Signature` are a case, which goes through these stages:
//
//   Counting   Its launches are counted, and two are timed.
//   Resting    Nothing is to be built for it, and it may be forgotten.
//   Building   Another thread assembles its `Candidates`, or an earlier run's winner.
//   Loading    They wait for the GPU to be idle.
//   Trying     They race the original.
//   Settled    Its launches use the winner.
//
// In a race, some launches try the candidates in turn, between events, and the others use the
// leader. What the cubin has for a case races from its second launch on, whatever its stage.
//
// A launching thread only looks its case up, and at times records two events.
//
// The driver loads a module only once the GPU has finished all that is queued, and holds up every
// launch until then. That would stall a program, or hang one whose kernels wait for later ones. So
// loading is left to the program's own threads, at a moment when all streams are idle.
#pragma once

#include "runtime/cuda/Candidates.h"
#include "runtime/cuda/Trial.h"
#include "runtime/cuda/Verdicts.h"

#include <chrono>
#include <condition_variable>
#include <functional>
#include <thread>

namespace cxo::rt::cuda {

class CudaStream;

/// Lives as long as the process.
class Specializer {
  friend History;
  struct Case;
  struct Timer;

public:
  /// Reads CXO_SPECIALIZE.
  explicit Specializer(CudaDevice &Gpu);
  ~Specializer();

  /// The first launch waits so long for the specialiser's thread. Until that runs, none is counted.
  static inline std::chrono::milliseconds LongestStart{100};

  struct Choice {
    EntryPoint Entry;
    /// If they are not null, record them before and after the launch.
    EventHandle Start = nullptr, Stop = nullptr;
    Case *Of = nullptr;
    Timer *Timed = nullptr;
  };

  /// What to launch in place of `Usual`. Call `report` next if there are events, or if `Entry` is
  /// another and its launch fails. The context must be current.
  Choice choose(const Launch &Work, const EntryPoint &Usual, const CudaStream &On);
  void report(const Choice &Chosen, bool Succeeded);

  /// For a thread that has just waited for work, and holds no lock. It needs no context.
  void afterWait() noexcept {
    if (AnyLoading.load(std::memory_order_relaxed)) [[unlikely]]
      loadIfIdle(Clock::duration::zero());
  }

  void enable(bool On) {
    Enabled = On;
    if (On)
      EverEnabled = true;
  }
  /// If so, it may well be again.
  bool wasEverEnabled() const { return EverEnabled; }
  /// Whether any case is being timed or built, or is being tried and still launched.
  bool pending();
  /// Calls `Step` until the cases that it launches need no more. Returns how often.
  unsigned settle(const std::function<void()> &Step);
  /// Waits for the build in progress, if any, and starts no more.
  void stop();

private:
  enum class Stage : std::uint8_t { Unused, Counting, Resting, Building, Loading, Trying, Settled };
  using Clock = std::chrono::steady_clock;

  /// The forms of a case that is `Loading`.
  struct Assembled {
    Candidates Forms;
    /// Whether an earlier run has found the winner, which alone is assembled.
    bool Decided = false;
  };

  struct Race {
    /// The original comes first. Forms that did not load have no handle.
    std::array<EntryPoint, Trial::MostCandidates> Entries;
    Trial Times;
    /// How many assembled forms follow the original, and their `Candidates::key`. The rest are the
    /// cubin's.
    std::size_t Built = 0;
    std::uint64_t Key = 0;
  };

  struct Case {
    History *Kernel = nullptr;
    Signature Fixed;
    Stage At = Stage::Unused;
    EntryPoint Usual, Chosen;
    std::uint64_t Launches = 0, LastLaunch = 0, LaunchesWhileLoading = 0;
    /// Its timers and its places in `Jobs`. While it has any, it is not forgotten.
    unsigned Timers = 0, Jobs = 0;
    unsigned Samples = 0, Races = 0;
    float Fastest = 0;
    /// Whether `settle` wants it, or an earlier run did, however seldom it has been launched.
    bool Asked = false;
    /// Whether the cubin's forms have been looked at, and whether no others would be better.
    bool SawReady = false, NeedsNoBuild = false;
    Clock::time_point Began, LastActive;
    std::unique_ptr<Assembled> Made;
    std::optional<Race> Racing;
  };

  struct Timer {
    EventHandle Start = nullptr, Stop = nullptr;
    /// Null if it is free.
    Case *Of = nullptr;
    /// The number of the case's race, or 0 for a launch outside any.
    unsigned InRace = 0;
    std::size_t Candidate = 0;
    bool Recorded = false, Asked = false;
  };

  /// A thread in `settle`.
  struct Asker {
    std::thread::id Thread;
    /// Whether it has launched a case that needs more launches.
    bool Unsettled = false;
  };

  using Held = std::unique_lock<std::mutex>;

  static constexpr unsigned MostBuiltForKernel = 16;

  static std::string nameOf(const Race &Run, std::size_t Candidate);
  static unsigned samplesNeeded(float Fastest);
  static void print(const Case &About, std::string_view News);
  void trace(const Case &About, const auto &...Parts) const {
    if (Tracing)
      print(About, concat(Parts...));
  }
  std::uint64_t fileName(const Case &Job) const;
  void stopAtExit();

  // These need `Lock` not held.

  /// With no time given, it loads anyway, and so waits for the GPU.
  void loadIfIdle(std::optional<Clock::duration> Within) noexcept;
  void load(Case &Job, const Assembled &Made);
  void addTimers(std::size_t Count);
  void work();
  void runJob();
  void build(Case &Job, bool OnlyFromDisk);

  // These need it held. Those that take it let go of it for a while.

  void start(Held &Guard);
  Case *find(History &Kernel, const Signature &Fixed, std::uint64_t Hash, const EntryPoint &Usual);
  static void raceReadyForms(Case &Found, const Launch &Work);
  void time(Choice &Chosen, const CudaStream &On, bool Asked);
  void queue(Case &Job);
  void buildIfDue(Case &Job);
  /// Leaves a race of the cubin's forms running.
  static void buildNoMore(Case &Ended);
  static void conclude(Case &Ended, const EntryPoint &Winner);
  bool isBusy() const { return Judging || Building || !Jobs.empty(); }
  static void giveUp(Case &Lost) { conclude(Lost, Lost.Usual); }
  bool readTimers(Held &Guard);
  void count(Case &Timed, float Milliseconds);
  void judge(Case &Tried, const Race &Run, Held &Guard);

  CudaDevice &Gpu;
  const Driver &Api;
  const Verdicts Earlier{Verdicts::defaultFolder()};
  std::atomic<bool> Enabled = false, EverEnabled = false, AnyLoading = false;
  bool Tracing = false;
  /// Whether the driver loads a library as it assembles it, so that launches would wait.
  bool OnlyIfAsked = false;

  /// Guards the members below and all histories.
  std::mutex Lock;
  /// For the specialiser's thread, and from it.
  std::condition_variable Wake, Progress;
  bool Started = false, Running = false, Stopping = false, Judging = false, Building = false;
  std::vector<std::unique_ptr<History>> Histories;
  /// These two never grow past the room that `start` gives them.
  std::vector<Timer> Timers;
  std::vector<Case *> Jobs;
  std::vector<Case *> ToLoad;
  std::vector<Asker *> Askers;
  unsigned Built = 0;
};

/// The recent cases of one kernel.
struct History {
  static constexpr std::size_t Size = 2 * Specializer::MostBuiltForKernel;

  History(CudaModule &Code, const abi::Kernel &Kernel) : Code(Code), Kernel(Kernel) {}

  CudaModule &Code;
  const abi::Kernel &Kernel;
  std::array<std::uint64_t, Size> Hashes = {};
  std::array<Specializer::Case, Size> Cases;
  std::uint64_t Launches = 0, CasesSeen = 0;
  unsigned Built = 0;
  /// The launches of a case before it is timed. It grows while the kernel's cases prove short.
  unsigned Patience = 1;
};

} // namespace cxo::rt::cuda
