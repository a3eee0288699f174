// The threads on which the host's steps of lazy operations run.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

namespace cxo::rt::async {

/// A queue of functions that any thread adds to and one thread calls.
class Loop : public std::enable_shared_from_this<Loop> {
public:
  /// `Work` must not throw.
  void post(std::function<void()> Work);

  /// Calls what is posted until `Done` holds, which only one of those functions may bring about.
  /// They may call this in turn.
  void runUntil(const std::function<bool()> &Done);

  /// The calling thread's loop while this lives. A thread that is running a loop goes on with that
  /// one, since it may hold what the caller is about to wait for.
  class Scope {
  public:
    Scope();
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

    const std::shared_ptr<Loop> Own;

  private:
    Loop *const Outer;
  };

private:
  std::mutex Lock;
  std::condition_variable Posted;
  std::list<std::function<void()>> Queue;
};

/// The loop of the thread that runs what no thread is waiting for. The first call starts it.
std::shared_ptr<Loop> backgroundLoop();

/// Whether the process has begun to exit since the background thread started.
bool isExiting();

} // namespace cxo::rt::async
