// The CPU device, running entry points written as the compiler makes them.
#include "Support.h"

#include "runtime/Access.h"
#include "runtime/cpu/Printf.h"
#include "runtime/cpu/Scheduler.h"

#include <atomic>
#include <cfenv>
#include <cstring>
#include <future>
#include <latch>
#include <set>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

namespace cxo::test {
namespace {

using abi::CpuBlock;
using rt::cpu::Scheduler;
using testing::Each;
using testing::ElementsAre;
using Args = void *const *;

constexpr slice<const int> None;

unsigned rankOf(abi::Dim3 Id, abi::Dim3 Dim) { return (Id.Z * Dim.Y + Id.Y) * Dim.X + Id.X; }
unsigned blockRank(const CpuBlock *Block) { return rankOf(Block->BlockId, Block->GridDim); }
int &element(Args Arguments, std::size_t Index) { return Program::out(Arguments).data()[Index]; }

/// A barrier for a whole group, which threads that have ended need not reach.
class Barrier final : public rt::cpu::WaitState {
public:
  static void wait(const CpuBlock *Block) {
    Scheduler &Runs = Scheduler::of(Block);
    rt::cpu::Thread &Self = Runs.current();
    auto &Waits = Self.Owner->Owner->Waits;
    if (!Waits)
      Waits = std::make_unique<Barrier>();
    auto &State = static_cast<Barrier &>(*Waits);
    if (State.Waiting.size() + 1 == Self.Owner->Owner->Live)
      return State.open(Runs);
    State.Waiting.push_back(&Self);
    Runs.block(Program::BarrierSite);
  }

  void reset(rt::cpu::Group &) override { Waiting.clear(); }
  void threadEnded(rt::cpu::Thread &Ended) override {
    if (Waiting.size() == Ended.Owner->Owner->Live)
      open(Scheduler::of(&Ended.Owner->Abi));
  }

private:
  void open(Scheduler &Runs) {
    for (rt::cpu::Thread *Blocked : Waiting)
      Runs.wake(*Blocked);
    Waiting.clear();
  }

