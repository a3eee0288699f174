// Work that is described now and run later, and the ways to combine it.
//
// An operation does nothing until `sync`, `start` or `co_await`. It then queues all its steps on a
// scheduler's streams, joined with events. The host waits only at the end, and where host code
// needs a result.
//
// An operation may be destroyed at any time. If it is running, work already queued goes on and
// keeps its memory. Once the destructor has returned, none of the operation's functions runs, and
// nothing is written to the host ranges that it borrowed, unless they are pinned or managed.
#pragma once

#include <cxo/detail/deliver.hpp>
#include <cxo/detail/macros.hpp>
#include <cxo/detail/steps.hpp>
#include <cxo/scheduler.hpp>

#include <coroutine>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace cxo {

template <class T = void> class operation;
template <class T = void> class shared_operation;

namespace detail {
struct operations;
} // namespace detail

// A value that several operations may read. It keeps the value alive, and reaches the functions of
// `then` and `let_value` as a `const T &`.
template <class T> class shared_result {
public:
  const T &operator*() const noexcept { return *value_; }
  const T *operator->() const noexcept { return value_; }

private:
  friend detail::operations;

  shared_result(detail::counted_ptr owner, const T *value) noexcept
      : owner_(std::move(owner)), value_(value) {}

  detail::counted_ptr owner_;
  const T *value_;
};

namespace detail {

template <class T> T operation_value(const operation<T> &);
template <class Operation>
using value_of = decltype(detail::operation_value(std::declval<Operation &>()));
template <class Operation>
concept an_operation = requires { typename value_of<Operation>; };

template <class T>
using shared_value = std::conditional_t<std::is_void_v<T>, void, shared_result<T>>;

template <class T> T take([[maybe_unused]] void *value) {
  if constexpr (!std::is_void_v<T>)
    return std::move(*static_cast<T *>(value));
}

template <class T> struct kept {
  template <class F> void *fill(F &f, strand &on) { return std::addressof(value.emplace(f(on))); }
  std::optional<T> value;
};
template <> struct kept<void> {
  template <class F> void *fill(F &f, strand &on) { return f(on), nullptr; }
};

template <class F> class function_step final : public step {
public:
  function_step(need first, F &f) : step(first), f_(std::move(f)) {}
  void run(strand &on) override { on.value = result_.fill(f_, on); }

private:
  F f_;
  kept<std::invoke_result_t<F &, strand &>> result_;
};

// A step that calls `f(strand &)` and keeps what it returns.
template <class F> chain make_step(need first, F f) {
  return chain(new function_step<F>(first, f));
}

struct operations {
  template <class T> static operation<T> make(chain steps) noexcept {
    return operation<T>(std::move(steps));
  }
  template <class T> static chain &steps(operation<T> &from) noexcept { return from.steps_; }
  template <class T> static shared_result<T> share(counted_ptr owner, const void *value) noexcept {
    return {std::move(owner), static_cast<const T *>(value)};
  }
};

// Suspends a coroutine of another library.
template <class T> class job_awaiter {
public:
  job_awaiter(chain steps, counted_ptr via)
      : job_(make_job(std::move(steps))), via_(std::move(via)) {}
  job_awaiter(job_awaiter &&) = default;

  bool await_ready() const noexcept { return false; }
  bool await_suspend(std::coroutine_handle<> suspended) {
    return await_job(job_, suspended.address(), std::move(via_));
  }
  T await_resume() { return detail::take<T>(job_value(job_)); }

private:
  counted_ptr job_, via_;
};

} // namespace detail

