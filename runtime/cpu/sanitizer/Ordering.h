// Happens-before among the threads of one launch, as a GPU's memory model has it: through barriers,
// and through atomic accesses and fences, with their orders and scopes.
#pragma once

#include "runtime/cpu/sanitizer/Clock.h"

#include <cxo/fence.hpp>

#include <array>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace cxo::rt::cpu::sanitizer {

/// What releases offer to one thread, by their scope: its block, its cluster, or wider.
using Offer = std::array<Clock, 3>;

struct ThreadOrder {
  ThreadNumber Number = 0;
  Time LastAccess = 0;
  Clock Known;
  /// What its fences have released, for its later atomic writes to carry. For the device's scope,
  /// those of the threads that it has since met at a barrier count too.
  Offer Fenced;
  /// What its atomic reads have come across, for a later fence to acquire.
  Offer Seen;
};

/// What has been released through one atomic object.
struct Released {
  Clock ToAll;
  /// To one block or one cluster.
  std::map<ThreadRange, Clock> ToSome;
};

/// One phase of a barrier.
class Phase {
public:
  /// Takes over the arrivals of `Other`.
  void absorb(Phase &Other);

private:
  friend class Ordering;

  struct Arrival {
    const ThreadOrder *Who;
    Time When;
    Clock Known;
  };
  std::vector<Arrival> Arrivals;
  std::optional<Clock> Outcome;
  /// What the arrivals' fences have released to the device.
  Clock Fenced;
  /// What the last thread to leave knew before and after. Most threads know the same.
  std::optional<std::pair<Clock, Clock>> LastToLeave;
};

class Ordering {
public:
  Ordering(std::uint64_t Threads, std::uint64_t BlockThreads, std::uint64_t ClusterThreads)
      : Shape(Threads), BlockThreads(BlockThreads), ClusterThreads(ClusterThreads) {}

  /// The time of an access that the thread makes now.
  Time stamp(ThreadOrder &Self) const { return Self.LastAccess = Now; }
  bool knows(const Clock &Known, ThreadNumber Other, Time When) const {
    return Shape.knows(Known, Other, When);
  }
  /// The threads that have `Member` in their scope.
  ThreadRange rangeOf(ThreadNumber Member, scope Within) const;

  /// `Self` must outlive the phase. A cluster's barrier has arrivals that do not release.
  void arrive(Phase &At, const ThreadOrder &Self, bool Releases = true);
  void leave(Phase &Ended, ThreadOrder &Self);
  /// What comes before the end of a phase, which takes no more arrivals.
  const Clock &outcome(Phase &Ended);

  void readAtomic(ThreadOrder &Self, const Released &Object, bool Acquires, scope Within);
  /// An update carries on what was released before it, and a plain store does not.
  void writeAtomic(ThreadOrder &Self, Released &Object, bool Updates, bool Releases, scope Within);
  void fence(ThreadOrder &Self, bool Acquires, bool Releases, scope Within);

private:
  Clock release(ThreadOrder &Self);
  void acquire(ThreadOrder &Self, const Offer &Offered, scope Within) const;

  ClockShape Shape;
  std::uint64_t BlockThreads, ClusterThreads;
  /// Advances whenever a clock learns of it.
  Time Now = 1;
};

} // namespace cxo::rt::cpu::sanitizer
