// Automatic specialisation from end to end, against the fake driver.
#include "runtime/cuda/Specializer.h"
#include "GpuPrograms.h"
#include "runtime/Forms.h"

#include <cxo/specialize.hpp>

#include <filesystem>
#include <future>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

namespace cxo::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

std::string entry(const std::string &Name, const std::string &Body = "") {
  return ".visible .entry " + Name +
         "(.param .b8 in[16], .param .b8 out[16], .param .u64 state, .param .u64 tag)\n"
         "{ ld.param.b64 %rd1, [in+8]; " +
         Body + " ret; }\n";
}

/// A kernel that is special in the size of `in`. Its forms take `Fast` milliseconds, and it takes `Slow`.
struct Subject {
  explicit Subject(const std::string &Entries = entry("k"))
      : Ptx(".version 8.0\n.target sm_90\n" + Entries) {
    static constexpr std::array<abi::IntegerField, 1> Fields = {{{0, 8, 8}}};
    Made.Kernel.Special = table(Fields);
    Made.Codes.push_back(code(Ptx.c_str(), abi::CodeKind::Ptx, 90));
    state().OnLaunch = [this](const std::string &Text) {
      // A form must only ever get the size that it was made for.
      EXPECT_TRUE(Text.empty() || Text.find("%rd1, " + std::to_string(Size) + ";") != Text.npos);
      Last = &Text;
      return Text.empty() ? Slow : Text.find("slow") == Text.npos ? Fast : 2 * Slow;
    };
  }

  /// Returns whether a form ran.
  bool launch(std::size_t Count = 100) {
    Size = Count;
    Made.launch(On, Config, slice<const int>(nullptr, Count), slice<int>());
    return !Last->empty();
  }

  /// As a program that knows nothing of specialisation. Returns whether a form has won.
  bool warmUp(std::size_t Count = 100) {
    const auto End = std::chrono::steady_clock::now() + 20s;
    for (int Round = 0; Round < 4 || specialization_pending(On.get_device()); ++Round) {
      launch(Count);
      On.sync();
      std::this_thread::sleep_for(100us);
      if (std::chrono::steady_clock::now() > End)
        std::abort();
    }
    return launch(Count);
  }

  const std::string Ptx;
  Program &Made = gpuProgram(0, [](void *const *) {});
  stream On;
  launch_config Config;
  double Slow = 1, Fast = 0.5;
  std::size_t Size = 0;
  const std::string *Last = nullptr;
};

/// A subject whose cubin has three forms. The first is slow, the second is for 100 elements and a
/// grid of 400, and the third for any launch.
struct Ready : Subject {
  Ready() {
    static constexpr std::array<abi::FixedField, 1> Hundred = {{{{0, 8, 8}, 100}}};
    static const std::array<abi::Form, 3> Forms = {
        {{0, {"slow", 90, 0, 2, 0, 1, 0}, {}, {}, {}},
         {0, {"exact", 90, 0, 1, 0, 0, 0}, {400, 1, 1}, {1, 1, 1}, table(Hundred)},
         {0, {"any", 90, 0, 4, 0, 1, 0}, {}, {}, {}}}};
    Made.Codes.push_back(
        {{reinterpret_cast<const char *>(Forms.data()), sizeof Forms}, abi::FormList, 90, 0, 0});
    for (const abi::Form &Each : Forms)
      state().Kernels[Each.Entry.Symbol] = state().Kernels["k"];
    Config.grid = {400};
    state().OnLaunch = [this](const std::string &Text) {
      Last = &Text;
      const std::string_view Entry = state().LastEntry;
      EXPECT_TRUE(Entry != "exact" || (Size == 100 && state().LastLaunch.Grid == dim3{400}));
      return !Text.empty()      ? Fast
             : Entry == "exact" ? 0.6
             : Entry == "any"   ? 0.8
             : Entry == "k"     ? 1
                                : 2;
    };
  }
};

