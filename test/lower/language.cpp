// The parts of C++ that need more than retargeting give the host's results.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t
// RUN: %cxx -O0 --device-opt=0 %s -o %t.O0
// RUN: %run %t.O0
#include "../Inputs/kernels.hpp"

#include <coroutine>
#include <cstdarg>

struct large {
  long values[4];
};

struct base {
  int own = 3;
  virtual ~base() = default;
  virtual int first() { return 1; }
  virtual int second() { return 7; }
  virtual base *self() { return this; }
  virtual large copy(large given) { return given; }
  virtual int pick(int, ...) { return 0; }
  virtual void save() { std::fflush(stdout); }
};
struct left : virtual base {
  int first() override { return 2 + own; }
};
struct right : virtual base {
  int extra = 4;
  int second() override { return 9 + extra; }
};
struct both final : left, right {
  both *self() override { return this; }
  large copy(large given) override {
    given.values[1] += extra;
    return given;
  }
  int pick(int count, ...) override {
    std::va_list rest;
    va_start(rest, count);
    const double real = va_arg(rest, double);
    const large whole = va_arg(rest, large);
    va_end(rest);
    return static_cast<int>(count + extra + real + whole.values[0]);
  }
};

long virtual_calls(unsigned n) {
  base *object = n & 1 ? static_cast<base *>(new both) : new left;
  const auto member = n & 2 ? &base::first : &base::second;
  const large given = {{n, n}};
  const long sum = (object->*member)() + object->self()->own + object->copy(given).values[1] +
                   given.values[1] + object->pick(1, 2.5, given) +
                   (dynamic_cast<right *>(object) != nullptr);
  delete object;
  return sum;
}

struct squares {
  struct promise_type {
    unsigned value;
    squares get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(unsigned next) {
      value = next;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  std::coroutine_handle<promise_type> handle;
};
[[gnu::noinline]] squares squares_below(unsigned n) {
  for (unsigned i = 0; i < n; ++i)
    co_yield i *i;
}
unsigned coroutine(unsigned n) {
  const auto handle = squares_below(n).handle;
  unsigned sum = 0;
  for (handle.resume(); !handle.done(); handle.resume())
    sum += handle.promise().value;
  handle.destroy();
  const std::coroutine_handle<> next = n % 2 ? std::noop_coroutine() : std::coroutine_handle<>();
  if (next)
    next.resume();
  return sum;
}

unsigned computed_goto(unsigned n) {
  static void *const steps[] = {&&halve, &&triple};
  goto *steps[n % 2];
triple:
  n = 3 * n + 1;
halve:
  return n / 2;
}

unsigned recursion(unsigned n) { return n < 2 ? n : recursion(n / 2) * 3 + recursion(n / 3); }

unsigned stack_array(unsigned n) {
  auto *values = static_cast<unsigned *>(__builtin_alloca((n + 1) * sizeof(unsigned)));
  for (unsigned i = 0; i <= n; ++i)
    values[i] = i * n;
  return values[n / 2];
}

number wide_integers(unsigned n) {
  const auto wide = (static_cast<unsigned _BitInt(256)>(n + 1) << 200) / (n + 3);
  __int128 product = 0;
  const bool overflows = __builtin_mul_overflow(__int128{n} << 100, n << 18, &product);
  unsigned __int128 mixed = static_cast<unsigned __int128>(n) << 120;
  const bool wraps = __builtin_mul_overflow(mixed, static_cast<int>(n) - 3, &mixed);
  return static_cast<number>(wide >> 150) + static_cast<number>(product >> 90) + overflows +
         static_cast<number>(mixed >> 100) + (wraps ? 2 : 0);
}

unsigned host_residue(unsigned n) {
  __builtin_prefetch(&n);
  asm volatile("# only a comment" ::: "memory");
  asm("" : "+r"(n));
  __builtin_ia32_pause();
  return n + 1;
}

// Another thread's store shows after a barrier, whatever `__restrict` says.
[[gnu::noinline]] unsigned change_in(unsigned *__restrict cell, unsigned n) {
  const unsigned before = *cell;
  cxo::block::sync();
  if (n == 5)
    *cell = before + 7;
  cxo::block::sync();
  return *cell - before;
}
unsigned restricted(unsigned n) {
  static cxo::shared_array<unsigned, 1> cell;
  if (!cxo::target::is_device())
    return 7;
  if (n == 0)
    cell[0] = 1;
  cxo::block::sync();
  return change_in(&cell[0], n);
}

int main() {
  return disagreements<virtual_calls, coroutine, computed_goto, recursion, stack_array,
                       wide_integers, host_residue, restricted>();
}