// Work that yields a T. It runs once: every member below uses it up, and an operation that is used
// up, moved from or default-constructed throws when it is used.
template <class T> class [[nodiscard("an operation does nothing until it is run")]] operation {
  static_assert(std::is_void_v<T> || std::is_move_constructible_v<T>,
                "an operation's value must be movable");
  static_assert(!std::is_reference_v<T>, "an operation yields a value, and not a reference");

public:
  using value_type = T;

  operation() = default;
  operation(operation &&) = default;
  operation &operator=(operation &&) = default;
  operation(const operation &) = delete; // It runs once: use std::move, or share it with split().
  operation &operator=(const operation &) = delete;

  // False once it is used up.
  bool valid() const noexcept { return !steps_.empty(); }

  // Runs it and waits. Its functions run on this thread. Throws the first error, once all the work
  // that was queued has finished.
  T sync() { return detail::take<T>(detail::run_job(detail::make_job(std::move(steps_)))); }

  // Queues its work now, and returns an operation that waits for that. Functions that must wait for
  // the device run on a thread of cxo's.
  operation start() { return operation(detail::start_job(std::move(steps_))); }

  // Continues with the operation that `f` returns. `f` gets references to the values, which last
  // until the whole pipeline has finished. It is called while the device is still at work, unless a
  // value is on its way to the host.
  template <class F>
    requires detail::an_operation<detail::delivered<T, false, F>>
  auto let_value(F f) {
    using result = detail::value_of<detail::delivered<T, false, F>>;
    return followed_by<result>(detail::need::value, [f = std::move(f)](detail::strand &on) mutable {
      operation<result> next = detail::deliver<T, false>(f, on.value);
      detail::continue_with(on, std::move(detail::operations::steps(next)));
    });
  }

  // Yields what `f` returns. `f` gets the values, on the host, after the work has finished.
  template <class F> auto then(F f) {
    return followed_by<detail::delivered<T, true, F>>(
        detail::need::finish, [f = std::move(f)](detail::strand &on) mutable {
          return detail::deliver<T, true>(f, on.value);
        });
  }

  // Lets any number of operations use the one result.
  shared_operation<T> split() { return shared_operation<T>(detail::make_job(std::move(steps_))); }

  // Runs it on that scheduler's streams. What follows it is not affected.
  operation starts_on(const scheduler &where) {
    return operation(detail::on_scheduler(where.state_, std::move(steps_)));
  }

  // A coroutine of another library continues at once if the work has finished by then, and
  // otherwise on a thread of cxo's, which all such coroutines share.
  detail::job_awaiter<T> operator co_await() { return {std::move(steps_), {}}; }

  // To be awaited by a coroutine of another library, which continues where `post` sends it. `post`
  // is called from any thread with a function object, which it must arrange to have called once.
  template <class Post>
    requires std::is_invocable_v<Post &, detail::resumer>
  [[nodiscard]] detail::job_awaiter<T> continues_on(Post post) {
    struct adapter final : detail::executor {
      explicit adapter(Post &from) : f(std::move(from)) {}
      void post(detail::resumer work) override { f(std::move(work)); }
      Post f;
    };
    return {std::move(steps_), detail::counted_ptr(new adapter(post))};
  }

  // These turn each mistake into an error at the caller's line.

  template <class F>
    requires std::is_same_v<detail::delivered<T, false, F>, detail::no_call>
  CXO_REFUSED("the function's parameters do not match the operation's values")
  operation let_value(F);
  template <class F>
  CXO_REFUSED("let_value's function must return an operation; use then() to compute on the host")
  operation let_value(F);
  template <class F>
    requires std::is_same_v<detail::delivered<T, true, F>, detail::no_call>
  CXO_REFUSED("the function's parameters do not match the operation's values")
  operation then(F);
  template <class F>
    requires detail::an_operation<detail::delivered<T, true, F>>
  CXO_REFUSED("the operation that this function returns would never run; use let_value()")
  operation then(F);

protected:
  explicit operation(detail::chain steps) noexcept : steps_(std::move(steps)) {}

private:
  friend detail::operations;

  template <class U, class F> operation<U> followed_by(detail::need first, F f) {
    return detail::operations::make<U>(
        detail::concatenate(std::move(steps_), detail::make_step(first, std::move(f))));
  }

  detail::chain steps_;
};