/// Runs a program that ends as `main` does, and returns its status.
int inChild(const std::function<void()> &Main) {
  const pid_t Child = ::fork();
  if (Child == 0) {
    Main();
    std::exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int Status = 0;
  ::waitpid(Child, &Status, 0);
  return Status;
}

#define SPECIAL_TEST_PRINTING(Name, Pattern)                                                       \
  void Name();                                                                                     \
  PROCESS_TEST_PRINTING(Specializer, Name, Pattern) {                                              \
    ::unsetenv("CXO_SPECIALIZE");                                                                  \
    ::setenv("XDG_CACHE_HOME", "/dev/null", 1);                                                    \
    rt::cuda::Specializer::LongestStart = 1min;                                                    \
    Name();                                                                                        \
  }                                                                                                \
  void Name()
#define SPECIAL_TEST(Name) SPECIAL_TEST_PRINTING(Name, "")

SPECIAL_TEST_PRINTING(
    KeepsAFasterForm,
    "cxo: kernel 'k' in grid [^\n]* with in.size\\(\\) = 100: assembled 1 form in [^\n]*\n"
    "[^\n]*: kept form 1 after [^\n]*; the original took 1000 us; form 1 took 500 us\n") {
  ::setenv("CXO_SPECIALIZE", "trace", 1);
  Subject Kernel;
  EXPECT_TRUE(Kernel.warmUp());
  EXPECT_FALSE(Kernel.launch(101));
  Kernel.Config.block = {2};
  EXPECT_FALSE(Kernel.launch());
}

SPECIAL_TEST_PRINTING(TracesANegativeNumber,
                      "[^\n]* = -3 \\(4294967293 if unsigned\\): left alone[^\n]*\n") {
  ::setenv("CXO_SPECIALIZE", "trace", 1);
  static constexpr std::array<abi::IntegerField, 1> LowHalf = {{{0, 8, 4}}};
  Subject Kernel;
  Kernel.Made.Kernel.Special = table(LowHalf);
  Kernel.Slow = 0.001;
  EXPECT_FALSE(Kernel.warmUp(-3U));
}

SPECIAL_TEST(KeepsTheOriginalIfNoFormIsFaster) {
  Subject Kernel;
  Kernel.Fast = 0.998;
  EXPECT_FALSE(Kernel.warmUp());
  EXPECT_EQ(state().LibraryModules, 1U);
}

SPECIAL_TEST(TriesTheVariantsThatServeTheLaunch) {
  static constexpr std::array<abi::Variant, 4> Variants = {{{"two", 90, 0, 2, 0, 1, 0},
                                                            {"four", 90, 0, 4, 1, 1, 0},
                                                            {"old", 80, 0, 2, 0, 1, 0},
                                                            {"deep", 90, 0, 2, 2, 1, 0}}};
  Subject Kernel(
      entry("k", "slow;") + entry("two", "slow;") +
      entry("four", "mov.u32 %r1, %nctaid.y; ld.param.b64 %rd2, [tag]; shr.u64 %rd3, %rd2, 56;"));
  Kernel.Made.Kernel.Variants = table(Variants);
  state().Kernels["two"] = state().Kernels["four"] = state().Kernels["k"];
  Kernel.Config.grid = {10, 43};
  EXPECT_TRUE(Kernel.warmUp());
  EXPECT_EQ(state().Assembled.size(), 3U);
  EXPECT_EQ(state().LastLaunch.Grid, (dim3{10, 13}));
  EXPECT_THAT(*Kernel.Last, HasSubstr("%r1, 13;"));
  EXPECT_THAT(*Kernel.Last, HasSubstr(std::to_string(3ULL << 56)));

  Kernel.Config.shared_bytes = 100 << 10;
  EXPECT_FALSE(Kernel.warmUp());
  EXPECT_EQ(state().Assembled.size(), 4U);
}

SPECIAL_TEST(UsesAReadyFormWithinAFewLaunches) {
  Ready Kernel;
  // The forms are loaded with the kernel, even then.
  enable_specialization(device(), false);
  Kernel.launch();
  enable_specialization(device(), true);
  unsigned Exact = 0;
  for (int Round = 0; Round < 26; ++Round) {
    Kernel.launch();
    Exact += state().LastEntry == "exact";
    Kernel.On.sync();
    ASSERT_TRUE(fake::eventually([] { return state().TimedEvents == 2 * state().TimesRead; }));
  }
  EXPECT_GE(Exact, 16U);
  EXPECT_FALSE(Kernel.warmUp());
  EXPECT_EQ(state().LastEntry, "exact");
  EXPECT_THAT(state().Assembled, testing::IsEmpty());

  enable_specialization(device(), false);
  Kernel.launch();
  EXPECT_EQ(state().LastEntry, "k");
}

SPECIAL_TEST(BuildsWhatTheCompilerDidNotForesee) {
  Ready Kernel;
  EXPECT_TRUE(Kernel.warmUp(101));
  Kernel.Config.grid = {402};
  Kernel.Fast = 0.9;
  // The ready form leads while the driver assembles, and then beats what that gives.
  std::atomic<bool> Leads = false;
  state().OnAssemble = [&] { Leads.wait(false); };
  for (int InARow = 0; InARow < 3; Kernel.On.sync(), std::this_thread::sleep_for(1ms)) {
    Kernel.launch();
    InARow = state().LastEntry == "any" ? InARow + 1 : 0;
  }
  Leads = true;
  Leads.notify_all();
  EXPECT_FALSE(Kernel.warmUp());
  EXPECT_EQ(state().LastEntry, "any");
  EXPECT_EQ(state().LastLaunch.Grid, dim3{102});
  EXPECT_EQ(state().Assembled.size(), 2U);

  Kernel.Config.shared_bytes = 16;
  Kernel.Fast = 2;
  EXPECT_FALSE(Kernel.warmUp());
  EXPECT_EQ(state().LastEntry, "k");
}

SPECIAL_TEST(StopsMergingBlocksWhereThatIsSlower) {
  static constexpr std::array<abi::Variant, 1> Variants = {{{"slow", 90, 0, 4, 0, 0, 0}}};
  Ready Kernel;
  Kernel.Made.Kernel.Special = {};
  Kernel.Made.Kernel.Variants = table(Variants);
  Kernel.Config.grid = {1 << 20};
  Kernel.launch();
  EXPECT_EQ(state().LastEntry, "slow");
  EXPECT_FALSE(Kernel.warmUp());
  EXPECT_EQ(state().LastEntry, "k");
  EXPECT_THAT(state().Assembled, testing::IsEmpty());
}

SPECIAL_TEST(LeavesTheSanitizersProgramsAlone) {
  ::setenv("NV_SANITIZER_INJECTION_PORT_BASE", "1", 1);
  Ready Kernel;
  EXPECT_FALSE(Kernel.warmUp());
  EXPECT_EQ(state().LastEntry, "k");
}

SPECIAL_TEST(LeavesShortKernelsAlone) {
  Subject Kernel;
  Kernel.Slow = 0.01;
  for (int Round = 0; Round < 50; ++Round)
    EXPECT_FALSE(Kernel.warmUp());
  EXPECT_THAT(state().Assembled, testing::IsEmpty());
}

SPECIAL_TEST(BoundsItsWorkUnderChangingSizes) {
  Subject Kernel;
  for (std::size_t Size = 1000; Size < 3000; ++Size)
    EXPECT_FALSE(Kernel.launch(Size));
  Kernel.On.sync();
  for (std::size_t Size = 1; Size <= 40; ++Size)
    EXPECT_EQ(Kernel.warmUp(Size), Size <= 16) << Size;
  EXPECT_EQ(state().Assembled.size(), 16U);
  EXPECT_TRUE(Kernel.launch(1));
}

SPECIAL_TEST(AllocatesNothingAfterTheFirstLaunch) {
  Subject Kernel;
  state().Kernels["k"] = {};
  EXPECT_TRUE(Kernel.warmUp());
  state().OnLaunch = nullptr;
  const std::size_t Before = allocations();
  for (std::size_t Round = 0; Round < 1000; ++Round)
    Kernel.launch(Round % 2 ? 100 : Round / 8);
  EXPECT_EQ(allocations(), Before);
}

// The fake aborts if a module is loaded while work is queued.
SPECIAL_TEST(NoLaunchWaitsForAssemblingOrForTheGpu) {
  Subject Kernel;
  std::promise<void> Entered, Released;
  state().OnAssemble = [&] {
    Entered.set_value();
    Released.get_future().wait();
  };
  for (const auto Seen = Entered.get_future(); Seen.wait_for(1ms) != std::future_status::ready;)
    Kernel.launch();
  for (int Round = 0; Round < 100; ++Round, Kernel.On.sync())
    EXPECT_FALSE(Kernel.launch());

  state().Stalled = true;
  stream Other;
  Kernel.Made.launch(Other);
  Released.set_value();
  EXPECT_TRUE(fake::eventually([] { return !state().Assembled.empty(); }));
  for (int Round = 0; Round < 100; ++Round, Kernel.On.sync(), std::this_thread::sleep_for(100us))
    EXPECT_FALSE(Kernel.launch());
  Other.sync();
  EXPECT_TRUE(Kernel.warmUp());
}

SPECIAL_TEST(ServesProgramsThatWaitThroughTheDriver) {
  Subject Kernel;
  for (int Round = 0; Round < 4 || specialization_pending(device()); ++Round) {
    Kernel.launch();
    fake::runEverything();
    std::this_thread::sleep_for(100us);
    ASSERT_LT(Round, 100'000);
  }
  EXPECT_TRUE(Kernel.launch());
}

SPECIAL_TEST(FallsBackQuietly) {
  Subject Kernel;
  std::size_t Size = 0;
  for (const char *Call :
       {"cuLibraryLoadData", "cuLibraryGetModule", "cuEventElapsedTime", "cuEventQuery"}) {
    Kernel.On.sync();
    fake::failNext(Call, Result::OutOfMemory);
    EXPECT_FALSE(Kernel.warmUp(++Size)) << Call;
    EXPECT_TRUE(state().Failures.empty());
  }
  EXPECT_TRUE(Kernel.warmUp());
  fake::failNext("cuLaunchKernel", Result::LaunchOutOfResources);
  const unsigned Before = state().Launches;
  EXPECT_FALSE(Kernel.launch());
  EXPECT_FALSE(Kernel.launch());
  EXPECT_EQ(state().Launches, Before + 2);

  Subject Unreadable(".visible .entry k() {");
  EXPECT_FALSE(Unreadable.warmUp());
}

SPECIAL_TEST(SharesVariablesWithTheOriginal) {
  static device_constant<int> Weight = 3;
  Subject Kernel(".global .b64 table;\n.const .b32 weight;\n" +
                 entry("k", "mov.b64 %rd2, table; ld.const.b32 %r1, [weight];"));
  state().Globals = {{"table", 8}, {"weight", 4}, {"__cxo_addresses", 16}};
  Kernel.Made.Variables = {
      {"Weight", "weight", nullptr, &Weight, nullptr, {}, 4, 4, abi::VariableKind::Constant}};
  Kernel.launch();
  const void *Original = fake::global("weight");
  EXPECT_TRUE(Kernel.warmUp());
  EXPECT_EQ(static_cast<void **>(fake::global("__cxo_addresses"))[1], fake::global("table"));
  const int *Copy = static_cast<int *>(fake::global("weight"));
  EXPECT_NE(Copy, Original);
  EXPECT_EQ(*Copy, 3);
  Weight.write(Kernel.On, 4);
  EXPECT_EQ(*Copy, 4);
}

SPECIAL_TEST(CapturesTheWinnerSoFarAndTimesNothing) {
  Subject Kernel;
  const auto &Api = *rt::cuda::loadDriver().release();
  auto *const Native = reinterpret_cast<rt::cuda::StreamHandle>(Kernel.On.native_handle());
  const auto Captured = [&] {
    rt::cuda::GraphHandle Graph = nullptr;
    EXPECT_EQ(Api.cuStreamBeginCapture(Native, rt::cuda::CaptureMode::Global), Result::Success);
    const bool First = Kernel.launch();
    for (int Round = 0; Round < 20; ++Round)
      EXPECT_EQ(Kernel.launch(), First);
    EXPECT_EQ(Api.cuStreamEndCapture(Native, &Graph), Result::Success);
    Api.cuGraphDestroy(Graph);
    return First;
  };
  EXPECT_FALSE(Captured());
  EXPECT_TRUE(Kernel.warmUp());
  EXPECT_TRUE(Captured());
}

SPECIAL_TEST(CanBeTurnedOffAndAskedFor) {
  ::setenv("CXO_SPECIALIZE", "off", 1);
  EXPECT_ERROR(invalid_argument, "must be '0', '1' or 'trace'", device());
  ::setenv("CXO_SPECIALIZE", "0", 1);
  Subject Kernel;
  const auto Step = [&] { Kernel.launch(); };
  EXPECT_FALSE(Kernel.warmUp());
  EXPECT_EQ(specialize(Kernel.On, Step), 1U);
  EXPECT_THAT(state().Assembled, testing::IsEmpty());

  enable_specialization(device(), true);
  EXPECT_LE(specialize(Kernel.On, Step), 9U);
  EXPECT_TRUE(Kernel.launch());
  enable_specialization(device(), false);
  EXPECT_FALSE(Kernel.launch());

  enable_specialization(device(), true);
  std::size_t Size = 1000;
  EXPECT_EQ(specialize(Kernel.On, [&] { Kernel.launch(++Size); }), 200U);
  EXPECT_THROW(specialize(Kernel.On, [] { throw 1; }), int);
  stream Cpu(device::cpu());
  EXPECT_EQ(specialize(Cpu, [] {}), 1U);
}

SPECIAL_TEST(WaitsToBeAskedIfTheDriverLoadsEagerly) {
  state().Loading = rt::cuda::LoadingMode::Eager;
  Subject Kernel;
  EXPECT_FALSE(Kernel.warmUp());
  specialize(Kernel.On, [&] { Kernel.launch(); });
  EXPECT_TRUE(Kernel.launch());
}

SPECIAL_TEST(ServesManyThreads) {
  Subject Kernel;
  Kernel.launch();
  state().OnLaunch = [](const std::string &Text) { return Text.empty() ? 1 : 0.5; };
  // One stream, whose order keeps loading and launching apart as the fake demands.
  std::mutex Turn;
  const auto Work = [&](std::size_t Size) {
    for (int Round = 0; Round < 50 || specialization_pending(device()); ++Round) {
      const std::scoped_lock Guard(Turn);
      Kernel.Made.launch(Kernel.On, {}, slice<const int>(nullptr, Size + Round % 2), slice<int>());
      Kernel.On.sync();
    }
  };
  {
    const std::jthread First(Work, 1), Second(Work, 2), Third(Work, 2);
  }
  EXPECT_LE(state().Assembled.size(), 3U);
}

SPECIAL_TEST(RemembersFromRunToRun) {
  const std::string Folder = testing::TempDir() + "cxo specializer " + std::to_string(::getpid());
  ::setenv("XDG_CACHE_HOME", Folder.c_str(), 1);
  // It ends while the driver assembles, which the exit must wait for.
  EXPECT_EQ(0, inChild([] {
              static std::atomic<bool> Entered = false;
              state().OnAssemble = [] {
                Entered = true;
                std::this_thread::sleep_for(50ms);
              };
              for (Subject &Kernel = *new Subject; !Entered; std::this_thread::sleep_for(1ms))
                Kernel.launch();
            }));
  // One launch is enough to go on from there.
  EXPECT_EQ(0, inChild([] {
              Subject Kernel;
              Kernel.launch();
              EXPECT_TRUE(fake::eventually([] { return !state().Assembled.empty(); }));
              EXPECT_TRUE(Kernel.warmUp());
            }));
  // With no trial, the slower form wins as it did before.
  EXPECT_EQ(0, inChild([] {
              Subject Kernel;
              Kernel.Fast = 2;
              EXPECT_TRUE(Kernel.warmUp());
            }));
  for (const bool OtherDriver : {true, false}) {
    EXPECT_EQ(0, inChild([&] {
                state().Version += OtherDriver ? 10 : 0;
                Subject Kernel(entry("k", OtherDriver ? "" : "membar.gl;"));
                Kernel.Fast = 2;
                EXPECT_FALSE(Kernel.warmUp());
              }));
  }
  std::filesystem::remove_all(Folder);
}

SPECIAL_TEST(LetsAForkedChildExit) {
  Subject Kernel;
  EXPECT_TRUE(Kernel.warmUp());
  EXPECT_EQ(0,
            inChild([] { EXPECT_ERROR(unsupported, "forked", specialization_pending(device())); }));
  EXPECT_TRUE(Kernel.warmUp(7));
}

// The driver's assembler adds its exit handlers when it first runs.
SPECIAL_TEST(EndsBeforeTheAssemblerThoughOnlyOtherThreadsLaunch) {
  static std::atomic<bool> Entered = false, Left = false;
  state().OnAssemble = [] {
    std::atexit([] {
      if (!Left)
        std::_Exit(1);
    });
    Entered = true;
    std::this_thread::sleep_for(50ms);
    Left = true;
  };
  std::thread([] {
    for (Subject &Kernel = *new Subject; !Entered; std::this_thread::sleep_for(1ms))
      Kernel.launch();
  }).join();
}

SPECIAL_TEST(ForksNoChildWhileTheDriverAssembles) {
  static std::atomic<bool> Entered = false, Left = false;
  state().OnAssemble = [] {
    Entered = true;
    std::this_thread::sleep_for(50ms);
    Left = true;
  };
  Subject Kernel;
  for (; !Entered; std::this_thread::sleep_for(1ms))
    Kernel.launch();
  EXPECT_EQ(0, inChild([] { EXPECT_TRUE(Left); }));
}

} // namespace
} // namespace cxo::test
