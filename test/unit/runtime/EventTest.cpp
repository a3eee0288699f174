// Events, host calls, lanes and borrowed streams, against the fake driver.
#include "GpuPrograms.h"

#include "runtime/Access.h"
#include "runtime/cuda/CudaStream.h"

#include <cxo/specialize.hpp>

#include <future>
#include <random>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

namespace cxo::test {
namespace {

using detail::access;
using testing::ElementsAre;

rt::cuda::CudaStream &backEnd(stream &S) {
  return static_cast<rt::cuda::CudaStream &>(access::get(S));
}
rt::cuda::CudaDevice &gpu() { return static_cast<rt::cuda::CudaDevice &>(access::get(device())); }

std::optional<rt::ErrorInfo> outcomeOf(const event &Awaited) {
  const auto Promise = std::make_shared<std::promise<std::optional<rt::ErrorInfo>>>();
  gpu().whenReady(access::get(Awaited), [=](auto Outcome) { Promise->set_value(Outcome); });
  return Promise->get_future().get();
}

PROCESS_TEST(Events, OrderStreamsWithoutTheHost) {
  Program &P = increment();
  stream First, Second(device(), 3);
  EXPECT_EQ(state().LastPriority, -3);
  auto Data = buffer<int>::from_host(First, {0});
  state().Stalled = true;
  const unsigned Waits = state().HostWaits;
  const event Start = First.record_timed();
  P.launch(First, {}, None, Data);
  const event Stop = First.record_timed();
  Second.wait(Stop);
  Second.wait(event());
  P.launch(Second, {}, None, Data);
  EXPECT_FALSE(Stop.ready());
  EXPECT_EQ(state().HostWaits, Waits);
  EXPECT_THAT(Data.to_vector(Second), ElementsAre(2));
  EXPECT_TRUE(Stop.ready());
  EXPECT_DOUBLE_EQ(Stop.seconds_since(Start), 0.001);
  EXPECT_ERROR(invalid_argument, "record_timed", First.record().seconds_since(Start));
  EXPECT_ERROR(invalid_argument, "to one on cpu",
               stream(device::cpu()).record_timed().seconds_since(Start));
}

PROCESS_TEST(Events, CarryAFaultToEachStreamOnce) {
  Program &P = increment();
  stream First(device::cuda(0)), Relay(device::cuda(0)), Last(device::cuda(1)), Cpu(device::cpu());
  auto Data = buffer<int>::zeroed(Last, 1);
  P.launch(First);
  const event Faulted = First.record();
  Relay.wait(Faulted);
  Last.wait(Relay.record());
  P.launch(Last, {}, None, Data);
  Cpu.wait(Faulted);
  // That the first stream goes on must not let the last one run.
  for (stream *Each : {&First, &Relay, &Last, &Cpu}) {
    EXPECT_ERROR(fault, "a.cpp:12 in block (1, 2, 3), thread (4, 5, 6): index 7", Each->sync());
    Each->sync();
  }
  EXPECT_ERROR(fault, "a.cpp:12", Faulted.sync());
  P.launch(Last, {}, None, Data);
  EXPECT_THAT(Data.to_vector(Last), ElementsAre(1));
}

PROCESS_TEST(Events, DoNotCarryALaterFault) {
  Program &P = increment();
  stream First, Second;
  auto Data = buffer<int>::zeroed(First, 1);
  P.launch(First, {}, None, Data);
  const event Clean = First.record();
  P.launch(First);
  Second.wait(Clean);
  P.launch(Second, {}, None, Data);
  fake::runEverything();
  Clean.sync();
  EXPECT_THAT(Data.to_vector(Second), ElementsAre(2));
  EXPECT_ERROR(fault, "a.cpp:12", First.sync());
}

PROCESS_TEST(Events, CarryAFaultFromTheCpuDevice) {
  stream Cpu(device::cpu()), First, Second;
  Program::make(0, [](const abi::CpuBlock *Block, void *const *, unsigned, unsigned, unsigned) {
    Block->Calls->Fault(Block, Program::BoundsSite, 9, 8, 0, 0, 0);
  }).launch(Cpu);
  auto Data = buffer<int>::zeroed(Second, 1);
  Program &P = increment();
  First.wait(Cpu.record());
  Second.wait(First.record());
  P.launch(Second, {}, None, Data);
  EXPECT_ERROR(fault, "index 9", Second.sync());
  P.launch(Second, {}, None, Data);
  EXPECT_THAT(Data.to_vector(Second), ElementsAre(1));
}

PROCESS_TEST_PRINTING(Events, AFaultThatNobodyAwaitsIsPrintedOnce,
                      "cxo: error: kernel 'k' faulted at a.cpp:12[^\n]*\nnote[^\n]*\n") {
  stream First, Second;
  Program &P = increment();
  P.launch(First);
  Second.wait(First.record());
  P.launch(Second);
}

PROCESS_TEST(Events, SayWhenAKernelNeedNotLookForAFault) {
  std::vector<bool> Told;
  Program &Risky = gpuProgram(
      0, [&](void *const *Arguments) { Told.push_back(tagOf(Arguments) & abi::NoFaultBefore); });
  Program &Safe = Program::make();
  Safe.Kernel.Faultless = 1;
  stream First, Second;
  const auto Outcome = [&] {
    First.sync();
    Second.sync();
    return std::exchange(Told, {});
  };

  for (Program *Each : {&Safe, &Safe, &Risky, &Safe, &Risky})
    Each->launch(First);
  EXPECT_THAT(Outcome(), ElementsAre(true, true, true, false, false));

  Safe.launch(First);
  Second.wait(First.record());
  Safe.launch(Second);
  EXPECT_THAT(Outcome(), ElementsAre(true, true));
  EXPECT_EQ(state().BuiltinLaunches, 0U);

  Risky.launch(First);
  Second.wait(First.record());
  Safe.launch(Second);
  EXPECT_THAT(Outcome(), ElementsAre(true, false));

  // An event that is done vouches for the work before it, and for no other.
  Risky.launch(First);
  First.record().sync();
  Risky.launch(First);
  const event Early = First.record();
  Risky.launch(First);
  Early.sync();
  Safe.launch(First);
  EXPECT_THAT(Outcome(), ElementsAre(true, true, false, false));

  // A graph may be replayed behind anything.
  const auto Lent = reinterpret_cast<rt::cuda::StreamHandle>(First.native_handle());
  const rt::cuda::Driver &Api = gpu().Api;
  rt::cuda::GraphHandle Graph = nullptr;
  rt::cuda::GraphExecHandle Exec = nullptr;
  Api.cuStreamBeginCapture(Lent, rt::cuda::CaptureMode::Global);
  Safe.launch(First);
  Api.cuStreamEndCapture(Lent, &Graph);
  Api.cuGraphInstantiateWithFlags(&Exec, Graph, 0);
  Api.cuGraphLaunch(Exec, Lent);
  EXPECT_THAT(Outcome(), ElementsAre(false));
  Api.cuGraphExecDestroy(Exec);
  Api.cuGraphDestroy(Graph);
}

/// Random work on several streams, beside a model that knows only who comes after a fault.
PROCESS_TEST(Events, AgreeWithAModel) {
  constexpr int Count = 20;
  Program &P = increment(), &Faultless = faultlessIncrement();
  std::mt19937 Random(1);
  std::vector<stream> Streams(Count);
  std::vector<buffer<int>> Ran;
  for (stream &Each : Streams)
    Ran.push_back(buffer<int>::zeroed(Each, 1));
  std::array<bool, Count> Faulted = {};
  std::array<int, Count> Expected = {};
  std::vector<std::pair<event, bool>> Events(Count);

  auto Check = [&](int Index) {
    if (std::exchange(Faulted[Index], false))
      EXPECT_ERROR(fault, "a.cpp:12", Streams[Index].sync());
    EXPECT_THAT(Ran[Index].to_vector(Streams[Index]), ElementsAre(Expected[Index]));
  };
  for (int Step = 1; Step <= 60'000; ++Step) {
    // The first stream uses up its epochs, and the last runs nothing and gathers sources.
    const int Index = Random() % 2 ? 0 : Random() % Count;
    auto &[Event, After] = Events[Random() % Count];
    if (const unsigned Choice = Random() % 3000; Choice == 0) {
      P.launch(Streams[Index]);
      Faulted[Index] = true;
    } else if (Choice < 4) {
      Check(Index);
    } else if (Choice < 1300 && Index != Count - 1) {
      (Choice % 2 || Step / 3000 % 2 ? Faultless : P).launch(Streams[Index], {}, None, Ran[Index]);
      Expected[Index] += !Faulted[Index];
    } else if (Choice < 2400) {
      Event = Streams[Index].record();
      After = Faulted[Index];
    } else if (Choice < 2990) {
      Streams[Index].wait(Event);
      Faulted[Index] |= After;
    } else if (After) {
      EXPECT_ERROR(fault, "a.cpp:12", Event.sync());
    } else {
      Event.sync();
    }
    if (Step % 3000 == 0) {
      for (int Each = 0; Each < Count; ++Each)
        Check(Each);
      Events.assign(Count, {});
    }
  }
}

PROCESS_TEST(Events, AndSlotsAreReused) {
  Program &P = increment();
  stream First, Second;
  auto Data = buffer<int>::zeroed(First, 1);
  for (int Round = 0; Round < 2000; ++Round) {
    P.launch(First);
    Second.wait(First.record());
    P.launch(Second, {}, None, Data);
    EXPECT_ERROR(fault, "a.cpp:12", First.sync());
    EXPECT_ERROR(fault, "a.cpp:12", Second.sync());
  }
  EXPECT_EQ(state().HostAllocations, 1U);
  EXPECT_LT(state().EventsAlive, 10U);
}

PROCESS_TEST(HostCalls, RunInOrderAndNotBehindAFault) {
  for (const device On : {device::cuda(), device::cpu()}) {
    stream S(On), Faulting;
    std::vector<int> Seen;
    S.call([&] { Seen.push_back(1); });
    increment().launch(Faulting);
    S.wait(Faulting.record());
    S.call([&] { Seen.push_back(2); });
    EXPECT_ERROR(fault, "a.cpp:12", S.sync());
    S.call([&] { Seen.push_back(3); });
    S.sync();
    EXPECT_THAT(Seen, ElementsAre(1, 3));
  }
}

PROCESS_TEST(HostCalls, KeepAwayFromTheDriver) {
  stream S;
  auto Data = buffer<int>::zeroed(S, 1);
  const int *Memory = Data.data();
  const detail::kernel_descriptor *Kernel = &increment().Descriptor;
  bool Ran = false;
  S.call([&, Data = std::move(Data), Other = stream(), Old = stream().record()]() mutable {
    EXPECT_ERROR(invalid_argument, "hand that work to another thread", S.sync());
    EXPECT_ERROR(invalid_argument, "hand that work to another thread", Old.ready());
    EXPECT_ERROR(invalid_argument, "another thread", device::cuda(1));
    EXPECT_ERROR(invalid_argument, "another thread", specialization_pending(device()));
    launch_config Config;
    EXPECT_ERROR(invalid_argument, "another thread", detail::prepare_launch({}, Kernel, Config));
    EXPECT_ERROR(invalid_argument, "another thread", detail::best_block_size({}, Kernel, 0));
    Data = {};
    Old = {};
    const stream Closed = std::move(Other);
    Ran = true;
  });
  S.sync();
  EXPECT_TRUE(Ran);
  EXPECT_TRUE(fake::eventually([&] { return fake::runEverything(), !fake::isAllocated(Memory); }));
}

PROCESS_TEST(HostCalls, AndWaitersOutliveALostGpu) {
  stream S;
  state().Stalled = true;
  gpuProgram(0, [](void *const *) { state().Sticky = Result::IllegalAddress; }).launch(S);
  const auto Token = std::make_shared<int>();
  S.call([Token] { ADD_FAILURE(); });
  const event Never = S.record();
  state().Stalled = false;
  const auto Outcome = outcomeOf(Never);
  ASSERT_TRUE(Outcome);
  EXPECT_EQ(Outcome->Kind, error_kind::device_lost);
  EXPECT_TRUE(fake::eventually([&] { return Token.use_count() == 1; }));
  EXPECT_ERROR(device_lost, "stopped the GPU", Never.ready());
  EXPECT_ERROR(device_lost, "stopped the GPU", Never.sync());
}

PROCESS_TEST_PRINTING(HostCalls, ALossThatOnlyTheRuntimeSawIsPrinted,
                      "cxo: error: a kernel stopped the GPU[^\n]*\nnote[^\n]*\n") {
  stream S;
  gpuProgram(0, [](void *const *) { state().Sticky = Result::IllegalAddress; }).launch(S);
  EXPECT_TRUE(outcomeOf(S.record()));
}

PROCESS_TEST_PRINTING(HostCalls, RunBeforeExit, "called\n") {
  static stream *Leaked = new stream;
  state().Stalled = true;
  Leaked->call([] { std::fputs("called\n", stderr); });
}

void exitInACall(device On) {
  stream S(On);
  S.call([] { std::exit(0); });
  S.sync();
  ADD_FAILURE();
}
PROCESS_TEST(HostCalls, MayExitOnAGpu) { exitInACall(device::cuda()); }
PROCESS_TEST(HostCalls, MayExitOnTheCpu) { exitInACall(device::cpu()); }

PROCESS_TEST(HostCalls, DoNotHangAForkedChild) {
  stream S;
  S.call([] {});
  const event Before = S.record();
  Before.sync();
  // Waits for the runtime's own thread to leave the fake, whose lock the child would inherit.
  fake::eventually([] { return true; });
  if (::fork() == 0) {
    EXPECT_ERROR(unsupported, "a forked process", S.call([] {}));
    EXPECT_FALSE(outcomeOf(Before));
    gpu().finish();
    ::_exit(testing::Test::HasFailure());
  }
  int Status = -1;
  ::wait(&Status);
  EXPECT_EQ(Status, 0);
}

PROCESS_TEST(Lanes, KeepTheirFaultsApartOnManyThreads) {
  Program &P = increment();
  std::array<stream, 2> Pool;
  P.launch(Pool[0], {}, None, buffer<int>::zeroed(Pool[0], 1));
  std::vector<std::jthread> Threads;
  for (int Count = 0; Count < 4; ++Count)
    Threads.emplace_back([&] {
      for (int Round = 0; Round < 300; ++Round) {
        stream First = access::adopt(access::get(Pool[0]).lane());
        stream Second = access::adopt(access::get(Pool[1]).lane());
        auto Data = buffer<int>::zeroed(First, 1);
        const bool Faults = Round % 3 == 0;
        P.launch(First, {}, None, Data.subslice(0, Faults ? 0 : 1));
        Second.wait(First.record());
        P.launch(Second, {}, None, Data);
        if (Round % 5 == 0)
          continue;
        EXPECT_EQ(outcomeOf(Second.record()).has_value(), Faults);
        EXPECT_THAT(Data.to_vector(Pool[1]), ElementsAre(Faults ? 0 : 2));
      }
    });
}

PROCESS_TEST(Graphs, AreSkippedAndPassOnTheirFaults) {
  Program &P = increment();
  stream S;
  auto Data = buffer<int>::from_host(S, {0});
  const rt::cuda::Driver &Api = gpu().Api;
  const auto Shared = std::make_shared<rt::cuda::Capture>(gpu());
  int Calls = 0;
  auto Capture = [&](std::size_t Size) {
    stream Inner = access::adopt(std::make_unique<rt::cuda::CudaStream>(gpu(), Shared));
    Api.cuStreamBeginCapture(backEnd(Inner).handle(), rt::cuda::CaptureMode::Relaxed);
    P.launch(Inner, {}, None, Data.subslice(0, Size));
    Inner.call([&] { ++Calls; });
    rt::cuda::GraphHandle Graph = nullptr;
    EXPECT_EQ(Api.cuStreamEndCapture(backEnd(Inner).handle(), &Graph), Result::Success);
    rt::cuda::GraphExecHandle Exec = nullptr;
    Api.cuGraphInstantiateWithFlags(&Exec, Graph, 0);
    Api.cuGraphDestroy(Graph);
    return std::shared_ptr<rt::cuda::OpaqueGraphExec>(Exec, Api.cuGraphExecDestroy);
  };
  const auto Good = Capture(1), Bad = Capture(0);
  for (const auto &Exec : {Good, Bad, Good})
    backEnd(S).launchGraph(Exec.get(), *Shared);
  EXPECT_ERROR(fault, "a.cpp:12", S.sync());
  backEnd(S).launchGraph(Good.get(), *Shared);
  EXPECT_THAT(Data.to_vector(S), ElementsAre(2));
  EXPECT_EQ(Calls, 2);

  // A graph that cannot fault is launched alone, unless it may come after a fault.
  Shared->CanFault = false;
  const unsigned Builtins = state().BuiltinLaunches;
  backEnd(S).launchGraph(Good.get(), *Shared);
  EXPECT_EQ(state().BuiltinLaunches, Builtins);
  P.launch(S);
  backEnd(S).launchGraph(Good.get(), *Shared);
  EXPECT_ERROR(fault, "a.cpp:12", S.sync());
  EXPECT_THAT(Data.to_vector(S), ElementsAre(3));
}

//===--- Other libraries' streams ---===//

PROCESS_TEST(Lending, TheirWorkKeepsBuffers) {
  stream S, Idle;
  auto Data = buffer<int>::zeroed(S, 1);
  const auto Lent = reinterpret_cast<rt::cuda::StreamHandle>(S.native_handle());
  S.sync();
  gpu().Api.cuMemsetD32Async(rt::cuda::toAddress(Data.data()), 1, 1, Lent);
  const int *Memory = Data.data();
  Data = {};
  // The fake aborts if the fill finds its memory released.
  fake::runEverything();
  EXPECT_FALSE(fake::isAllocated(Memory));
  EXPECT_ERROR(unsupported, "this one is on cpu", stream(device::cpu()).native_handle());
}

PROCESS_TEST_PRINTING(Borrowing, EndsWithoutWaiting,
                      "cxo: error: kernel 'k' faulted at a.cpp:12[^\n]*\nnote[^\n]*\n") {
  Program &P = increment();
  stream Own;
  auto Data = buffer<int>::from_host(Own, {0});
  auto Theirs = gpu().makeQueue(0);
  auto *Handle = reinterpret_cast<CUstream_st *>(Theirs->Handle);
  EXPECT_ERROR(invalid_argument, "primary context of cuda:1",
               stream::borrow(device::cuda(1), Handle));
  EXPECT_ERROR(unsupported, "this one is on cpu", stream::borrow(device::cpu(), Handle));
  state().Stalled = true;
  {
    stream Borrowed = stream::borrow(device(), Handle);
    P.launch(Borrowed, {}, None, Data);
    P.launch(Borrowed);
  }
  Theirs.reset();
  EXPECT_EQ(*Data.data(), 0);
  Data = {};
  fake::runEverything();
}

PROCESS_TEST(Lending, SurvivesTheirCapture) {
  Program &P = increment();
  stream S;
  auto Data = buffer<int>::from_host(S, {0}), Dropped = buffer<int>::zeroed(S, 1);
  const int *Memory = Dropped.data();
  const rt::cuda::Driver &Api = gpu().Api;
  const auto Lent = reinterpret_cast<rt::cuda::StreamHandle>(S.native_handle());
  Api.cuStreamBeginCapture(Lent, rt::cuda::CaptureMode::Global);
  P.launch(S, {}, None, Data);
  Dropped = {};
  EXPECT_ERROR(invalid_argument, "capturing a graph", S.sync());
  EXPECT_ERROR(invalid_argument, "capturing a graph", buffer<int>::zeroed(S, 1));
  EXPECT_ERROR(invalid_argument, "graph was captured", S.record().sync());
  stream Other;
  EXPECT_ERROR(out_of_memory, "no room", buffer<char>::uninitialized(Other, state().MemoryBytes));
  rt::cuda::GraphHandle Graph = nullptr;
  ASSERT_EQ(Api.cuStreamEndCapture(Lent, &Graph), Result::Success);
  rt::cuda::GraphExecHandle Exec = nullptr;
  Api.cuGraphInstantiateWithFlags(&Exec, Graph, 0);
  Api.cuGraphLaunch(Exec, Lent);
  Api.cuGraphLaunch(Exec, Lent);
  EXPECT_THAT(Data.to_vector(S), ElementsAre(2));
  Data = {};
  EXPECT_TRUE(fake::eventually([&] { return fake::runEverything(), !fake::isAllocated(Memory); }));
  Api.cuGraphExecDestroy(Exec);
  Api.cuGraphDestroy(Graph);
}

PROCESS_TEST(Lending, SparesACaptureThatBeginsDuringARelease) {
  stream S;
  auto Dropped = buffer<int>::zeroed(S, 1), Later = buffer<int>::zeroed(S, 1);
  const int *Memory = Dropped.data();
  const rt::cuda::Driver &Api = gpu().Api;
  const auto Lent = reinterpret_cast<rt::cuda::StreamHandle>(S.native_handle());
  state().AfterCaptureQuery = [&] {
    Api.cuStreamBeginCapture(Lent, rt::cuda::CaptureMode::Relaxed);
  };
  Dropped = {};
  rt::cuda::GraphHandle Graph = nullptr;
  ASSERT_EQ(Api.cuStreamEndCapture(Lent, &Graph), Result::Success);
  Api.cuGraphDestroy(Graph);
  Later = {};
  EXPECT_TRUE(fake::eventually([&] { return fake::runEverything(), !fake::isAllocated(Memory); }));
}

// After a fault the runtime waits for all streams, to reopen the guards of static variables.
PROCESS_TEST(Lending, HidesNoFaultBehindTheirCapture) {
  static std::uint64_t Guard = 0;
  static device_constant<int> Setting;
  Program &P = increment();
  P.Variables = {{"v", "_ZGV1v", nullptr, &Guard, nullptr, {}, 8, 8, abi::VariableKind::Static}};
  state().Globals["_ZGV1v"] = 8;
  stream S, Theirs;
  P.launch(S);
  const auto Lent = reinterpret_cast<rt::cuda::StreamHandle>(Theirs.native_handle());
  gpu().Api.cuStreamBeginCapture(Lent, rt::cuda::CaptureMode::Relaxed);
  EXPECT_ERROR(fault, "a.cpp:12", S.sync());
  EXPECT_ERROR(invalid_argument, "a graph cannot write", Setting.write(Theirs, 1));
  rt::cuda::GraphHandle Graph = nullptr;
  ASSERT_EQ(gpu().Api.cuStreamEndCapture(Lent, &Graph), Result::Success);
  gpu().Api.cuGraphDestroy(Graph);
}

} // namespace
} // namespace cxo::test