// An operation that runs once, as part of the first pipeline to reach it, however many use it. All
// get its value or its error. Copies refer to the same work, and may go to other threads.
template <class T> class [[nodiscard]] shared_operation {
public:
  // An operation that yields a `shared_result<T>`, or nothing if T is void.
  operation<detail::shared_value<T>> use() const {
    detail::chain steps = detail::share_job(job_);
    if constexpr (!std::is_void_v<T>)
      steps = detail::concatenate(std::move(steps),
                                  detail::make_step(detail::need::forward, [job = job_](auto &on) {
                                    return detail::operations::share<T>(job, on.value);
                                  }));
    return detail::operations::make<detail::shared_value<T>>(std::move(steps));
  }

private:
  friend operation<T>;
  explicit shared_operation(detail::counted_ptr job) noexcept : job_(std::move(job)) {}

  detail::counted_ptr job_;
};

// One after the other, with no wait on the host. Yields the second's value.
template <class T, class U> operation<U> operator>>(operation<T> first, operation<U> second) {
  return detail::operations::make<U>(detail::concatenate(
      std::move(detail::operations::steps(first)), std::move(detail::operations::steps(second))));
}

// Does nothing.
inline operation<> just() {
  return detail::operations::make<void>(
      detail::make_step(detail::need::nothing, [](detail::strand &) {}));
}

// Yields `value`.
template <class T> operation<T> just(T value) {
  return detail::operations::make<T>(detail::make_step(
      detail::need::nothing,
      [value = std::move(value)](detail::strand &) mutable { return std::move(value); }));
}

// Makes a lazy operation of any code that takes a stream. `f(stream &)` must queue its work there
// and should not wait. Yields what `f` returns.
template <class F>
  requires std::is_invocable_v<F &, stream &>
auto on_stream(F f) {
  return detail::operations::make<std::decay_t<std::invoke_result_t<F &, stream &>>>(
      detail::make_step(detail::need::nothing, [f = std::move(f)](detail::strand &on) mutable {
        return f(detail::stream_of(on));
      }));
}

namespace detail {

template <class T> auto take_as_tuple([[maybe_unused]] void *value) {
  if constexpr (std::is_void_v<T>)
    return std::tuple<>();
  else
    return std::tuple<T>(detail::take<T>(value));
}

template <class... T, std::size_t... I>
auto take_all([[maybe_unused]] void **values, std::index_sequence<I...>) {
  auto all = std::tuple_cat(detail::take_as_tuple<T>(values[I])...);
  if constexpr (constexpr std::size_t count = std::tuple_size_v<decltype(all)>; count == 1)
    return std::move(std::get<0>(all));
  else if constexpr (count > 1)
    return all;
}

template <class F> auto join(chain *branches, std::size_t count, F gather) {
  return operations::make<std::invoke_result_t<F &, strand &>>(
      concatenate(in_parallel(branches, count), make_step(need::forward, std::move(gather))));
}

} // namespace detail

// Side by side. Yields the values of those that have one: a tuple if there are several. If one
// fails, the others still run to their end.
template <class... T> auto when_all(operation<T>... parts) {
  detail::chain branches[] = {std::move(detail::operations::steps(parts))..., {}};
  return detail::join(branches, sizeof...(T), [](detail::strand &on) {
    return detail::take_all<T...>(static_cast<void **>(on.value), std::index_sequence_for<T...>());
  });
}

// The same for any number of one type. Yields a vector of the values, unless they are void.
template <detail::an_operation Operation> auto when_all(std::vector<Operation> parts) {
  using T = detail::value_of<Operation>;
  std::vector<detail::chain> branches;
  branches.reserve(parts.size());
  for (Operation &part : parts)
    branches.push_back(std::move(detail::operations::steps(part)));
  return detail::join(branches.data(), parts.size(), [count = parts.size()](detail::strand &on) {
    if constexpr (!std::is_void_v<T>) {
      std::vector<T> values;
      values.reserve(count);
      for (std::size_t i = 0; i < count; ++i)
        values.push_back(detail::take<T>(static_cast<void **>(on.value)[i]));
      return values;
    } else {
      static_cast<void>(count);
    }
  });
}

} // namespace cxo
