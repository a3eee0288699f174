// Atomics of every type under contention, in each scope, order and kind of memory.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
#include "../Inputs/compare.hpp"

#include <cxo/half.hpp>

#include <algorithm>
#include <atomic>

using namespace cxo;
using namespace test;
using enum std::memory_order;

constexpr unsigned threads = 192;

// Threads take turns at four neighbours, with operations whose order does not matter.
template <class T, scope Scope, class Step, class Reference>
void contend(const std::string &name, T start, Step step, Reference reference) {
  const auto wanted = [&](unsigned slot) {
    T value = start;
    for (unsigned i = slot % 4; i < threads; i += 4)
      value = static_cast<T>(reference(value, i));
    return value;
  };
  auto slots = upload(std::vector<T>(8, start));
  launch(
      queue(), shape(Scope == scope::block ? 1 : 3, Scope == scope::block ? threads : threads / 3),
      [start, step](slice<T> global) {
        static shared_array<T, 4> shared;
        const unsigned t = thread::rank();
        step(atomic_ref<T, Scope>(global[t % 4]), block::id().x * block::size() + t);
        if (block::rank() != 0)
          return;
        if (t < 4)
          shared[t] = start;
        block::sync();
        for (unsigned i = t; i < threads; i += block::size())
          step(atomic_ref<T, Scope>(shared[t % 4]), i);
        block::sync();
        if (t < 4)
          global[4 + t] = shared[t];
      },
      slots);
  expect_each(name + " of " + std::to_string(sizeof(T)) + " bytes", slots.to_vector(queue()),
              wanted);
}

template <class T> constexpr T small(unsigned i) {
  return static_cast<T>(static_cast<int>(hash(i) % 5) - 2);
}

template <class T, scope Scope> void numbers() {
  contend<T, Scope>(
      "add, sub and compare_exchange", T(1),
      [](auto a, unsigned i) {
        a.fetch_add(small<T>(i), relaxed);
        a.fetch_sub(small<T>(~i), acq_rel);
        for (T old = a.load(relaxed); !a.compare_exchange_weak(old, static_cast<T>(old + T(1)));) {
        }
      },
      [](T value, unsigned i) { return value + small<T>(i) - small<T>(~i) + T(1); });
  contend<T, Scope>(
      "min", T(1), [](auto a, unsigned i) { a.fetch_min(small<T>(i), release); },
      [](T value, unsigned i) { return std::min(value, small<T>(i)); });
  contend<T, Scope>(
      "max", T(1), [](auto a, unsigned i) { a.fetch_max(small<T>(i), acquire); },
      [](T value, unsigned i) { return std::max(value, small<T>(i)); });
}

template <class T, scope Scope> void integers() {
  numbers<T, Scope>();
  // Each operation has bits of its own.
  contend<T, Scope>(
      "and, or and xor", T(3),
      [](auto a, unsigned i) {
        a.fetch_and(static_cast<T>(~T(i & 3)));
        a.fetch_or(static_cast<T>(i << 2 & 12));
        a.fetch_xor(static_cast<T>(hash64(i) << 4));
      },
      [](T value, unsigned i) { return ((value & ~T(i & 3)) | (i << 2 & 12)) ^ hash64(i) << 4; });
}

template <class T> void pairs() {
  using pair = vec<T, 2>;
  contend<pair, scope::device>(
      "pairs", pair{T(1), T(2)},
      [](auto a, unsigned i) { a.fetch_add({small<T>(i), small<T>(~i)}); },
      [](pair value, unsigned i) { return pair{value[0] + small<T>(i), value[1] + small<T>(~i)}; });
}

// What each operation returns, on a variable in global memory and on one of the thread's own.
template <class T> void results_in_sequence() {
  const auto sequence = [](auto a) {
    T wrong = 1, right = 9;
    return all_as<T>(a = 5, a.exchange(7), a.fetch_add(2), a.compare_exchange_strong(wrong, 3),
                     wrong, a.compare_exchange_strong(right, 12), a.fetch_sub(1), a.fetch_and(6),
                     a.fetch_or(9), a.fetch_xor(1), ++a, a++, --a, a--, a += 4, a -= 1, a &= 7,
                     a |= 8, a ^= 1, a.load());
  };
  compare(
      "results", shape(1, 8),
      [sequence](unsigned i, slice<T> global) {
        T own = 0;
        return sequence(atomic_ref<T>(i % 3 ? global[i] : own));
      },
      [&](unsigned) {
        T value = 0;
        return sequence(std::atomic_ref<T>(value));
      },
      std::vector<T>(8));
}

