// A spin that nothing can end is a fault, and one that something will end is none.
// RUN: %cxx -O1 --offload-arch=cpu %s -o %t
// RUN: timeout 60 %t | FileCheck %s
#include "../Inputs/compare.hpp"

#include <cxo/hardware.hpp>
#include <cxo/mbarrier.hpp>

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include <sys/time.h>

using namespace cxo;
using namespace test;

void endless() {
  print_error(shape(4, 64), [] {
    static shared_array<int, 1> flag;
    flag[0] = 0;
    block::sync();
    // CHECK: spins.cpp:[[@LINE+3]] {{.*}}: this wait never ends: thread (5, 0, 0) spins at {{.*}}spins.cpp:[[@LINE+1]], on memory that no thread is left to change
    while (thread::rank() == 5 && atomic_ref(flag[0]).load() == 0) {
    }
    block::sync();
    atomic_ref(flag[0]).store(1);
  });

  // The lock's holder waits for those who want it.
  auto words = upload(std::vector<int>(8));
  print_error(
      shape(8, 32),
      [](slice<int> lock) {
        // CHECK: spins.cpp:[[@LINE+3]] {{.*}}: this wait never ends: thread {{.*}} spins at {{.*}}spins.cpp:[[@LINE+1]],
        for (unsigned pause = 8; atomic_ref(lock[block::rank()]).exchange(1) != 0; pause *= 2)
          hardware::nanosleep(pause);
        block::sync();
        atomic_ref(lock[block::rank()]).store(0);
      },
      words);

  print_error(
      shape(3, 2),
      [](slice<int> flag) {
        // CHECK: spins.cpp:[[@LINE+1]] {{.*}}: this loop spins for ever
        while (*static_cast<volatile int *>(&flag[0]) != 7) {
        }
      },
      words);

  print_error(shape(1, 2), [] {
    static mbarrier_storage<> storage;
    const mbarrier_array barriers(storage, 3);
    // CHECK: spins.cpp:[[@LINE+1]] {{.*}}: this loop spins for ever
    for (barriers[0].arrive(); !barriers[0].try_wait_phase(0);) {
    }
  });
}

void wait_for(int &flag, int value) {
  while (atomic_ref(flag).load() != value) {
  }
}

std::atomic<int *> signalled;

// CHECK-COUNT-5: no error
void ending() {
  auto flag = upload(std::vector<int>(1));
  // Threads hand on a turn, the last first, and so do blocks.
  print_error(shape(1, 64), [] {
    static shared_array<int, 1> turn;
    turn[0] = 63;
    block::sync();
    wait_for(turn[0], static_cast<int>(thread::rank()));
    atomic_ref(turn[0]).fetch_sub(1);
    block::sync();
  });
  print_error(
      shape(6, 32),
      [](slice<int> turn) {
        if (thread::rank() == 0) {
          wait_for(turn[0], 5 - static_cast<int>(block::rank()));
          atomic_ref(turn[0]).fetch_add(1);
        }
        block::sync();
      },
      flag);

  // It gives up.
  print_error(
      shape(1, 32),
      [](slice<int> never) {
        for (int tries = 0;
             thread::rank() == 0 && tries < 500'000 && atomic_ref(never[0]).load() != -1; ++tries) {
        }
        block::sync();
      },
      flag);

  const auto until = [&](int value) {
    print_error(
        shape(2, 32),
        [value](slice<int> set) {
          if (thread::rank() == 0)
            wait_for(set[0], value);
          block::sync();
        },
        flag);
  };
  std::jthread other([address = flag.data()] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    stream second;
    launch(second, {}, [](int *set) { atomic_ref(*set).store(100); }, address);
    second.sync();
  });
  until(100);
  other.join();

  signalled = flag.data();
  std::signal(SIGALRM, [](int) { std::atomic_ref(*signalled).store(200); });
  const itimerval soon = {{}, {0, 200'000}};
  setitimer(ITIMER_REAL, &soon, nullptr);
  until(200);
}

int main() {
  endless();
  ending();
}
