// Operating-system threads that help whoever launches a kernel on the CPU device.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace cxo::rt::cpu {

/// The cores that this process may run on.
unsigned usableCores();

class ThreadPool {
public:
  /// Work that any number of threads can share.
  class Task {
  public:
    /// Takes pieces until none is left for anyone to take.
    virtual void work() noexcept = 0;

  protected:
    ~Task() = default;

  private:
    friend ThreadPool;
    Task *Next = nullptr;
    unsigned Helpers = 0;
  };

  /// Its threads start with the first task and never end, so a pool must never be destroyed.
  ThreadPool();

  /// The helpers and the caller: one thread for each core that the process may use.
  unsigned size() const { return Size; }

  /// How many threads this process's pool has started.
  static unsigned helpers() { return Running; }

  /// Works on the task with whichever helpers are free, until it is complete.
  void run(Task &Shared);

private:
  void startHelpers();
  [[noreturn]] void help();
  void withdraw(const Task &Exhausted);

  static inline std::atomic<unsigned> Running = 0;
  unsigned Size;
  bool Started = false;
  std::mutex Lock;
  std::condition_variable Offered, Left;
  Task *Tasks = nullptr;
};

} // namespace cxo::rt::cpu
