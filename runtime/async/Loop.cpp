#include "runtime/async/Loop.h"

#include "runtime/Elf.h"
#include "runtime/PerThread.h"

#include <atomic>
#include <cstdlib>
#include <future>
#include <thread>
#include <utility>

#include <pthread.h>

namespace cxo::rt::async {
namespace {

std::atomic<bool> Exiting = false;

/// Never destroyed, like its thread.
struct Background {
  std::mutex Lock;
  std::shared_ptr<Loop> Started;
  /// The one from before a fork, kept so that leak checkers find it.
  const Background *Parents = nullptr;
};

Background *&background() {
  static Background *Instance = [] {
    pinFileAt(&Exiting);
    std::atexit([] { Exiting = true; });
    ::pthread_atfork(nullptr, nullptr, [] {
      background() = new Background{.Lock = {}, .Started = {}, .Parents = background()};
    });
    return new Background;
  }();
  return Instance;
}

} // namespace

void Loop::post(std::function<void()> Work) {
  const std::scoped_lock Guard(Lock);
  Queue.push_back(std::move(Work));
  Posted.notify_one();
}

void Loop::runUntil(const std::function<bool()> &Done) {
  while (!Done()) {
    std::unique_lock Guard(Lock);
    Posted.wait(Guard, [&] { return !Queue.empty(); });
    const std::function<void()> Work = std::move(Queue.front());
    Queue.pop_front();
    Guard.unlock();
    Work();
  }
}

Loop::Scope::Scope()
    : Own(perThread().Pumped ? perThread().Pumped->shared_from_this() : std::make_shared<Loop>()),
      Outer(std::exchange(perThread().Pumped, Own.get())) {}

Loop::Scope::~Scope() { perThread().Pumped = Outer; }

std::shared_ptr<Loop> backgroundLoop() {
  Background &State = *background();
  const std::scoped_lock Guard(State.Lock);
  if (State.Started)
    return State.Started;
  std::promise<std::shared_ptr<Loop>> Promise;
  auto Running = Promise.get_future();
  std::thread([Promise = std::move(Promise)]() mutable {
    ::pthread_setname_np(::pthread_self(), "cxo-async");
    const Loop::Scope Forever;
    Promise.set_value(Forever.Own);
    Forever.Own->runUntil([] { return false; });
  }).detach();
  return State.Started = Running.get();
}

bool isExiting() { return Exiting; }

} // namespace cxo::rt::async
