// Coroutines that are operations.
#pragma once

#include <cxo/operation.hpp>

#include <coroutine>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

namespace cxo {

template <class T = void> class task;

namespace detail {

// It owns the steps, so their memory goes as soon as the task has the value.
template <class T> class operation_awaiter {
public:
  operation_awaiter(task_state &state, chain steps) noexcept
      : state_(state), steps_(std::move(steps)) {}

  bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<>) { state_.awaited = steps_.first(); }
  T await_resume() {
    if (state_.error)
      std::rethrow_exception(std::exchange(state_.error, nullptr));
    return detail::take<T>(state_.value);
  }

private:
  task_state &state_;
  chain steps_;
};

template <class A> decltype(auto) awaiter_of(A &&awaitable) {
  if constexpr (requires { std::forward<A>(awaitable).operator co_await(); })
    return std::forward<A>(awaitable).operator co_await();
  else if constexpr (requires { operator co_await(std::forward<A>(awaitable)); })
    return operator co_await(std::forward<A>(awaitable));
  else
    return (awaitable);
}

// Another library's awaiter is given a stand-in to resume, so that the task keeps its thread.
template <class Awaiter> struct foreign_awaiter {
  task_state &state;
  Awaiter inner;

  bool await_ready() { return inner.await_ready(); }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) {
    const auto waker = std::coroutine_handle<>::from_address(make_waker(state));
    try {
      using answer = decltype(inner.await_suspend(waker));
      if constexpr (std::is_void_v<answer>)
        inner.await_suspend(waker);
      else if constexpr (!std::is_same_v<answer, bool>)
        return inner.await_suspend(waker);
      else if (!inner.await_suspend(waker))
        return waker;
      return std::noop_coroutine();
    } catch (...) {
      cancel_waker(state, waker.address());
      throw;
    }
  }
  decltype(auto) await_resume() { return inner.await_resume(); }
};

class promise_base {
public:
  std::suspend_always initial_suspend() const noexcept { return {}; }
  std::suspend_always final_suspend() const noexcept { return {}; }
  void unhandled_exception() noexcept { state_.error = std::current_exception(); }

  template <an_operation Operation> auto await_transform(Operation &&awaited) {
    return operation_awaiter<value_of<Operation>>(state_, std::move(operations::steps(awaited)));
  }
  template <class A> auto await_transform(A &&awaited) {
    return foreign_awaiter<decltype(detail::awaiter_of(std::forward<A>(awaited)))>{
        state_, detail::awaiter_of(std::forward<A>(awaited))};
  }

protected:
  task_state state_;
};

template <class T> class promise_value : public promise_base {
public:
  template <class U = T>
    requires std::is_convertible_v<U, T>
  void return_value(U &&value) {
    state_.value = std::addressof(value_.emplace(std::forward<U>(value)));
  }

private:
  std::optional<T> value_;
};

template <> class promise_value<void> : public promise_base {
public:
  void return_void() noexcept {}
};

} // namespace detail

// The return type of a coroutine that may await operations, other tasks and other libraries'
// awaitables. It starts when it is run, like any operation, and after the work before it has
// finished. Each `co_await` of an operation resumes once that has finished, or throws its error.
// Under `sync`, the coroutine runs only on the thread that called that.
template <class T>
class [[nodiscard("a task does nothing until it is run")]] task : public operation<T> {
public:
  class promise_type : public detail::promise_value<T> {
  public:
    task get_return_object() {
      return task(detail::run_task(
          std::coroutine_handle<promise_type>::from_promise(*this).address(), this->state_));
    }
  };

  task() = default;

private:
  explicit task(detail::chain steps) noexcept : operation<T>(std::move(steps)) {}
};

} // namespace cxo
