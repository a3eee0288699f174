// What `cxo profile` turns on, with CXO_PROFILE=FILE. Each kernel and transfer is put between two
// timed events. At exit, their sums are printed and a trace is written to FILE.
#pragma once

#include "runtime/Backend.h"
#include "runtime/ProfileReport.h"

#include <cxo/detail/function_ref.hpp>

#include <chrono>
#include <deque>

namespace cxo::rt {

class Profiler {
public:
  /// Null if the environment asks for none.
  static std::unique_ptr<Profiler> fromEnvironment();
  explicit Profiler(std::string File);

  /// `Queue` puts the work on the stream.
  void measure(Stream &On, Activity What, detail::function_ref<void()> Queue);
  /// A `profile_range`'s start or end, or a `profile_mark`, on this thread.
  void note(HostNote::Kind Kind, const char *Name) noexcept;
  /// For the end of the process, once the devices have finished. Only the first call reports.
  void report() noexcept;

private:
  struct Span {
    Activity What;
    const void *Queue;
    /// When it was queued, on the host's clock.
    double Queued;
    std::shared_ptr<Event> Start, Stop;
  };
  /// An event of a device, and the earliest that it can have been on the host's clock.
  struct Anchor {
    std::shared_ptr<Event> Marked;
    double Seconds;
  };

  double now() const;
  void collect(bool All);
  void add(Span &Done);

  const std::string File;
  const int Process;
  const std::chrono::steady_clock::time_point Began = std::chrono::steady_clock::now();

  std::mutex Lock;
  std::deque<Span> Pending;
  std::map<const Device *, Anchor> Anchors;
  ProfileReport Found;
  bool Reported = false;
};

Activity activityOf(const Launch &Work);
Activity activityOf(const Transfer &Work);

/// Runs `Queue`, which puts work on the stream. `Describe` is called only if that is measured.
void profiled(Stream &On, std::invocable auto Describe, std::invocable auto Queue) {
  if (Profiler *Watching = On.Owner.Profile) [[unlikely]]
    Watching->measure(On, Describe(), Queue);
  else
    Queue();
}

void profiled(Stream &On, Activity::Kind Kind, std::size_t Bytes, std::invocable auto Queue) {
  profiled(On, [=] { return Activity{.What = Kind, .Bytes = Bytes}; }, Queue);
}

} // namespace cxo::rt
