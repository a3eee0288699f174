// What a `cxo::graph` stands for.
#include "runtime/Access.h"
#include "runtime/async/Job.h"
#include "runtime/async/Recording.h"
#include "runtime/async/Scheduler.h"

#include <cxo/graph.hpp>

#include <utility>

namespace cxo {
namespace {

using namespace rt;
using namespace rt::async;
using detail::access;
using detail::chain;
using detail::counted_ptr;

/// A pipeline that has been recorded. Its job keeps the value, which replays fill.
struct Version final : detail::counted {
  const std::shared_ptr<Recording> Work = std::make_shared<Recording>();
  counted_ptr Pipeline;
  const void *Value = nullptr;
};

struct Graph final : detail::counted {
  static Graph &of(const counted_ptr &Handle) {
    if (!Handle.get())
      fail(error_kind::invalid_argument, "the graph was moved from");
    return *static_cast<Graph *>(Handle.get());
  }

  Version &current() const { return *static_cast<Version *>(Current.get()); }

  /// Guards the members below, and the use of the current version.
  std::mutex Lock;
  counted_ptr Current;
  /// The end of the last replay, without its fault.
  std::shared_ptr<Event> Last;
};

class ReplayStep final : public detail::step {
public:
  explicit ReplayStep(counted_ptr Handle) : Handle(std::move(Handle)) {}

  void run(detail::strand &Base) override {
    Strand &On = Strand::of(Base);
    if (On.Owner.Recorder)
      refuseRecording("it replays another graph; record that one's pipeline instead");
    Graph &Replayed = Graph::of(Handle);
    const std::scoped_lock Guard(Replayed.Lock);
    Recording &Work = *Replayed.current().Work;
    if (Work.readsDownloadOf(On))
      return On.retryWhenSettled();
    Result = {Replayed.Current, Replayed.current().Value};
    On.value = &Result;
    if (!Work.device())
      return;

    // The replay runs where the graph was recorded, whichever device the strand is on.
    const counted_ptr Outer = On.Scheduler.get() ? On.Scheduler : defaultScheduler();
    const bool Elsewhere = &Scheduler::of(Outer).Owner != Work.device();
    if (Elsewhere)
      On.moveTo(schedulerOf(*Work.device()));
    else
      On.Scheduler = Outer;
    Stream &Lane = access::get(On.lane());
    if (Replayed.Last)
      Lane.await(Replayed.Last);
    Work.replay(On, Lane);
    Replayed.Last = Lane.lane()->record(false);
    if (Elsewhere)
      On.moveTo(Outer);
  }

private:
  const counted_ptr Handle;
  detail::graph_value Result;
};

} // namespace

counted_ptr detail::make_graph(chain steps) {
  counted_ptr Made(new Graph);
  update_graph(Made, std::move(steps));
  return Made;
}

void detail::update_graph(const counted_ptr &graph, chain steps) {
  Graph &Updated = Graph::of(graph);
  auto *Fresh = new Version;
  // In the end this holds the old version, which goes after the lock.
  counted_ptr Other(Fresh);
  Fresh->Pipeline = make_job(std::move(steps));
  Job &Recorded = Job::of(Fresh->Pipeline);
  Recorded.Recorder = Fresh->Work;
  Recorded.Root.Ends = Strand::Ending::Nothing;
  try {
    Fresh->Value = run_job(Fresh->Pipeline);
    Fresh->Work->finish();
    const std::scoped_lock Guard(Updated.Lock);
    std::swap(Updated.Current, Other);
  } catch (...) {
    // A shared operation of the pipeline may keep the recording for a long time.
    Fresh->Work->abandon();
    throw;
  }
}

chain detail::replay_graph(const counted_ptr &graph) {
  Graph::of(graph);
  return chain(new ReplayStep(graph));
}

} // namespace cxo
