// One run of an operation: its steps, and the tree of strands that works through them.
//
// A job starts on the thread that asks for it. When a strand has to wait, it goes on later on the
// job's loop: that of the thread in `sync`, or the background thread's. Steps run under the job's
// lock, which is how dropping a job waits for the user's function that is running.
#pragma once

#include "runtime/async/Loop.h"
#include "runtime/async/Strand.h"

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace cxo::rt::async {

class Recording;

class Job : public std::enable_shared_from_this<Job> {
public:
  explicit Job(detail::chain Steps)
      : Steps(std::move(Steps)), Root(*this, nullptr, this->Steps.first()) {}

  /// The job behind a handle from `detail::make_job`.
  static Job &of(const detail::counted_ptr &Handle);

  /// True for the first caller, who must then set `Root` and the members below up and call `begin`.
  bool claim() { return !Claimed.exchange(true); }
  bool isClaimed() const { return Claimed; }
  /// Runs as far as it can without waiting.
  void begin() { resume(&Root, false); }
  /// Makes the job come after the work of the step that the caller is in, if any, and begins it.
  void beginAfterCaller();
  /// The same, and goes on until it has finished.
  void runHere();

  bool isFinished();
  /// Has `Then` called on the job's loop once it has finished. If it has, only returns false.
  bool whenFinished(std::function<void()> Then);
  /// `Root` then holds the outcome, and no longer changes. The caller answers for its errors.
  Strand &takeOutcome();

  /// Runs no more steps, and destroys them.
  void drop() noexcept;
  bool isDropped() const { return Dropped.load(std::memory_order_acquire); }
  /// Calls `Action` unless the job was dropped, which waits for it.
  void unlessDropped(const std::function<void()> &Action);
  void printUnseen(const std::exception_ptr &Failure) noexcept;

  // These are for the job's own strands and steps.

  void schedule(Strand &Runnable) { Ready.push_back(&Runnable); }
  /// A function that resumes a strand, to be called once from any thread. If it is `Foreign`, the
  /// steps are not destroyed before then, since another library is using them.
  std::function<void()> waker(Strand &Waiting, bool Foreign = false);
  void cancelForeignWaker() { --ForeignWakers; }

private:
  void resume(Strand *Woken, bool Foreign) noexcept;
  void tearDown() noexcept;

  detail::chain Steps;

public:
  Strand Root;
  /// Null for the background thread's.
  std::shared_ptr<Loop> Home;
  /// Set if the work goes into a graph.
  std::shared_ptr<Recording> Recorder;

private:
  std::atomic<bool> Claimed = false, Dropped = false, OutcomeTaken = false;

  /// Guards the steps, the strands and the members below.
  std::recursive_mutex Lock;
  std::deque<Strand *> Ready;
  std::size_t ForeignWakers = 0;
  bool Running = false, Printed = false;

  /// Guards the members below, and is never held for long.
  std::mutex FinishLock;
  bool Finished = false;
  std::vector<std::function<void()>> Waiters;
};

} // namespace cxo::rt::async
