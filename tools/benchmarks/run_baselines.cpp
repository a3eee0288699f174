// Runs the programs in baselines/ as threads of one process. They spend nearly all their time
// making and checking data on one core, which they now do side by side.
//
// Each is compiled with -Dmain=baseline_NAME, and BASELINES is X(NAME) for each. A program's timed
// section lies between the creation and the destruction of its two events, which the linker's
// --wrap brings here. These sections run one at a time, while every other program waits.
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#ifndef BASELINES
#define BASELINES X(saxpy)
#endif

#define X(name) int baseline_##name();
BASELINES
#undef X

extern "C" {
int __real_cudaEventCreate(void **event);
int __real_cudaEventDestroy(void *event);
int cudaDeviceSynchronize();
}

namespace {

#define X(name) baseline_##name,
constexpr int (*programs[])() = {BASELINES};
#undef X
constexpr int count = std::size(programs);

std::mutex lock;
std::condition_variable changed;
int ready = 0, timed = 0;
thread_local int place = 0, events = 0;

} // namespace

extern "C" int __wrap_cudaEventCreate(void **event) {
  if (events++ == 0) {
    cudaDeviceSynchronize();
    std::unique_lock guard(lock);
    ++ready;
    changed.notify_all();
    changed.wait(guard, [] { return ready == count && timed == place; });
  }
  return __real_cudaEventCreate(event);
}

extern "C" int __wrap_cudaEventDestroy(void *event) {
  const int status = __real_cudaEventDestroy(event);
  if (--events == 0) {
    std::unique_lock guard(lock);
    ++timed;
    changed.notify_all();
    changed.wait(guard, [] { return timed == count; });
  }
  return status;
}

int main() {
  std::vector<int> statuses(count);
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int k = 0; k < count; ++k)
    threads.emplace_back([&, k] {
      place = k;
      statuses[k] = programs[k]();
    });
  int status = 0;
  for (int k = 0; k < count; ++k) {
    threads[k].join();
    status |= statuses[k];
  }
  return status;
}
