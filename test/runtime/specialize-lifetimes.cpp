// Specialisation goes on safely beside threads, graphs, faults, waiting kernels, fork and exit.
// REQUIRES: gpu
// RUN: %cxx -O2 %s -o %t
// RUN: %run CXO_SPECIALIZE=trace XDG_CACHE_HOME=/dev/null CUDA_CACHE_DISABLE=1 %t 2>&1 | FileCheck %s --implicit-check-not=WRONG
#include <cxo/async.hpp>
#include <cxo/atomic.hpp>
#include <cxo/cxo.hpp>
#include <cxo/specialize.hpp>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

using namespace std::chrono_literals;

constexpr unsigned count = 1 << 21, terms = 40;
constexpr auto wide = cxo::launch_config::for_elements(count);

[[cxo::kernel]] void remainders(unsigned rounds, unsigned modulus, cxo::slice<unsigned> out) {
  const unsigned i = cxo::thread::index_1d();
  unsigned sum = 0;
  for (unsigned k = 0; k < rounds; ++k)
    sum += (i + k * k) % modulus;
  out[i] = sum;
}

[[cxo::kernel]] void meet(bool waits, cxo::slice<int> flag) {
  if (!waits)
    cxo::atomic_ref(flag[0]).store(1);
  while (cxo::atomic_ref(flag[0]).load() == 0) {
  }
}

std::atomic<bool> wrong = false;

struct job {
  unsigned modulus;
  cxo::stream stream = {};
  cxo::buffer<unsigned> out = cxo::buffer<unsigned>::zeroed(stream, count);

  void launch(std::size_t size = count) {
    cxo::launch<remainders>(stream, wide, terms, modulus, out.subslice(0, size));
  }

  void check() {
    const std::vector<unsigned> sums = out.to_vector(stream);
    for (unsigned i = 0; i < count; i += 997) {
      unsigned sum = 0;
      for (unsigned k = 0; k < terms; ++k)
        sum += (i + k * k) % modulus;
      if (sums[i] != sum) {
        std::printf("WRONG at %u for %u\n", i, modulus);
        wrong = true;
        return;
      }
    }
    cxo::fill(stream, out, 0U);
  }

  void run_for(std::chrono::milliseconds time) {
    for (const auto end = std::chrono::steady_clock::now() + time;
         std::chrono::steady_clock::now() < end; stream.sync())
      launch();
  }

  void finish() {
    cxo::specialize(stream, [&] { launch(); });
    check();
  }
};

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);

  // CHECK-DAG: modulus = 101: kept
  // CHECK-DAG: modulus = 102: kept
  // CHECK: threads done
  {
    std::vector<std::jthread> threads;
    for (unsigned k = 0; k < 6; ++k)
      threads.emplace_back([k] {
        job own = {100 + k % 3};
        for (int round = 0; round < 20; ++round, own.check())
          own.run_for(5ms);
        own.finish();
      });
  }
  std::puts("threads done");

  // Loading a form would wait for the first kernel, which waits for this thread's last.
  // CHECK: modulus = 211: assembled
  // CHECK: released
  // CHECK: modulus = 211: kept
  job beside = {211};
  cxo::stream other;
  auto flag = cxo::buffer<int>::zeroed(other, 1);
  cxo::launch<meet>(other, {{1}, {1}}, true, flag);
  beside.run_for(500ms);
  cxo::launch<meet>(beside.stream, {{1}, {1}}, false, flag);
  std::puts("released");
  other.sync();
  beside.finish();

  // Graphs are recorded at each stage, and faults come between the launches.
  // CHECK: 20 faults
  job mixed = {307};
  int faults = 0;
  for (int round = 0; round < 20; ++round) {
    cxo::graph replayed(cxo::launch<remainders>(wide, terms, mixed.modulus, mixed.out));
    mixed.stream.sync();
    replayed.replay().sync();
    mixed.check();
    mixed.run_for(3ms);
    try {
      mixed.launch(count - 1);
      mixed.launch();
      mixed.stream.sync();
    } catch (const cxo::error &thrown) {
      faults += thrown.block().x == count / 256 - 1 && thrown.thread().x == 255;
    }
  }
  mixed.finish();
  std::printf("%d faults\n", faults);

  // Children end at every stage of specialisation, and the parent while the driver assembles.
  // CHECK: {{^}}0 children failed
  job last = {401};
  for (; last.modulus < 409; ++last.modulus)
    for (int k = 0; k < 8; ++k) {
      last.run_for(2ms);
      if (fork() == 0) {
        alarm(20);
        std::exit(0);
      }
    }
  int failed = 0;
  for (int status = 0; wait(&status) > 0;)
    failed += status != 0;
  std::printf("%d children failed\n", failed);
  last.modulus = 503;
  last.run_for(5ms);
  return wrong;
}
