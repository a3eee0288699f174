// A thread that calls functions once their events are ready.
//
// It asks the events and takes no callbacks from the driver: those hold up the stream, must not
// call the driver, and do not come once the GPU is lost.
#pragma once

#include "runtime/Backend.h"

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <thread>

namespace cxo::rt {

/// Its thread starts with the first event. It must never be destroyed.
class Watcher {
public:
  /// Calls `Then` exactly once.
  void add(std::shared_ptr<Event> Awaited, Completion Then);
  /// Waits until all that was added so far has been called and destroyed.
  void flush();
  /// Serves all that is left and ends the thread. From then on `add` waits, and calls at once.
  void stop();

  /// Whether the calling thread is that of a watcher.
  static bool isWatching();

  /// Waits and calls on this thread.
  static void serve(Event &Awaited, const Completion &Then) noexcept;

private:
  struct Entry {
    std::shared_ptr<Event> Awaited;
    Completion Then;
    std::uint64_t Ticket;
  };

  void run();
  /// Serves the first event of each queue, if it is ready. Returns whether any was.
  bool poll(std::unique_lock<std::mutex> &Guard);

  std::mutex Lock;
  std::condition_variable Added, Served;
  /// By `Event::Place`.
  std::multimap<Event::Position, Entry> Entries;
  /// The tickets of those entries, and of the one that is being served.
  std::set<std::uint64_t> Open;
  std::uint64_t Tickets = 0;
  bool Stopped = false;
  std::thread Thread;
  std::thread::id ThreadId;
};

} // namespace cxo::rt
