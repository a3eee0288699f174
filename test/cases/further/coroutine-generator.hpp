// Lazy sequences: one coroutine generator feeding another.
#include <coroutine>
#include <cstdint>
#include <exception>
#include <utility>

template <class T> class generator {
public:
  struct promise_type {
    T value;
    HD generator get_return_object() { return generator(handle::from_promise(*this)); }
    HD std::suspend_always initial_suspend() { return {}; }
    HD std::suspend_always final_suspend() noexcept { return {}; }
    HD std::suspend_always yield_value(T next) {
      value = next;
      return {};
    }
    HD void return_void() {}
    HD void unhandled_exception() { std::terminate(); }
  };
  HD generator(generator &&other) : coroutine(std::exchange(other.coroutine, {})) {}
  HD ~generator() {
    if (coroutine)
      coroutine.destroy();
  }
  HD bool advance() {
    coroutine.resume();
    return !coroutine.done();
  }
  HD T value() const { return coroutine.promise().value; }

private:
  using handle = std::coroutine_handle<promise_type>;
  HD explicit generator(handle coroutine) : coroutine(coroutine) {}
  handle coroutine;
};

HD inline generator<std::uint64_t> collatz(std::uint64_t n) {
  for (; n != 1; n = n % 2 ? 3 * n + 1 : n / 2)
    co_yield n;
}

HD inline generator<std::uint64_t> records(generator<std::uint64_t> source) {
  for (std::uint64_t best = 0; source.advance();)
    if (source.value() > best)
      co_yield best = source.value();
}

HD inline std::uint64_t compute(std::uint32_t i) {
  std::uint64_t hash = 0;
  auto peaks = records(collatz(i + 2));
  for (int k = 0; k < 6 && peaks.advance(); ++k)
    hash = hash * 1009 + peaks.value();
  return hash;
}
