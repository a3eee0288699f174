// What happens before a thread's next step: for each thread of the launch, the time up to which its
// accesses do. A launch runs on one scheduler, so all its threads share one count of time.
//
// A vector with an entry for each of a million threads could not be copied at every barrier. This
// is a tree over the threads' numbers, in which a whole range may have one time, and whose nodes
// never change, so clocks share them and a join skips what they share.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>

#include <cstdint>

namespace cxo::rt::cpu::sanitizer {

/// Starts at 1.
using Time = std::uint64_t;
/// A thread's number in its launch. Those of a block, and of a cluster, are consecutive.
using ThreadNumber = std::uint64_t;

struct ThreadRange {
  ThreadNumber Begin = 0, End = 0;

  bool holds(ThreadNumber Number) const { return Number >= Begin && Number < End; }
  auto operator<=>(const ThreadRange &) const = default;
};

struct ClockNode;
// Boost's names.
void intrusive_ptr_add_ref(ClockNode *Node);
void intrusive_ptr_release(ClockNode *Node);

/// Cheap to copy. Equal clocks know the same; unequal ones may too.
struct Clock {
  /// Holds for all the threads below.
  Time Floor = 0;
  boost::intrusive_ptr<ClockNode> Detail;

  bool operator==(const Clock &) const = default;
};

Clock join(const Clock &A, const Clock &B);

/// The operations that depend on how many threads there are.
class ClockShape {
public:
  explicit ClockShape(std::uint64_t Threads);

  bool knows(const Clock &Known, ThreadNumber Other, Time When) const;
  bool knowsAny(const Clock &Known, ThreadRange Others) const;
  /// `Known`, and all that `Others` did up to `When`.
  Clock with(const Clock &Known, ThreadRange Others, Time When) const;

private:
  unsigned Bits = 0;
};

} // namespace cxo::rt::cpu::sanitizer