void wrapping_counters() {
  contend<unsigned, scope::device>(
      "increment", 2, [](auto a, unsigned) { a.fetch_increment(6); },
      [](unsigned value, unsigned) { return (value + 1) % 7; });
  contend<unsigned, scope::device>(
      "decrement", 2, [](auto a, unsigned) { a.fetch_decrement(6); },
      [](unsigned value, unsigned) { return (value + 6) % 7; });
}

// Each block waits for the one before it, and reads what that wrote with a plain store.
void message_passing() {
  compare(
      "release and acquire", {.grid = {12}, .block = {1}, .cooperative = true},
      [](unsigned i, slice<unsigned> ready, slice<unsigned> data) {
        if (i > 0)
          atomic_ref(ready[i - 1]).wait(0, i % 2 ? acquire : relaxed);
        if (i % 2 == 0)
          fence(acquire);
        const unsigned sum = data[i] = i + (i > 0 ? data[i - 1] : 0);
        if (i % 3 == 0)
          fence<scope::system>();
        atomic_ref(ready[i]).store(1, i % 3 ? release : relaxed);
        return sum;
      },
      [](unsigned i) { return i * (i + 1) / 2; }, std::vector<unsigned>(12),
      std::vector<unsigned>(12));
}

void spin_lock() {
  auto tickets = results(
      shape(3, 40),
      [](unsigned, slice<unsigned> state) {
        const atomic_ref lock(state[0]);
        while (lock.exchange(1, acquire) != 0) {
        }
        const unsigned ticket = state[1]++;
        lock.store(0, release);
        return ticket;
      },
      std::vector{0U, 0U});
  std::ranges::sort(tickets);
  expect_each("a lock within a warp", tickets, [](unsigned i) { return i; });
}

void standard_atomics() {
  auto totals = upload(std::vector<uint64_t>(3));
  auto sum = upload(std::vector{0.0F});
  auto bytes = upload(std::vector<uint8_t>(4));
  launch(
      queue(), shape(3, 64),
      [](slice<uint64_t> totals, slice<float> sum, slice<uint8_t> bytes) {
        const unsigned i = thread::index_1d();
        std::atomic_ref(totals[0]) += uint64_t{i} << 32;
        std::atomic_ref(sum[0]).fetch_add(0.5F, relaxed);
        ++std::atomic_ref(bytes[i % 4]);
        const std::atomic_ref largest(totals[1]);
        for (uint64_t old = largest.load(acquire); !largest.compare_exchange_weak(old, old + 3);) {
        }
        std::atomic_thread_fence(seq_cst);
        std::atomic<int> own = 1;
        std::atomic_ref(totals[2]).fetch_add(own.fetch_add(2) + own.load());
      },
      totals, sum, bytes);
  expect("std::atomic_ref",
         totals.to_vector(queue()) == std::vector<uint64_t>{191ULL * 96 << 32, 576, 768} &&
             sum.to_vector(queue())[0] == 96 &&
             bytes.to_vector(queue()) == std::vector<uint8_t>(4, 48));
}

int main() {
  integers<std::int8_t, scope::device>();
  integers<uint16_t, scope::block>();
  integers<int32_t, scope::system>();
  integers<uint64_t, scope::device>();
  numbers<uint32_t, scope::block>();
  numbers<int64_t, scope::block>();
  numbers<float, scope::device>();
  numbers<double, scope::system>();
  numbers<half, scope::block>();
  numbers<bfloat16, scope::device>();
  pairs<half>();
  pairs<bfloat16>();
  results_in_sequence<uint8_t>();
  results_in_sequence<int32_t>();
  results_in_sequence<uint64_t>();
  wrapping_counters();
  message_passing();
  spin_lock();
  standard_atomics();
  return summary();
}