  std::vector<rt::cpu::Thread *> Waiting;
};

void spinUntil(const CpuBlock *Block, int &Word, int Value) {
  while (std::atomic_ref(Word).load() != Value)
    Block->Calls->Poll(Block);
}

void countBlock(const CpuBlock *Block, Args Arguments, unsigned, unsigned, unsigned) {
  ++element(Arguments, blockRank(Block));
}

void countThread(const CpuBlock *Block, Args Arguments, unsigned X, unsigned Y, unsigned Z) {
  Barrier::wait(Block);
  const auto [Width, Height, Depth] = Block->BlockDim;
  ++element(Arguments,
            blockRank(Block) * Width * Height * Depth + rankOf({X, Y, Z}, Block->BlockDim));
}

std::vector<int> run(Program &P, const launch_config &Config, std::size_t Count) {
  stream S(device::cpu());
  auto Out = buffer<int>::zeroed(S, Count);
  P.launch(S, Config, None, Out);
  return Out.to_vector(S);
}

TEST(Cpu, RunsEachBlockOnce) {
  Program &P = Program::make(0, countBlock);
  for (const dim3 Grid : {dim3{1}, dim3{3}, dim3{100'003}, dim3{7, 11, 13}})
    EXPECT_THAT(run(P, {.grid = Grid}, rt::volume(Grid)), Each(1));
}

TEST(Cpu, RunsEachThreadOnce) {
  Program &P = Program::make(detail::waits, countThread);
  for (const launch_config &Config : {
           launch_config{},
           launch_config{.grid = {3}, .block = {1024}},
           launch_config{.grid = {2, 3, 2}, .block = {5, 3, 2}},
           launch_config{.grid = {4, 6, 2}, .block = {3}, .cluster = {2, 3, 2}},
           launch_config{.grid = {5, 4}, .block = {64}, .cooperative = true},
       })
    EXPECT_THAT(run(P, Config, rt::volume(Config.grid) * rt::volume(Config.block)), Each(1));
}

TEST(Cpu, ABarrierOrdersSharedMemory) {
  auto Reverse = [](const CpuBlock *Block, Args Arguments, unsigned X, unsigned, unsigned) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(Block->Shared) % 1024, 0U);
    EXPECT_EQ(Block->DynamicShared, Block->Shared + 1024);
    if (X >= 4)
      return;
    auto *Shared = reinterpret_cast<unsigned *>(Block->DynamicShared);
    Shared[X] = blockRank(Block) * 10 + X;
    Barrier::wait(Block);
    element(Arguments, blockRank(Block) * 4 + X) = Shared[3 - X];
  };
  EXPECT_THAT(run(Program::make(detail::waits, Reverse),
                  {.grid = {2}, .block = {6}, .shared_bytes = 16}, 8),
              ElementsAre(3, 2, 1, 0, 13, 12, 11, 10));
}

TEST(Cpu, AClusterReachesItsBlocks) {
  auto Swap = [](const CpuBlock *Block, Args Arguments, unsigned, unsigned, unsigned) {
    *Block->Shared = blockRank(Block);
    Barrier::wait(Block);
    rt::cpu::Group &Cluster = *Scheduler::of(Block).current().Owner->Owner;
    element(Arguments, blockRank(Block)) =
        static_cast<unsigned char>(*Cluster.at({Block->BlockId.X ^ 1, 0, 0}).Abi.Shared);
  };
  EXPECT_THAT(run(Program::make(detail::waits, Swap), {.grid = {4}, .cluster = {2}}, 4),
              ElementsAre(1, 0, 3, 2));
}

TEST(Cpu, ThreadsThatDoNotWaitShareAStack) {
  static std::set<const void *> Frames;
  auto Note = [](const CpuBlock *, Args, unsigned, unsigned, unsigned) {
    Frames.insert(__builtin_frame_address(0));
  };
  Frames.clear();
  run(Program::make(detail::waits, Note), {.block = {1024}}, 0);
  EXPECT_EQ(Frames.size(), 1U);
}

TEST(Cpu, AThreadMaySpinOnALaterOne) {
  auto CountDown = [](const CpuBlock *Block, Args Arguments, unsigned X, unsigned, unsigned) {
    spinUntil(Block, element(Arguments, 0), Block->BlockDim.X - 1 - X);
    ++std::atomic_ref(element(Arguments, 0));
  };
  EXPECT_THAT(run(Program::make(detail::waits, CountDown), {.block = {100}}, 1), ElementsAre(100));
}

TEST(Cpu, ABlockMaySpinOnALaterOne) {
  auto MeetAll = [](const CpuBlock *Block, Args Arguments, unsigned X, unsigned, unsigned) {
    if (X == 0) {
      ++std::atomic_ref(element(Arguments, 0));
      spinUntil(Block, element(Arguments, 0), Block->GridDim.X);
    }
    Barrier::wait(Block);
  };
  EXPECT_THAT(run(Program::make(detail::waits, MeetAll), {.grid = {40}, .block = {8}}, 1),
              ElementsAre(40));
}

TEST(Cpu, ADeadlockIsAFault) {
  auto Stuck = [](const CpuBlock *Block, Args, unsigned X, unsigned, unsigned) {
    if (X == 3 && Block->BlockId.X == 2)
      Scheduler::of(Block).block(Program::BarrierSite);
  };
  EXPECT_ERROR(fault, "a.cpp:34 in block (2, 0, 0), thread (3, 0, 0): this thread waits for others",
               run(Program::make(detail::waits, Stuck), {.grid = {4}, .block = {8}}, 0));
}

TEST(Cpu, AFaultFreesThreadsThatWaitOrSpin) {
  auto Abandon = [](const CpuBlock *Block, Args Arguments, unsigned X, unsigned, unsigned) {
    if (X == 7 && Block->BlockId.X == 1)
      Block->Calls->Fault(Block, Program::BoundsSite, 9, 8, X, 0, 0);
    if (X == 0)
      spinUntil(Block, element(Arguments, 0), 1);
    Barrier::wait(Block);
  };
  EXPECT_ERROR(fault, "index 9 is out of bounds for size 8",
               run(Program::make(detail::waits, Abandon), {.grid = {2}, .block = {8}}, 1));
  EXPECT_THAT(run(Program::make(detail::waits, countThread), {.grid = {4}, .block = {8}}, 32),
              Each(1));
}

TEST(Cpu, AFaultIsThrownOnceAndSkipsLaterKernels) {
  auto Fault = [](const CpuBlock *Block, Args, unsigned, unsigned, unsigned) {
    if (blockRank(Block) == 5)
      Block->Calls->Fault(Block, Program::BoundsSite, 2, 1, 3, 4, 5);
  };
  Program &Count = Program::make(0, countBlock);
  stream S(device::cpu());
  auto Out = buffer<int>::zeroed(S, 1);
  Program::make(0, Fault).launch(S, {.grid = {3, 3}, .block = {4, 5, 6}});
  Count.launch(S, {}, None, Out);
  std::optional<error> Copy;
  try {
    S.sync();
  } catch (const error &Thrown) {
    Copy = Thrown;
  }
  ASSERT_TRUE(Copy);
  EXPECT_STREQ(Copy->kernel(), "k");
  EXPECT_STREQ(Copy->file(), "a.cpp");
  EXPECT_EQ(Copy->line(), 12U);
  EXPECT_EQ(Copy->block(), (dim3{2, 1, 0}));
  EXPECT_EQ(Copy->thread(), (dim3{3, 4, 5}));
  Count.launch(S, {}, None, Out);
  EXPECT_THAT(Out.to_vector(S), ElementsAre(1));
}

TEST(Cpu, GivesAKernelTheStackThatItDeclares) {
  constexpr std::size_t Size = 20 << 20;
  Program &P = Program::make(0, [](const CpuBlock *, Args Arguments, unsigned, unsigned, unsigned) {
    volatile char Large[Size];
    Large[0] = 3;
    Large[Size - 1] = 4;
    element(Arguments, 0) = Large[0] + Large[Size - 1];
  });
  P.Kernel.CpuStackBytes = Size;
  EXPECT_THAT(run(P, {}, 1), ElementsAre(7));
}

TEST(Cpu, IgnoresAndKeepsTheHostsRounding) {
  auto Ask = [](const CpuBlock *, Args Arguments, unsigned, unsigned, unsigned) {
    element(Arguments, 0) = std::fegetround();
  };
  std::fesetround(FE_UPWARD);
  EXPECT_THAT(run(Program::make(0, Ask), {}, 1), ElementsAre(FE_TONEAREST));
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

TEST(Cpu, ALaunchAllocatesNothing) {
  stream S(device::cpu());
  auto Out = buffer<int>::zeroed(S, 64);
  for (Program *P : {&Program::make(0, countBlock), &Program::make(detail::waits, countThread)}) {
    P->launch(S, {.block = {64}}, None, Out);
    const std::size_t Before = allocations();
    P->launch(S, {.block = {64}}, None, Out);
    EXPECT_EQ(allocations(), Before);
  }
}

TEST(Cpu, ServesManyHostThreads) {
  std::vector<std::jthread> Threads;
  for (int Count = 0; Count < 4; ++Count)
    Threads.emplace_back([&P = Program::make(detail::waits, countThread)] {
      for (int Round = 0; Round < 50; ++Round)
        EXPECT_THAT(run(P, {.grid = {9}, .block = {7}}, 63), Each(1));
    });
}

TEST(Cpu, NamesWhatItCannotRun) {
  Program &P = Program::make();
  EXPECT_ERROR(unsupported, "a.cpp was not built for the CPU device", run(P, {}, 0));
  P.Kernel.CpuLacks = "wgmma";
  EXPECT_ERROR(unsupported, "it uses wgmma, which the CPU device lacks", run(P, {}, 0));
  EXPECT_ERROR(invalid_launch, "a cooperative launch on cpu takes up to",
               run(Program::make(detail::uses_grid_sync, countBlock), {.grid = {1U << 30}}, 0));
}

PROCESS_TEST(Cpu, WorksInAForkedChild) {
  Program &P = Program::make(0, countBlock);
  run(P, {.grid = {1000}}, 1000);
  const pid_t Child = ::fork();
  EXPECT_THAT(run(P, {.grid = {1000}}, 1000), Each(1));
  int Status = 0;
  if (Child != 0)
    ::wait(&Status);
  EXPECT_EQ(Status, 0);
}

/// A kernel that another thread keeps running for as long as this lives.
class Unfinished {
public:
  explicit Unfinished(stream &On)
      : Launcher([&On] {
          Program::make(0, [](const CpuBlock *, Args, unsigned, unsigned, unsigned) {
            Started.count_down();
            Released.wait();
            Ended = true;
          }).launch(On);
        }) {
    Started.wait();
  }
  ~Unfinished() { Released.count_down(); }

  static inline std::atomic<bool> Ended = false;

private:
  static inline std::latch Started{1}, Released{1};
  std::jthread Launcher;
};

PROCESS_TEST(Cpu, AChildDoesNotWaitForItsParentsOtherThreads) {
  static device_constant<int> Setting;
  stream S(device::cpu());
  const Unfinished Kernel(S);
  if (::fork() == 0) {
    Setting.write(S, 7);
    std::exit(Setting.read(S));
  }
  int Status = 0;
  ::wait(&Status);
  EXPECT_EQ(WEXITSTATUS(Status), 7);
}

PROCESS_TEST(Cpu, WritingAConstantWaitsForLazyOperations) {
  static device_constant<int> Setting;
  stream S(device::cpu());
  stream Lane = detail::access::adopt(detail::access::get(S).lane());
  std::future<void> Writer;
  const Unfinished Kernel(Lane);
  Writer = std::async([&] {
    Setting.write(S, 7);
    EXPECT_TRUE(Unfinished::Ended);
  });
  // This only gives a wrong write the time to happen.
  Writer.wait_for(std::chrono::milliseconds(20));
}

PROCESS_TEST(Cpu, HasAHeapOfTheChosenSize) {
  auto Use = [](const CpuBlock *Block, Args, unsigned, unsigned, unsigned) {
    const abi::CpuCalls &Calls = *Block->Calls;
    for (int Round = 0; Round < 3; ++Round) {
      void *First = Calls.Allocate(Block, 600);
      EXPECT_NE(First, nullptr);
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(First) % 16, 0U);
      EXPECT_EQ(Calls.Allocate(Block, 600), nullptr);
      EXPECT_EQ(Calls.Allocate(Block, ~std::size_t{0}), nullptr);
      Calls.Free(Block, First);
      Calls.Free(Block, nullptr);
    }
  };
  device::cpu().set_heap_size(1000);
  run(Program::make(detail::uses_heap, Use), {}, 0);
  EXPECT_ERROR(invalid_argument, "already fixed", device::cpu().set_heap_size(2000));
}

template <class... Types> void expectAsPrintf(const char *Format, Types... Values) {
  alignas(8) std::array<char, 128> Packed = {};
  std::size_t Offset = 0;
  auto Pack = [&]<class T>(T Value) {
    Offset = (Offset + sizeof(T) - 1) / sizeof(T) * sizeof(T);
    std::memcpy(&Packed[Offset], static_cast<const void *>(&Value), sizeof(T));
    Offset += sizeof(T);
  };
  (Pack(Values), ...);
  std::array<char, 512> Expected = {};
  std::snprintf(Expected.data(), Expected.size(), Format, Values...);
  std::string Text;
  EXPECT_EQ(rt::cpu::formatPacked(Text, Format, Packed.data()), int{sizeof...(Values)});
  EXPECT_EQ(Text, Expected.data());
}

TEST(Cpu, PrintsAsPrintfDoes) {
  expectAsPrintf("%d %f %u %s %c|100%%", -1, 2.5, 3U, "four", int{'5'});
  expectAsPrintf("%hhd %hx %ld %zu %#llx", 300, 0x12345, -(1L << 40), std::size_t{1} << 63, ~0ULL);
  expectAsPrintf("%-8.3e|%+05d|% g|%a|%.200f", 1e10, 42, 0.1, 1.5, 1.0 / 3);
  expectAsPrintf("%*d|%*d|%.*s|%.*f|%.*f|%*d", 5, 1, -5, 2, 2, "abc", -1, 0.5, 0, 2.5, 0, 7);
  expectAsPrintf("%p", static_cast<const void *>(&None));

  std::string Text;
  EXPECT_EQ(rt::cpu::formatPacked(Text, "%n %y 5%", nullptr), 0);
  EXPECT_EQ(Text, "%n %y 5%");
}

} // namespace
} // namespace cxo::test
