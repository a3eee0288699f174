// Coroutines, cxo's own and those of other libraries.
// RUN: %cxx -O1 -Wall -Wextra -Werror %s -o %t
// RUN: %run %t 2>&1 | FileCheck %s --implicit-check-not=error:
#include "Inputs/checks.hpp"

#include <atomic>
#include <coroutine>
#include <functional>
#include <memory>
#include <stdexcept>
#include <thread>

namespace {

const auto main_thread = std::this_thread::get_id();

// GCC 12's std::binary_semaphore can miss a release.
struct flag {
  void release() { raised = true; }
  void acquire() {
    while (!raised.exchange(false))
      std::this_thread::yield();
  }

  std::atomic<bool> raised = false;
};

cxo::task<int> twice_plus(int start) {
  const values once = co_await plus({start}, 1);
  EXPECT(std::this_thread::get_id() == main_thread);
  auto stored = plus(once, 1);
  co_return (co_await stored)[0];
}

cxo::task<std::unique_ptr<int>> recovers() {
  try {
    co_await fault(2);
  } catch (const cxo::error &thrown) {
    EXPECT(thrown.kind() == cxo::error_kind::fault);
  }
  co_return std::make_unique<int>(co_await twice_plus(1));
}

cxo::task<long> nested(int depth) { co_return depth ? 1 + co_await nested(depth - 1) : 0; }

cxo::task<> throws_mine() {
  co_await plus({1}, 1);
  throw std::runtime_error("mine");
}

void tasks() {
  auto [a, b] = cxo::when_all(twice_plus(1), recovers()).sync();
  EXPECT(a == 3 && *b == 3);
  EXPECT(nested(100'000).sync() == 100'000);
  EXPECT_THROWS("mine", throws_mine().sync());
  EXPECT_THROWS("index 6", (fault(6) >> twice_plus(1)).sync());
  // The closure outlives its coroutine.
  EXPECT(plus({1}, 1)
             .let_value([extra = values{5}](values &all) -> cxo::task<int> {
               co_return co_await twice_plus(all[0]) + extra[0];
             })
             .sync() == 9);
}

// Another library's awaitable, which resumes its coroutine when and where it is told.
struct gate {
  bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> waiting) {
    held = waiting;
    reached.release();
  }
  int await_resume() const noexcept { return 5; }
  void open() {
    reached.acquire();
    held.resume();
  }

  std::coroutine_handle<> held;
  flag reached;
};

struct no_wait {
  struct awaiter : std::suspend_always {
    bool await_suspend(std::coroutine_handle<>) const noexcept { return false; }
  };
  awaiter operator co_await() const noexcept { return {}; }
};

cxo::task<int> waits_at(gate &entry, std::shared_ptr<int> = nullptr) { co_return co_await entry; }

void foreign_awaitables() {
  []() -> cxo::task<> { co_await no_wait(); }().sync();

  gate entry;
  std::thread opener([&] { entry.open(); });
  EXPECT(waits_at(entry).let_value(twice_plus).sync() == 7);
  opener.join();

  // The other library may still resume a task that was dropped, which then only goes away.
  static flag gone;
  bool went_on = false;
  (void)waits_at(entry, std::shared_ptr<int>(nullptr, [](int *) { gone.release(); }))
      .then([&](int) { went_on = true; })
      .start();
  entry.open();
  gone.acquire();
  EXPECT(!went_on);
}

// Another library's coroutine, which starts at once.
struct eager {
  struct promise_type {
    eager get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() { std::terminate(); }
  };
  std::coroutine_handle<> handle;
};

eager uses_cxo(gate &entry, flag &done) {
  EXPECT(co_await waits_at(entry) == 5);
  EXPECT(std::this_thread::get_id() != main_thread);
  // On the driver's thread, this would be refused.
  EXPECT(plus({1}, 1).then([](const values &all) { return all[0]; }).start().sync() == 2);
  const values result = co_await plus({2}, 2);
  EXPECT(result[0] == 4);
  try {
    co_await fault(8);
  } catch (const cxo::error &) {
    done.release();
  }
}

struct mailbox {
  auto poster() {
    return [this](auto work) {
      posted = work;
      full.release();
    };
  }
  void run() {
    full.acquire();
    posted();
  }

  std::function<void()> posted;
  flag full;
};

eager comes_home(mailbox &home, int &result) {
  result = (co_await plus({3}, 3).continues_on(home.poster()))[0];
  EXPECT(std::this_thread::get_id() == main_thread);
}

void foreign_coroutines() {
  static gate entry;
  static flag done;
  uses_cxo(entry, done);
  entry.open();
  done.acquire();

  static mailbox home;
  int result = 0;
  comes_home(home, result);
  EXPECT(result == 0);
  home.run();
  EXPECT(result == 6);

  // It is destroyed after its resumption was posted.
  result = 0;
  const eager doomed = comes_home(home, result);
  home.full.acquire();
  doomed.handle.destroy();
  home.posted();
  EXPECT(result == 0);
}

} // namespace

int main() {
  tasks();
  foreign_awaitables();
  foreign_coroutines();
  // CHECK: finished
  std::puts("finished");
}
