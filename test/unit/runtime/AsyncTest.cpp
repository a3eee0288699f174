// Lazy operations and graphs against the fake driver, whose streams do nothing until they are waited
// for. test/async has what the CPU device can show.
#include "GpuPrograms.h"

#include <cxo/async.hpp>

#include <future>
#include <random>
#include <thread>
#include <variant>

namespace cxo::test {
namespace {

using testing::ElementsAre;
using Ints = buffer<int>;
using Values = std::vector<int>;

/// A program whose tables a first launch has filled in.
Program &incrementer(std::uint32_t Flags = 0) {
  Program &P = increment(Flags);
  stream S;
  P.launch(S, {}, None, Ints::zeroed(S, 1));
  return P;
}

/// Faults if it is given no elements.
operation<> bump(Program &P, auto &&Out) {
  const launch_config Config;
  return detail::lazy_launch(detail::parameters<slice<const int>, slice<int>>(),
                             {&P.Descriptor, Config}, None, Out);
}
operation<> fault(Program &P) { return bump(P, slice<int>()); }

operation<Values> successor(Program &P, int Start) {
  return Ints::from_host({Start}).let_value(
      [&P](Ints &Data) { return bump(P, Data) >> Data.to_vector(); });
}

/// Another library's coroutine, which its owner destroys.
struct Foreign {
  struct promise_type {
    Foreign get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() { std::terminate(); }
  };
  std::coroutine_handle<> Handle;
};

/// ThreadSanitizer cannot see who owns a `std::exception_ptr`, so an error travels as a copy.
using Outcome = std::variant<Values, error>;

Foreign deliver(operation<Values> Awaited, std::promise<Outcome> Result) {
  try {
    Values Got = co_await Awaited;
    // The fake driver aborts if its own thread calls it.
    Ints::zeroed(1).sync();
    Result.set_value(std::move(Got));
  } catch (const error &Thrown) {
    Result.set_value(Thrown);
  }
}

Values awaitElsewhere(operation<Values> Awaited) {
  std::promise<Outcome> Result;
  std::future<Outcome> Coming = Result.get_future();
  state().Stalled = true;
  deliver(std::move(Awaited), std::move(Result));
  state().Stalled = false;
  const Outcome Got = Coming.get();
  if (const error *Thrown = std::get_if<error>(&Got))
    throw error(*Thrown);
  return std::get<Values>(Got);
}

PROCESS_TEST(Async, WaitsOnTheHostOnlyAtTheEnd) {
  Program &P = incrementer();
  const scheduler Started;
  state().Stalled = true;
  const unsigned Launches = state().Launches, Waits = state().HostWaits;
  const auto Shared = Ints::from_host({1}).split();
  auto Branch = [&] {
    return when_all(Shared.use(), Ints::zeroed(1)).let_value([&](const Ints &From, Ints &To) {
      return cxo::copy(From, To) >> bump(P, To) >> just(std::move(To));
    });
  };
  auto Whole = when_all(Branch(), Branch()).let_value([&](Ints &A, Ints &B) {
    return bump(P, B) >> when_all(A.to_vector(), B.to_vector());
  });
  EXPECT_EQ(state().Launches, Launches);

  auto Queued = Whole.start();
  EXPECT_EQ(state().Launches, Launches + 3);
  EXPECT_EQ(state().HostWaits, Waits);
  EXPECT_EQ(Queued.sync(), std::tuple(Values{2}, Values{3}));
}

PROCESS_TEST(Async, SpreadsBranchesOverStreams) {
  auto Where = [] { return on_stream([](stream &S) { return S.native_handle(); }); };
  const auto [First, Second] = when_all(Where(), Where()).sync();
  EXPECT_NE(First, Second);
  Where()
      .let_value(
          [&](auto Before) { return Where().then([=](auto Now) { EXPECT_EQ(Now, Before); }); })
      .sync();
}

PROCESS_TEST(Async, CrossesDevices) {
  Program &P = incrementer();
  const scheduler Second(device::cuda(1));
  Ints There = Ints::zeroed(1).starts_on(Second).sync(), Here = Ints::zeroed(1).sync();
  const graph Remote(bump(P, There).starts_on(Second));
  EXPECT_THAT(
      (bump(P, Here) >> cxo::copy(Here, There) >> Remote.replay() >> There.to_vector()).sync(),
      ElementsAre(2));
  EXPECT_ERROR(invalid_launch, "is on cuda:1", bump(P, There).sync());
  EXPECT_ERROR(invalid_argument, "both cuda:0 and cuda:1",
               graph(bump(P, Here) >> bump(P, There).starts_on(Second)));
}

PROCESS_TEST(Async, DroppingKeepsMemoryUntilTheWorkIsDone) {
  Program &P = incrementer();
  state().Stalled = true;
  const int *Data = nullptr;
  auto Host = std::make_unique<Values>(1);
  const auto Captured = std::make_shared<int>();
  (void)Ints::from_host(std::span(*Host))
      .let_value([&](Ints &Made) {
        Data = Made.data();
        return bump(P, Made) >> Made.copy_to(*Host);
      })
      .then([Captured] { ADD_FAILURE(); })
      .start();
  EXPECT_EQ(Captured.use_count(), 1);
  Host.reset();
  EXPECT_TRUE(fake::isAllocated(Data));
  state().Stalled = false;
  fake::runEverything();
  EXPECT_TRUE(fake::eventually([&] { return !fake::isAllocated(Data); }));
}

PROCESS_TEST_PRINTING(Async, DroppingACoroutinePrintsItsFault,
                      "cxo: error: kernel 'k' faulted[^\n]*\nnote:[^\n]*\n") {
  Program &P = incrementer();
  state().Stalled = true;
  auto Inner = [&]() -> task<Values> {
    co_await fault(P);
    ADD_FAILURE();
    co_return Values();
  };
  std::promise<Outcome> Result;
  std::future<Outcome> Got = Result.get_future();
  deliver(Inner(), std::move(Result)).Handle.destroy();
  state().Stalled = false;
  EXPECT_THROW(Got.get(), std::future_error);
}

PROCESS_TEST(Async, DroppingWaitsForAFunctionThatIsRunning) {
  Program &P = incrementer();
  std::promise<void> Entered;
  bool Left = false;
  state().Stalled = true;
  auto Running = successor(P, 1)
                     .then([&](const Values &) {
                       Entered.set_value();
                       std::this_thread::sleep_for(std::chrono::milliseconds(20));
                       Left = true;
                     })
                     .start();
  state().Stalled = false;
  Entered.get_future().wait();
  Running = {};
  EXPECT_TRUE(Left);
}

PROCESS_TEST(Async, ErrorsReachCoroutinesAndGraphs) {
  Program &P = incrementer();
  EXPECT_THAT(awaitElsewhere(successor(P, 1)), ElementsAre(2));
  EXPECT_ERROR(fault, "index 7", awaitElsewhere(fault(P) >> successor(P, 1)));

  Ints Count = Ints::zeroed(1).sync();
  const graph Good(bump(P, Count)), Bad(when_all(just(), fault(P)) >> bump(P, Count));
  EXPECT_ERROR(fault, "index 7",
               awaitElsewhere(Bad.replay() >> Good.replay() >> Count.to_vector()));
  EXPECT_THAT(awaitElsewhere(Good.replay() >> Count.to_vector()), ElementsAre(1));
}

PROCESS_TEST(Async, ALostGpuEndsEveryWait) {
  Program &P = incrementer(detail::traps_on_fault);
  const graph Recorded(successor(P, 1));
  EXPECT_ERROR(device_lost, "index 7", awaitElsewhere(when_all(fault(P), successor(P, 1))));
  EXPECT_ERROR(device_lost, "index 7", successor(P, 1).sync());
  EXPECT_ERROR(device_lost, "index 7", Recorded.replay().sync());
}

PROCESS_TEST(Async, GoesOnAfterAnyDriverCallFails) {
  Program &P = incrementer();
  auto Pipeline = [&] { return when_all(successor(P, 1), successor(P, 2)) >> successor(P, 3); };
  auto FailOnce = [](const char *Call) { fake::failNext(Call, Result{999}); };
  // No stream waits for an event that the runtime's own threads have seen to be ready.
  state().Stalled = true;
  for (const char *Call : {"cuMemHostAlloc", "cuMemAllocFromPoolAsync", "cuMemcpyAsync",
                           "cuLaunchKernel", "cuEventRecord", "cuStreamWaitEvent"}) {
    FailOnce(Call);
    EXPECT_ERROR(driver, "FAKE_ERROR_999", Pipeline().sync()) << Call;
    EXPECT_THAT(Pipeline().sync(), ElementsAre(4)) << Call;
  }
  state().Stalled = false;
  for (const char *Call : {"cuStreamCreateWithPriority", "cuStreamBeginCapture_v2",
                           "cuLaunchKernel", "cuGraphInstantiateWithFlags", "cuGraphLaunch"}) {
    FailOnce(Call);
    EXPECT_ERROR(driver, "FAKE_ERROR_999", graph(Pipeline()).replay().sync()) << Call;
    EXPECT_THAT(*graph(Pipeline()).replay().sync(), ElementsAre(4)) << Call;
  }
  EXPECT_EQ(state().GraphsAlive, 0U);
}

PROCESS_TEST(Async, AGraphIsOneLaunchAndKeepsItsMemory) {
  Program &P = incrementer();
  const int *Data = nullptr;
  Values Input = {1};
  auto Pipeline = [&] {
    return Ints::from_host(std::span(Input)).let_value([&](Ints &Made) {
      Data = Made.data();
      return bump(P, Made) >> bump(P, Made) >> Made.to_vector();
    });
  };
  std::optional<graph<Values>> Recorded(Pipeline());
  fake::failNext("cuGraphInstantiateWithFlags", Result{999});
  EXPECT_ERROR(driver, "cuGraphInstantiateWithFlags", Recorded->update(Pipeline()));
  EXPECT_EQ(state().GraphsAlive, 1U);
  Recorded->update(Pipeline());

  const unsigned Launches = state().Launches, Waits = state().HostWaits;
  auto First = Recorded->replay().start();
  Input[0] = 5;
  auto Second = Recorded->replay().start();
  Recorded.reset();
  EXPECT_EQ(state().HostWaits, Waits);
  EXPECT_THAT(*First.sync(), ElementsAre(3));
  EXPECT_THAT(*Second.sync(), ElementsAre(7));
  EXPECT_EQ(state().Launches, Launches);
  EXPECT_EQ(state().GraphLaunches, 2U);
  EXPECT_EQ(state().GraphsAlive, 0U);
  fake::runEverything();
  EXPECT_FALSE(fake::isAllocated(Data));
}

PROCESS_TEST(Async, ThreadsKeepTheirResultsAndFaultsApart) {
  Program &P = incrementer();
  const auto Shared = successor(P, 99).split();
  auto Work = [&](unsigned Seed) {
    std::minstd_rand Random(Seed);
    Values Input = {0};
    const graph Own(Ints::from_host(std::span(Input)).let_value([&](Ints &Data) {
      return bump(P, Data) >> Data.to_vector();
    }));
    auto Steps = [&](int Start) -> task<Values> {
      co_return co_await successor(P, (co_await successor(P, Start))[0]);
    };
    for (int Round = 0; Round < 150; ++Round) {
      switch (Random() % 6) {
      case 0:
        EXPECT_ERROR(fault, "index 7", when_all(successor(P, Round), fault(P)).sync());
        break;
      case 1:
        (void)Steps(Round).start();
        break;
      case 2:
        EXPECT_EQ(when_all(Steps(Round).start(), Steps(0)).sync(),
                  std::tuple(Values{Round + 2}, Values{2}));
        break;
      case 3:
        EXPECT_THAT(*Shared.use().sync(), ElementsAre(100));
        break;
      case 4:
        Input[0] = Round;
        EXPECT_THAT(*Own.replay().sync(), ElementsAre(Round + 1));
        break;
      default:
        (void)Own.replay().start();
      }
    }
  };
  // Asking an event does its work, but not always.
  const std::jthread Staller([](const std::stop_token &Stop) {
    for (; !Stop.stop_requested(); state().Stalled = !state().Stalled)
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    state().Stalled = false;
  });
  std::vector<std::jthread> Threads;
  for (unsigned Seed = 1; Seed <= 8; ++Seed)
    Threads.emplace_back(Work, Seed);
}

PROCESS_TEST(Async, ExitResumesNoCoroutine) {
  Program &P = incrementer();
  // Handlers run in reverse, so this one comes after the runtime has seen the exit.
  std::atexit([] {
    state().Stalled = false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  });
  state().Stalled = true;
  [[maybe_unused]] static const Foreign Left = [](operation<Values> Awaited) -> Foreign {
    co_await Awaited;
    std::fputs("resumed", stderr);
  }(successor(P, 1));
}

} // namespace
} // namespace cxo::test
