// Pipelines that are recorded once and replayed many times.
#pragma once

#include <cxo/operation.hpp>

#include <type_traits>
#include <utility>

namespace cxo {

namespace detail {

// The value of a replay.
struct graph_value {
  counted_ptr owner;
  const void *value = nullptr;
};

counted_ptr make_graph(chain steps);
void update_graph(const counted_ptr &graph, chain steps);
chain replay_graph(const counted_ptr &graph);

} // namespace detail

// On a GPU, a CUDA graph. It keeps all the memory that its pipeline uses, so a replay works on the
// same buffers each time, with whatever they then hold. Host ranges that the pipeline borrowed are
// read and written anew too, and must outlive the replays.
//
// It may be destroyed while replays are pending. Replays of one graph run one after another.
template <class T = void> class graph {
public:
  // Records the pipeline's work without running it. The functions of `let_value` and the code of
  // tasks run now, and never again. Throws if the host would have to wait for the device.
  explicit graph(operation<T> pipeline)
      : state_(detail::make_graph(std::move(detail::operations::steps(pipeline)))) {}

  graph(graph &&) = default;
  graph &operator=(graph &&) = default;

  // An operation that yields a `shared_result<T>`, or nothing if T is void. All replays yield the
  // same object, which each of them overwrites.
  operation<detail::shared_value<T>> replay() const {
    detail::chain steps = detail::replay_graph(state_);
    if constexpr (!std::is_void_v<T>)
      steps = detail::concatenate(
          std::move(steps), detail::make_step(detail::need::forward, [](detail::strand &on) {
            const auto &from = *static_cast<detail::graph_value *>(on.value);
            return detail::operations::share<T>(from.owner, from.value);
          }));
    return detail::operations::make<detail::shared_value<T>>(std::move(steps));
  }

  // Records another pipeline for the replays that start from now on. If it throws, nothing changes.
  void update(operation<T> pipeline) {
    detail::update_graph(state_, std::move(detail::operations::steps(pipeline)));
  }

private:
  detail::counted_ptr state_;
};

} // namespace cxo
