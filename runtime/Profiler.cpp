#include "runtime/Profiler.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include <unistd.h>

namespace cxo::rt {
namespace {

/// Spans wait until there are so many, since asking an event whether it is ready takes time.
constexpr std::size_t Batch = 256;
/// The driver gives the time between two events as a `float`, so a distant anchor would be coarse.
constexpr double AnchorLifeSeconds = 1;

} // namespace

Activity activityOf(const Launch &Work) {
  constexpr unsigned WarpSize = 32;
  Activity Result = {.What = Activity::Kernel,
                     .Name = Work.Kernel.Name,
                     .Grid = Work.Grid,
                     .Block = Work.Block,
                     .Bytes = std::size_t{Work.Kernel.SharedBytes} + Work.SharedBytes};
  // This also loads the kernel, which would otherwise count as part of its first run.
  Work.Code.check(Work);
  if (const Properties &Info = Work.Code.Owner.Info; Info.IsGpu && Work.Kernel.Tiles.Size == 0) {
    const std::uint64_t Warps = (volume(Work.Block) + WarpSize - 1) / WarpSize;
    const unsigned Blocks =
        Work.Code.occupancy(Work.Descriptor.Index, Work.Block, Work.SharedBytes);
    Result.Occupancy =
        static_cast<double>(Blocks * Warps * WarpSize) / Info.ThreadsPerMultiprocessor;
  }
  return Result;
}

Activity activityOf(const Transfer &Work) {
  const Activity::Kind Kind = !Work.FromDevice == !Work.ToDevice ? Activity::Copy
                              : Work.ToDevice                    ? Activity::Upload
                                                                 : Activity::Download;
  return {.What = Kind, .Bytes = Work.Width * Work.Rows};
}

std::unique_ptr<Profiler> Profiler::fromEnvironment() {
  const char *Setting = ::secure_getenv("CXO_PROFILE");
  std::string File = Setting ? Setting : "";
  if (File.empty() || File == "0")
    return nullptr;
  if (File == "1")
    File = concat(::program_invocation_short_name, ".trace.json");
  if (const std::size_t At = File.find("%p"); At != std::string::npos)
    File.replace(At, 2, std::to_string(::getpid()));
  // The program may change its working folder.
  std::error_code Unknown;
  const std::filesystem::path Whole = std::filesystem::absolute(File, Unknown);
  return std::make_unique<Profiler>(Unknown ? File : Whole.string());
}

Profiler::Profiler(std::string File) : File(std::move(File)), Process(::getpid()) {}

double Profiler::now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - Began).count();
}

void Profiler::measure(Stream &On, Activity What, detail::function_ref<void()> Queue) {
  // A child of `fork` may have been born with the lock held.
  if (On.isRecording() || ::getpid() != Process)
    return Queue();
  const double Queued = now();
  std::shared_ptr<Event> Start = On.record(true);
  Queue();
  std::shared_ptr<Event> Stop = On.record(true);
  const void *Track = Start->Place.first ? Start->Place.first : &On;

  const std::scoped_lock Guard(Lock);
  if (Reported)
    return;
  Anchors.try_emplace(&On.Owner, Start, Queued);
  Pending.push_back({What, Track, Queued, std::move(Start), std::move(Stop)});
  if (Pending.size() % Batch == 0)
    collect(/*All=*/false);
}

void Profiler::note(HostNote::Kind Kind, const char *Name) noexcept {
  if (::getpid() != Process)
    return;
  const std::scoped_lock Guard(Lock);
  Found.add(HostNote{Kind, Name ? Name : "", ::gettid(), now()});
}

void Profiler::collect(bool All) {
  for (; !Pending.empty(); Pending.pop_front()) {
    Span &Oldest = Pending.front();
    try {
      if (Oldest.Stop->Owner.health() != Device::Health::Working) {
        ++Found.Unmeasured;
      } else if (Oldest.Stop->ready()) {
        add(Oldest);
      } else if (All) {
        ++Found.Unmeasured;
      } else {
        return;
      }
    } catch (const error &) {
      // The device is lost, which the program hears of at its own next wait.
      ++Found.Unmeasured;
    }
  }
}

void Profiler::add(Span &Done) {
  // Behind a fault, kernels are skipped and would seem to take no time.
  if (Done.Stop->fault()) {
    ++Found.Unmeasured;
    return;
  }
  Anchor &Known = Anchors.at(&Done.Start->Owner);
  const double Reckoned = Known.Seconds + Done.Start->secondsSince(*Known.Marked);
  // No work starts before it is queued. If it seems to, the anchor's own work had waited.
  const double Start = std::max(Reckoned, Done.Queued);
  if (Start > Reckoned || Start - Known.Seconds > AnchorLifeSeconds)
    Known = {Done.Start, Start};
  Found.add(Done.What, Done.Start->Owner.Info, Done.Queue, Start,
            Done.Stop->secondsSince(*Done.Start));
}

void Profiler::report() noexcept {
  if (::getpid() != Process)
    return;
  const std::scoped_lock Guard(Lock);
  if (std::exchange(Reported, true))
    return;
  collect(/*All=*/true);
  Found.printSummary(stdout);
  std::fflush(stdout);
  if (const std::error_code Failure = Found.writeTrace(File))
    std::fprintf(stderr, "cxo: error: cannot write '%s': %s\n", File.c_str(),
                 Failure.message().c_str());
  else
    std::fprintf(stderr, "cxo: wrote the trace '%s', which Perfetto opens\n", File.c_str());
}

} // namespace cxo::rt
