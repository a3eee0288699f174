// What lazy operations are made of, and what they ask of libcxo_rt.
//
// An operation is a list of steps. A strand runs one list, and hands each step's value to the next.
// Only the steps that hold a user's function or value are templates.
#pragma once

#include <cxo/detail/runtime.hpp>

#include <cstddef>
#include <exception>

namespace cxo::detail {

// An object with several owners, the last of which deletes it.
class counted {
public:
  counted() = default;
  counted(const counted &) = delete;
  counted &operator=(const counted &) = delete;
  virtual ~counted() = default;

private:
  friend class counted_ptr;
  std::size_t owners_ = 0;
};

class counted_ptr {
public:
  counted_ptr() = default;
  explicit counted_ptr(counted *object) noexcept : object_(object) {
    if (object_)
      __atomic_add_fetch(&object_->owners_, 1, __ATOMIC_RELAXED);
  }
  counted_ptr(const counted_ptr &other) noexcept : counted_ptr(other.object_) {}
  counted_ptr(counted_ptr &&other) noexcept : object_(other.object_) { other.object_ = nullptr; }
  counted_ptr &operator=(counted_ptr other) noexcept {
    counted *const old = object_;
    object_ = other.object_;
    other.object_ = old;
    return *this;
  }
  ~counted_ptr() {
    if (object_ && __atomic_sub_fetch(&object_->owners_, 1, __ATOMIC_ACQ_REL) == 0)
      delete object_;
  }

  counted *get() const noexcept { return object_; }

private:
  counted *object_ = nullptr;
};

struct strand {
  // The last step's value, which the next one may move from.
  void *value = nullptr;
};

// What must be so before a step runs.
enum class need : unsigned char {
  nothing,
  // The same, for a step that passes the last value on without reading it.
  forward,
  // The last value can be read: if it comes from the device, it has arrived.
  value,
  // All earlier work has finished.
  finish,
  // The same, but for work that is being recorded in a graph and sends nothing to the host.
  order,
};

struct step {
  explicit step(need first = need::nothing) noexcept : needs(first) {}
  step(const step &) = delete;
  step &operator=(const step &) = delete;
  virtual ~step() = default;

  // May throw, which fails the operation.
  virtual void run(strand &on) = 0;

  step *next = nullptr;
  const need needs;
};

// Owns a list of steps, and destroys them last to first. It is empty only once moved from, and then
// every function that is given it throws.
class chain {
public:
  chain() = default;
  explicit chain(step *only) noexcept : first_(only), last_(only) {}
  chain(chain &&other) noexcept : first_(other.first_), last_(other.last_) {
    other.first_ = other.last_ = nullptr;
  }
  chain &operator=(chain &&other) noexcept {
    chain old(static_cast<chain &&>(*this));
    first_ = other.first_;
    last_ = other.last_;
    other.first_ = other.last_ = nullptr;
    return *this;
  }
  ~chain() {
    if (first_)
      destroy();
  }

  bool empty() const noexcept { return first_ == nullptr; }
  step *first() const;

  friend chain concatenate(chain before, chain after);
  // From within a step: these run next, and belong to that step's list.
  friend void continue_with(strand &on, chain steps);

private:
  void destroy() noexcept;

  step *first_ = nullptr, *last_ = nullptr;
};

chain concatenate(chain before, chain after);
void continue_with(strand &on, chain steps);

// From within a step: where to queue work that follows the earlier steps'.
stream &stream_of(strand &on);

// Takes the branches. Its value is an array that holds the address of each one's value.
chain in_parallel(chain *branches, std::size_t count);
chain on_scheduler(const counted_ptr &scheduler, chain steps);

// A job runs a chain once, and keeps the value. Letting go of a job that has not finished drops it.
counted_ptr make_job(chain steps);
// Runs the job on this thread. Returns its value, or throws its error.
void *run_job(const counted_ptr &job);
// Starts a job, and returns the step that waits for it.
chain start_job(chain steps);
// A step that waits for a job which others use too, and starts it if nobody has.
chain share_job(const counted_ptr &job);

// Resumes a coroutine that awaits a job, unless the coroutine has been destroyed.
class resumer {
public:
  explicit resumer(counted_ptr state) noexcept : state_(static_cast<counted_ptr &&>(state)) {}
  void operator()() const;

private:
  counted_ptr state_;
};

struct executor : counted {
  virtual void post(resumer work) = 0;
};

// Starts the job for another library's coroutine. Returns whether that must suspend; it may then
// have been resumed already. `via` holds an `executor`, or nothing.
bool await_job(const counted_ptr &job, void *coroutine, counted_ptr via);
// Returns the value of a job that has finished, or throws its error.
void *job_value(const counted_ptr &job);

// What a `task` and the strand that runs it tell each other.
struct task_state {
  // The first step of the operation that the task has suspended for.
  step *awaited = nullptr;
  // The outcome of that operation, and at the end that of the task.
  void *value = nullptr;
  std::exception_ptr error;
  strand *runner = nullptr;
};

// Takes the coroutine, unless it throws.
chain run_task(void *coroutine, task_state &state);
// A coroutine that may be resumed on any thread, and then has the task resumed on its own. It must
// be resumed once, unless it is given to `cancel_waker`.
void *make_waker(task_state &state);
void cancel_waker(task_state &state, void *waker) noexcept;

} // namespace cxo::detail
