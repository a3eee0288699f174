// One line of a running operation: a place in a list of steps, and the device work that it has
// queued and not yet waited for.
//
// A strand queues on a lane, which is a scheduler's stream with a fault state of its own. To fork,
// it records an event for its children to wait for; to join, it collects theirs. Waits are made
// only when a lane gets work, so a join that nothing follows costs the device nothing.
#pragma once

#include "runtime/Backend.h"

#include <cxo/detail/steps.hpp>
#include <cxo/stream.hpp>

#include <exception>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace cxo::rt::async {

class Job;

inline bool overlap(const void *A, std::size_t SizeOfA, const void *B, std::size_t SizeOfB) {
  const auto First = reinterpret_cast<std::uintptr_t>(A);
  const auto Second = reinterpret_cast<std::uintptr_t>(B);
  return First < Second + SizeOfB && Second < First + SizeOfA;
}

/// Pinned memory that stands in for pageable memory, with which the driver would wait. The device
/// never touches the user's own, so that can go at any time.
struct Staging {
  Staging(Device &Owner, std::size_t Size);
  Staging(const Staging &) = delete;
  Staging &operator=(const Staging &) = delete;
  ~Staging();

  Device &Owner;
  const std::size_t Size;
  const std::shared_ptr<void> Memory;
  /// For a download, where it is still to be copied.
  void *To = nullptr;
  /// Whether the device is known to have finished with it.
  bool Idle = false;
};

/// Work that the host has not waited for.
struct Flight {
  std::vector<std::shared_ptr<Event>> After;
  std::vector<std::shared_ptr<Staging>> Staged;
  /// Whether the last step's value is among the downloads.
  bool ValuePending = false;

  void append(const Flight &Other);
  void removeRepeats();
  bool hasDownloads() const;
  /// Once all the work is done: finishes the downloads, if they are to be trusted.
  void land(bool Succeeded);
};

class Strand : public detail::strand {
public:
  /// What the strand waits for before it ends.
  enum class Ending : std::uint8_t { Nothing, Downloads, Everything };

  Strand(Job &Owner, Strand *Parent, detail::step *First)
      : Owner(Owner), Parent(Parent), Next(First) {}

  static Strand &of(detail::strand &Base) { return static_cast<Strand &>(Base); }

  /// Runs steps until it suspends or ends. Returns whether it has ended.
  bool advance() noexcept;
  /// For a job that is dropped: has the failures of this strand and its children printed.
  void abandon() noexcept;

  // The rest is for steps to call.

  stream &lane();
  /// Queues later work, after the work so far, on another scheduler. Null is the default one.
  void moveTo(detail::counted_ptr Other);
  /// Events that cover all the strand's work so far.
  std::vector<std::shared_ptr<Event>> frontier();

  /// Runs those steps next. They join the list of the current step.
  void insert(detail::step &First, detail::step &Last);
  /// Runs the current step again once the job is told to resume the strand.
  void suspend();
  /// Runs the current step again once the work so far has finished.
  void retryWhenSettled();
  /// Pinned memory that stands in for the host's until the strand next waits.
  const void *stageUpload(Device &For, const void *From, std::size_t Size);
  void *stageDownload(Device &For, void *To, std::size_t Size);
  /// Whether a download into that host memory has yet to arrive.
  bool awaitsWriteTo(const void *Host, std::size_t Size) const;

  /// Starts a child at each of these steps, and runs the current step again when all have ended.
  void fork(std::span<detail::step *const> Firsts, Ending Ends);
  /// Takes over the work of the children, stores their values and returns their first failure.
  std::exception_ptr join(void **Values);
  bool hasChildren() const { return !Children.empty(); }

  Job &Owner;
  Strand *const Parent;
  /// Null for the default, until a lane is needed.
  detail::counted_ptr Scheduler;
  Flight Pending;
  std::exception_ptr Failure;
  Ending Ends = Ending::Everything;
  /// Whether the thread has nothing else to do while this strand waits, and so may block.
  bool Alone = false;
  /// The children that have not ended.
  std::size_t Unfinished = 0;

private:
  bool isSettled() const { return !Lane && Pending.After.empty() && Pending.Staged.empty(); }
  detail::need needed() const;
  /// Waits for all the strand's work. Returns false if it must be resumed to go on.
  bool settle();
  void refuseToWait(detail::need For) const;
  void runStep();
  /// Gives up the lane. Later work still comes after its work.
  void retireLane();

  detail::step *Next, *Current = nullptr;
  /// After `Scheduler`, which must outlive it.
  std::optional<stream> Lane;
  std::list<Strand> Children;
  bool Suspended = false, Retrying = false;
};

} // namespace cxo::rt::async
