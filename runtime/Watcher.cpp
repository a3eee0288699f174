#include "runtime/Watcher.h"

#include "runtime/PerThread.h"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

namespace cxo::rt {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Short work is noticed at once, and longer work at most a sixteenth late.
constexpr Clock::duration SpinTime = 100us, LongestSleep = 1ms;
constexpr int SleepDivisor = 16;

/// An error counts, for `serve` to meet it again.
bool hasEnded(Event &Awaited) {
  try {
    return Awaited.ready();
  } catch (const error &) {
    return true;
  }
}

} // namespace

bool Watcher::isWatching() { return perThread().Watching; }

void Watcher::serve(Event &Awaited, const Completion &Then) noexcept {
  std::optional<ErrorInfo> Outcome;
  try {
    Awaited.wait();
    Outcome = Awaited.fault();
  } catch (const error &Failure) {
    Outcome = infoOf(Failure);
  }
  Then(std::move(Outcome));
}

void Watcher::add(std::shared_ptr<Event> Awaited, Completion Then) {
  std::unique_lock Guard(Lock);
  if (!Stopped && !Thread.joinable()) {
    try {
      Thread = std::thread([this] { run(); });
      ThreadId = Thread.get_id();
    } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch): the caller does the work.
    }
  }
  if (Stopped || !Thread.joinable()) {
    Guard.unlock();
    serve(*Awaited, Then);
    return;
  }
  const Event::Position Place = Awaited->Place;
  Entries.emplace(Place, Entry{std::move(Awaited), std::move(Then), ++Tickets});
  Open.insert(Open.end(), Tickets);
  Added.notify_one();
}

void Watcher::flush() {
  std::unique_lock Guard(Lock);
  if (std::this_thread::get_id() != ThreadId)
    Served.wait(Guard, [&, Last = Tickets] { return Open.empty() || *Open.begin() > Last; });
}

void Watcher::stop() {
  std::unique_lock Guard(Lock);
  if (std::exchange(Stopped, true) || !Thread.joinable() || std::this_thread::get_id() == ThreadId)
    return;
  std::thread Ending = std::move(Thread);
  Added.notify_one();
  Guard.unlock();
  Ending.join();
}

bool Watcher::poll(std::unique_lock<std::mutex> &Guard) {
  bool Any = false;
  // Only this thread removes entries, so the iterator survives the unlocking.
  for (auto First = Entries.begin(); First != Entries.end();) {
    const Event::Position Last = {First->first.first, ~std::uint64_t{0}};
    const bool MustEnd = Stopped;
    Guard.unlock();
    const bool Ended = MustEnd || hasEnded(*First->second.Awaited);
    Guard.lock();
    if (Ended) {
      Entry Taken = std::move(Entries.extract(First).mapped());
      Guard.unlock();
      serve(*Taken.Awaited, Taken.Then);
      Taken.Then = nullptr;
      Taken.Awaited.reset();
      Guard.lock();
      Open.erase(Taken.Ticket);
      Served.notify_all();
      Any = true;
    }
    First = Entries.upper_bound(Last);
  }
  return Any;
}

void Watcher::run() {
  perThread().Watching = true;
  std::unique_lock Guard(Lock);
  Clock::time_point LastNews = Clock::now();
  for (std::uint64_t Seen = 0; !Stopped || !Entries.empty();) {
    Added.wait(Guard, [&] { return Stopped || !Entries.empty(); });
    const bool Grew = std::exchange(Seen, Tickets) != Tickets;
    if (poll(Guard) || Grew) {
      LastNews = Clock::now();
    } else if (const Clock::duration Quiet = Clock::now() - LastNews; Quiet < SpinTime) {
      Guard.unlock();
      std::this_thread::yield();
      Guard.lock();
    } else if (Seen == Tickets) {
      Added.wait_for(Guard, std::min(Quiet / SleepDivisor, LongestSleep));
    }
  }
}

} // namespace cxo::rt
