#include "runtime/cpu/ThreadPool.h"

#include <algorithm>
#include <csignal>
#include <thread>

#include <pthread.h>
#include <sched.h>

namespace cxo::rt::cpu {

unsigned usableCores() {
  cpu_set_t Allowed;
  if (::sched_getaffinity(0, sizeof Allowed, &Allowed) == 0)
    return CPU_COUNT(&Allowed);
  return std::max(std::thread::hardware_concurrency(), 1U);
}

ThreadPool::ThreadPool() : Size(usableCores()) { Running = 0; }

void ThreadPool::run(Task &Shared) {
  std::unique_lock Guard(Lock);
  if (!Started)
    startHelpers();
  Shared.Next = Tasks;
  Tasks = &Shared;
  Guard.unlock();
  Offered.notify_all();

  Shared.work();

  Guard.lock();
  withdraw(Shared);
  Left.wait(Guard, [&] { return Shared.Helpers == 0; });
}

void ThreadPool::startHelpers() {
  Started = true;
  // Signals sent to the process are for the program's own threads. A new thread inherits the mask.
  sigset_t Blocked, Before;
  sigfillset(&Blocked);
  for (const int Own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF})
    sigdelset(&Blocked, Own);
  ::pthread_sigmask(SIG_BLOCK, &Blocked, &Before);

  auto Help = [](void *Pool) -> void * { static_cast<ThreadPool *>(Pool)->help(); };
  for (unsigned Count = 1; Count < Size; ++Count) {
    pthread_t Helper = {};
    // With fewer helpers, work only takes longer.
    if (::pthread_create(&Helper, nullptr, Help, this) != 0)
      break;
    ++Running;
    ::pthread_setname_np(Helper, "cxo-cpu");
    ::pthread_detach(Helper);
  }
  ::pthread_sigmask(SIG_SETMASK, &Before, nullptr);
}

void ThreadPool::help() {
  std::unique_lock Guard(Lock);
  while (true) {
    Offered.wait(Guard, [&] { return Tasks != nullptr; });
    Task &Shared = *Tasks;
    ++Shared.Helpers;
    Guard.unlock();
    Shared.work();
    Guard.lock();
    withdraw(Shared);
    if (--Shared.Helpers == 0)
      Left.notify_all();
  }
}

void ThreadPool::withdraw(const Task &Exhausted) {
  Task **Link = &Tasks;
  while (*Link && *Link != &Exhausted)
    Link = &(*Link)->Next;
  if (*Link)
    *Link = Exhausted.Next;
}

} // namespace cxo::rt::cpu
