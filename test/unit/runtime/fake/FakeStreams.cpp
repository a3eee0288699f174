// The fake driver's streams, events and graphs.
#include "test/unit/runtime/fake/Machine.h"

#include <utility>

using namespace cxo::fake;

namespace {

constexpr auto IllegalState = static_cast<Result>(401);
constexpr auto CaptureUnsupported = static_cast<Result>(900);
constexpr auto CaptureInvalidated = static_cast<Result>(901);
constexpr auto CaptureIsolation = static_cast<Result>(905);

void runUntil(OpaqueStream &Stream, std::size_t Position) {
  while (Stream.Done < Position && state().Sticky == Result::Success) {
    const std::function<void()> Next = std::move(Stream.Work.front());
    Stream.Work.pop_front();
    ++Stream.Done;
    Next();
  }
}

Result spoil(GraphHandle Capture, Result Status) {
  Capture->Spoilt = true;
  return Status;
}

Result finish(EventHandle Event) {
  if (Event->Capture)
    return CaptureUnsupported;
  if (Event->Stream)
    runUntil(*Event->Stream, Event->Position);
  return state().Sticky;
}

} // namespace

Result cxo::fake::enqueue(StreamHandle Stream, std::function<void()> Work) {
  Stream = orDefault(Stream);
  if (Stream->Context != currentContext())
    return InvalidHandle;
  if (Stream->Capture) {
    Stream->Capture->Steps.push_back(std::move(Work));
  } else {
    Stream->Work.push_back(std::move(Work));
    ++Stream->Queued;
  }
  return Result::Success;
}

void cxo::fake::runEverything() {
  const std::scoped_lock Guard(machine().Lock);
  for (OpaqueStream &Stream : machine().Streams)
    runUntil(Stream, Stream.Queued);
}

