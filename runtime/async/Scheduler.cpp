#include "runtime/async/Scheduler.h"

#include "runtime/Access.h"
#include "runtime/Fork.h"
#include "runtime/Runtime.h"

#include <iterator>
#include <map>
#include <utility>

#include <pthread.h>

namespace cxo {
namespace {

using namespace rt;
using namespace rt::async;
using detail::access;
using detail::counted_ptr;

/// As many as a GPU has queues for, unless CUDA_DEVICE_MAX_CONNECTIONS says otherwise.
constexpr std::size_t DefaultStreams = 8;
constexpr std::size_t MostStreams = 1024;

struct Defaults {
  std::mutex Lock;
  counted_ptr Chosen;
  std::map<const Device *, counted_ptr> OfDevice;
};

Defaults &defaults() {
  const auto Make = []() -> void * {
    static Defaults &Made = *new Defaults;
    ::pthread_atfork(nullptr, nullptr, [] { reopenAfterFork(Made.Lock); });
    return &Made;
  };
  static Defaults &Shared = *static_cast<Defaults *>(schedulerState(Make));
  return Shared;
}

Device &commonDevice(const std::vector<stream> &Streams) {
  if (Streams.empty())
    fail(error_kind::invalid_argument, "a scheduler needs at least one stream");
  Device &First = access::get(Streams.front()).Owner;
  for (const stream &Each : Streams)
    if (const Device &Other = access::get(Each).Owner; &Other != &First)
      fail(error_kind::invalid_argument, "a scheduler's streams must be on one device, and these ",
           "are on ", First.Info.Id, " and ", Other.Info.Id);
  return First;
}

counted_ptr makePool(device On, std::size_t Count) {
  if (Count > MostStreams)
    fail(error_kind::invalid_argument, "a scheduler makes up to ", MostStreams, " streams, not ",
         Count);
  std::vector<stream> Streams;
  Streams.reserve(Count);
  while (Streams.size() < Count)
    Streams.emplace_back(On);
  return counted_ptr(new Scheduler(std::move(Streams), {}));
}

} // namespace

Scheduler::Scheduler(std::vector<stream> Streams, counted_ptr Policy)
    : Owner(commonDevice(Streams)), Streams(std::move(Streams)), Policy(std::move(Policy)) {}

std::unique_ptr<Stream> Scheduler::lane() {
  auto *Chooser = static_cast<detail::stream_policy *>(Policy.get());
  if (!Chooser)
    return access::get(Streams[Turn++ % Streams.size()]).lane();
  const std::scoped_lock Guard(Lock);
  const std::size_t Index = Chooser->choose(Streams);
  if (Index >= Streams.size())
    fail(error_kind::invalid_argument, "the scheduler's function chose stream ", Index, " of ",
         Streams.size());
  return access::get(Streams[Index]).lane();
}

counted_ptr async::schedulerOf(Device &Owner) {
  Defaults &State = defaults();
  const std::scoped_lock Guard(State.Lock);
  counted_ptr &Own = State.OfDevice[&Owner];
  if (!Own.get())
    Own = makePool(access::handle(Owner), DefaultStreams);
  return Own;
}

counted_ptr async::defaultScheduler() {
  Defaults &State = defaults();
  if (const std::scoped_lock Guard(State.Lock); State.Chosen.get())
    return State.Chosen;
  return schedulerOf(defaultDevice());
}

counted_ptr detail::make_scheduler(stream *streams, std::size_t count, counted_ptr policy) {
  return counted_ptr(
      new Scheduler({std::make_move_iterator(streams), std::make_move_iterator(streams + count)},
                    std::move(policy)));
}

scheduler::scheduler() : state_(defaultScheduler()) {}
scheduler::scheduler(device on) : state_(schedulerOf(access::get(on))) {}
scheduler::scheduler(device on, std::size_t streams) : state_(makePool(on, streams)) {}

void scheduler::set_default(const scheduler &chosen) {
  // The one that is replaced may wait for its streams, so it outlives the lock.
  counted_ptr Other = chosen.state_;
  Defaults &State = defaults();
  const std::scoped_lock Guard(State.Lock);
  std::swap(State.Chosen, Other);
}

device scheduler::get_device() const { return access::handle(Scheduler::of(state_).Owner); }

} // namespace cxo