extern "C" {

Result cuStreamCreateWithPriority(StreamHandle *Stream, unsigned, int Priority) {
  return callInContext(__func__, [&] {
    machine().Streams.push_back({currentContext()});
    *Stream = &machine().Streams.back();
    ++state().StreamsAlive;
    state().LastPriority = Priority;
  });
}
Result cuStreamGetCtx(StreamHandle Stream, ContextHandle *Context) {
  return callInContext(__func__, [&] { *Context = Stream ? Stream->Context : currentContext(); });
}
Result cuStreamDestroy_v2(StreamHandle Stream) {
  return callInContext(__func__, [&] {
    require(std::exchange(Stream->Context, nullptr), "a stream is destroyed twice");
    --state().StreamsAlive;
  });
}
Result cuStreamQuery(StreamHandle Stream) {
  return callInContext(__func__, [&] {
    if (Stream->Capture)
      return spoil(Stream->Capture, CaptureUnsupported);
    return Stream->Done < Stream->Queued ? Result::NotReady : Result::Success;
  });
}
Result cuStreamSynchronize(StreamHandle Stream) {
  return callInContext(__func__, [&] {
    require(Stream->Context, "wait for a destroyed stream");
    if (Stream->Capture)
      return spoil(Stream->Capture, CaptureUnsupported);
    ++state().HostWaits;
    runUntil(*Stream, Stream->Queued);
    return state().Sticky;
  });
}
Result cuStreamWaitEvent(StreamHandle Stream, EventHandle Event, unsigned) {
  return callInContext(__func__, [&] {
    if (Stream->Capture && Stream->Capture != Event->Capture)
      return spoil(Stream->Capture, CaptureIsolation);
    Stream->Capture = Event->Capture;
    if (Stream->Capture)
      return Result::Success;
    return enqueue(Stream, [Recorded = *Event] { runUntil(*Recorded.Stream, Recorded.Position); });
  });
}
Result cuLaunchHostFunc(StreamHandle Stream, HostFunction Function, void *Data) {
  return callInContext(__func__, [&] {
    return enqueue(Stream, [=] {
      inHostFunction() = true;
      Function(Data);
      inHostFunction() = false;
    });
  });
}

Result cuEventCreate(EventHandle *Event, unsigned Flags) {
  return callInContext(__func__, [&] {
    *Event = &machine().Events.emplace_back();
    (*Event)->Timed = !(Flags & EventDisableTiming);
    ++state().EventsAlive;
  });
}
Result cuEventDestroy_v2(EventHandle) {
  return callInContext(__func__, [&] { --state().EventsAlive; });
}
Result cuEventRecord(EventHandle Event, StreamHandle Stream) {
  return callInContext(__func__, [&] {
    Stream = orDefault(Stream);
    require(Stream->Context, "event on a destroyed stream");
    *Event = {Event->Timed, Stream, Stream->Queued, Stream->Capture, Stream->Extra};
    state().TimedEvents += Event->Timed;
  });
}
Result cuEventQuery(EventHandle Event) {
  return callInContext(__func__, [&] {
    const bool Pending = Event->Stream && Event->Stream->Done < Event->Position;
    return state().Stalled && Pending ? Result::NotReady : finish(Event);
  });
}
Result cuEventSynchronize(EventHandle Event) {
  return callInContext(__func__, [&] {
    ++state().HostWaits;
    return finish(Event);
  });
}
Result cuEventElapsedTime(float *Milliseconds, EventHandle Start, EventHandle End) {
  return callInContext(__func__, [&] {
    if (!Start->Timed || !End->Timed || !Start->Stream || !End->Stream)
      return InvalidHandle;
    if (Start->Stream->Done < Start->Position || End->Stream->Done < End->Position)
      return Result::NotReady;
    *Milliseconds =
        static_cast<float>(static_cast<double>(End->Position) -
                           static_cast<double>(Start->Position) + End->Extra - Start->Extra);
    ++state().TimesRead;
    return Result::Success;
  });
}

Result cuStreamBeginCapture_v2(StreamHandle Stream, CaptureMode) {
  return callInContext(__func__, [&] {
    if (Stream->Capture)
      return IllegalState;
    Stream->Capture = new OpaqueGraph;
    ++state().GraphsAlive;
    return Result::Success;
  });
}
Result cuStreamEndCapture(StreamHandle Stream, GraphHandle *Graph) {
  return callInContext(__func__, [&] {
    if (!(*Graph = Stream->Capture))
      return IllegalState;
    for (OpaqueStream &Each : machine().Streams)
      if (Each.Capture == *Graph)
        Each.Capture = nullptr;
    if (!(*Graph)->Spoilt)
      return Result::Success;
    cuGraphDestroy(std::exchange(*Graph, nullptr));
    return CaptureInvalidated;
  });
}
Result cuStreamIsCapturing(StreamHandle Stream, CaptureStatus *Status) {
  return call(__func__, [&] {
    using enum CaptureStatus;
    Stream = orDefault(Stream);
    require(Stream->Context, "question about a destroyed stream");
    *Status = !Stream->Capture ? None : Stream->Capture->Spoilt ? Invalidated : Active;
    if (const auto Then = std::exchange(state().AfterCaptureQuery, nullptr))
      Then();
  });
}
Result cuGraphInstantiateWithFlags(GraphExecHandle *Exec, GraphHandle Graph, unsigned long long) {
  return callInContext(__func__, [&] {
    *Exec = new OpaqueGraphExec{*Graph};
    ++state().GraphsAlive;
  });
}
Result cuGraphLaunch(GraphExecHandle Exec, StreamHandle Stream) {
  return callInContext(__func__, [&] {
    ++state().GraphLaunches;
    return enqueue(Stream, [Steps = Exec->Steps] {
      for (const auto &Step : Steps)
        if (state().Sticky == Result::Success)
          Step();
    });
  });
}
Result cuGraphExecDestroy(GraphExecHandle Exec) {
  return call(__func__, [&] {
    delete Exec;
    --state().GraphsAlive;
  });
}
Result cuGraphDestroy(GraphHandle Graph) {
  return call(__func__, [&] {
    delete Graph;
    --state().GraphsAlive;
  });
}
}
