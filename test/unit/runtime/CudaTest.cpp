// The CUDA back end and the choice of a device, against the fake driver.
#include "GpuPrograms.h"

#include "runtime/cuda/ChooseCode.h"

#include <thread>

#include <sys/wait.h>
#include <unistd.h>

namespace cxo::test {
namespace {

using abi::CodeKind;
using testing::ElementsAre;
using testing::IsEmpty;

//===--- Choosing a device ---===//

PROCESS_TEST(Choice, TakesTheFirstGpu) {
  const device Gpu;
  EXPECT_TRUE(Gpu.is_gpu());
  EXPECT_STREQ(Gpu.name(), "Fake GPU 0");
  EXPECT_EQ(Gpu.architecture(), 90U);
  EXPECT_EQ(Gpu.multiprocessor_count(), 4U);
  EXPECT_TRUE(Gpu == device::cuda(0) && Gpu != device::cuda(1) && Gpu != device::cpu());
}

PROCESS_TEST(Choice, FollowsTheEnvironment) {
  for (const char *Wrong : {"gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999", " cpu"}) {
    ::setenv("CXO_DEVICE", Wrong, 1);
    EXPECT_ERROR(invalid_argument, "must be 'cpu', 'cuda' or 'cuda:N'", device());
  }
  ::setenv("CXO_DEVICE", "cuda:2", 1);
  EXPECT_ERROR(unsupported, "cannot use cuda:2: the last GPU is cuda:1", device());
  ::setenv("CXO_DEVICE", "cuda:1", 1);
  EXPECT_STREQ(device().name(), "Fake GPU 1");
}

PROCESS_TEST(Choice, CpuLeavesTheDriverAlone) {
  ::setenv("CXO_DEVICE", "cpu", 1);
  fake::failNext("cuInit", Result::InvalidValue);
  EXPECT_FALSE(stream().get_device().is_gpu());
  EXPECT_TRUE(state().Failures.contains("cuInit"));
}

PROCESS_TEST_PRINTING(Choice, FallsBackOnceWithNoGpu,
                      "cxo: the NVIDIA driver finds no GPU[^\n]*\n") {
  fake::failNext("cuInit", Result::NoDevice);
  EXPECT_FALSE(device().is_gpu());
  EXPECT_FALSE(device().is_gpu());
  EXPECT_ERROR(unsupported, "finds no GPU", device::cuda());
}

PROCESS_TEST_PRINTING(Choice, TheStubIsNoDriver, "cxo: no NVIDIA driver is installed[^\n]*\n") {
  fake::failNext("cuInit", Result::StubLibrary);
  EXPECT_FALSE(device().is_gpu());
}

PROCESS_TEST(Choice, AFailingDriverIsAnError) {
  fake::failNext("cuInit", static_cast<Result>(803));
  EXPECT_ERROR(driver, "failed to start: a fake failure (FAKE_ERROR_803)", device());
  state().Version = 11080;
  EXPECT_ERROR(driver, "is for CUDA 11.8", device());
  state().Version = 12000;
  fake::failNext("cuDevicePrimaryCtxRetain", static_cast<Result>(46));
  EXPECT_ERROR(driver, "cuDevicePrimaryCtxRetain", device());
  EXPECT_TRUE(device().is_gpu());
}

//===--- Code ---===//

TEST(Code, IsChosenByArchitecture) {
  const std::vector Codes = {
      code("", CodeKind::Ptx, 80),       code("", CodeKind::Cubin, 80),
      code("", CodeKind::Cubin, 86),     code("", CodeKind::Ptx, 90, 'a'),
      code("", CodeKind::Cubin, 90),     code("", CodeKind::Cubin, 90, 'a'),
      code("", CodeKind::Ptx, 100, 'f'), code("", CodeKind::Cubin, 100, 'a')};
  auto For = [&](unsigned Arch) {
    std::vector<std::string> Names;
    for (const abi::Code *Chosen : rt::cuda::chooseCode(table(Codes), Arch))
      Names.push_back(rt::cuda::codeName(*Chosen));
    return Names;
  };
  EXPECT_THAT(For(75), IsEmpty());
  EXPECT_THAT(For(80), ElementsAre("sm_80 cubin", "sm_80 PTX"));
  EXPECT_THAT(For(89), ElementsAre("sm_86 cubin", "sm_80 cubin", "sm_80 PTX"));
  EXPECT_THAT(For(90), ElementsAre("sm_90a cubin", "sm_90 cubin", "sm_90a PTX", "sm_80 PTX"));
  EXPECT_THAT(For(103), ElementsAre("sm_100f PTX", "sm_80 PTX"));
  EXPECT_THAT(For(120), ElementsAre("sm_80 PTX"));
}

PROCESS_TEST(Code, FallsBackToPtxAndLoadsOnce) {
  Program &P = idleProgram();
  P.Codes = {code("ptx", CodeKind::Ptx, 80), code("new cubin", CodeKind::Cubin, 90)};
  stream S;
  P.launch(S);
  P.launch(S);
  EXPECT_THAT(state().Loaded, ElementsAre("ptx"));
  EXPECT_EQ(state().Launches, 2U);
}

PROCESS_TEST(Code, ThatDoesNotFitIsExplained) {
  Program &P = idleProgram();
  stream S;
  P.Codes = {code("cubin", CodeKind::Cubin, 100, 'a')};
  EXPECT_ERROR(unsupported,
               "a.cpp has no code for Fake GPU 0, which is sm_90; it has sm_100a cubin",
               P.launch(S));
  P.Codes = {};
  EXPECT_ERROR(unsupported, "only for the CPU device", P.launch(S));
  P.Codes = {code("new ptx", CodeKind::Ptx, 90)};
  EXPECT_ERROR(unsupported, "older CUDA toolkit\nlog of new ptx", P.launch(S));
  P.Codes = {code("ptx", CodeKind::Ptx, 90)};
  P.Kernel.Symbol = "other";
  EXPECT_ERROR(unsupported, "it is missing from the code for sm_90", P.launch(S));
}

//===--- Launches ---===//

PROCESS_TEST(Cuda, RoundTrip) {
  stream S;
  std::vector<int> Values = {1, 2, 3};
  auto Data = buffer<int>::from_host(S, Values);
  Values.assign(3, -1);
  increment().launch(S, {.grid = {2, 3, 4}, .block = {5, 6, 7}}, None, Data);
  EXPECT_THAT(Data.to_vector(S), ElementsAre(2, 3, 4));
  EXPECT_EQ(state().LastLaunch.Grid, (dim3{2, 3, 4}));
  EXPECT_EQ(state().LastLaunch.Block, (dim3{5, 6, 7}));
  EXPECT_THAT(buffer<int>::zeroed(S, 2).to_vector(S), ElementsAre(0, 0));
  EXPECT_THAT(buffer<int>::zeroed(S, 0).to_vector(S), IsEmpty());
}

PROCESS_TEST(Cuda, ALaunchAllocatesNothing) {
  Program &P = idleProgram(detail::unbounded_stack | detail::uses_heap);
  stream S;
  auto In = buffer<int>::zeroed(S, 4), Out = buffer<int>::zeroed(S, 4);
  P.launch(S, {}, In, Out);
  const std::size_t Before = allocations();
  P.launch(S, {.grid = {4}, .cluster = {2}}, In, Out);
  P.launch(S, {}, In, Out);
  EXPECT_EQ(allocations(), Before);
  EXPECT_EQ(state().Launches, 3U);
}

PROCESS_TEST(Cuda, RaisesTheLimitsOfAFunction) {
  Program &P = idleProgram();
  state().Kernels["k"].StaticShared = 1024;
  state().Kernels["k"].MaxThreads = 512;
  stream S;
  P.launch(S, {.shared_bytes = 226 << 10});
  EXPECT_EQ(state().LastLaunch.SharedBytes, 226U << 10);
  EXPECT_ERROR(invalid_launch, "1024 bytes of static", P.launch(S, {.shared_bytes = 227 << 10}));
  EXPECT_ERROR(invalid_launch, "with 128 registers a thread", P.launch(S, {.block = {513}}));
  P.launch(S, {.grid = {8, 4}, .cluster = {4, 4}});
  EXPECT_EQ(state().LastLaunch.Cluster, (dim3{4, 4}));
}

PROCESS_TEST(Cuda, GridSyncIsCooperative) {
  Program &P = idleProgram(detail::uses_grid_sync);
  stream S;
  P.launch(S, {.grid = {32}, .block = {256}});
  EXPECT_TRUE(state().LastLaunch.Cooperative);
  EXPECT_EQ(detail::resident_blocks(device(), &P.Descriptor, {256}, 0), 32U);
  EXPECT_ERROR(invalid_launch, "holds at most 32", P.launch(S, {.grid = {33}, .block = {256}}));
  launch_config TooLarge = {.grid = {33}, .block = {256}};
  EXPECT_ERROR(invalid_launch, "holds at most 32",
               detail::prepare_launch(device(), &P.Descriptor, TooLarge));
}

PROCESS_TEST(Cuda, ClustersNeedSm90) {
  state().Arch = 80;
  stream S;
  EXPECT_ERROR(unsupported, "has no clusters",
               idleProgram().launch(S, {.grid = {2}, .cluster = {2}}));
}

PROCESS_TEST(Cuda, RefusesForeignBuffers) {
  stream First(device::cuda(0)), Second(device::cuda(1)), Cpu(device::cpu());
  auto OnSecond = buffer<int>::zeroed(Second, 1), OnCpu = buffer<int>::zeroed(Cpu, 1);
  Program &P = increment();
  EXPECT_ERROR(invalid_launch, "the buffer for 'out' is on cuda:1 and the stream is on cuda:0",
               P.launch(First, {}, None, OnSecond));
  EXPECT_ERROR(invalid_launch, "'in' is on cpu", P.launch(Second, {}, OnCpu, OnSecond));
  EXPECT_ERROR(invalid_argument, "the buffer is on cuda:1", OnSecond.to_vector(Cpu));
  P.launch(Second, {}, None, OnSecond);
  EXPECT_THAT(OnSecond.to_vector(Second), ElementsAre(1));
}

PROCESS_TEST(Cuda, SizesTheStack) {
  std::vector<unsigned> Seen;
  Program &P = gpuProgram(detail::unbounded_stack, [&](void *const *Arguments) {
    Seen.push_back(streamOf(Arguments).StackBytes);
  });
  state().Kernels["k"].LocalBytes = 5000;
  stream S;
  for (const unsigned Size : {30000, 4000}) {
    device().set_stack_size(Size);
    P.launch(S);
  }
  S.sync();
  EXPECT_THAT(Seen, ElementsAre(30000, 4000));
  EXPECT_GT(state().StackLimit, 35200U);

  EXPECT_ERROR(invalid_argument, "must have from", device().set_stack_size(1 << 20));
  device().set_stack_size(400'000);
  fake::failNext("cuCtxSetLimit", Result::OutOfMemory);
  EXPECT_ERROR(out_of_memory, "set_stack_size makes it smaller", P.launch(S));
}

PROCESS_TEST(Cuda, SizesTheHeapBeforeLoading) {
  stream S;
  device().set_heap_size(20 << 20);
  idleProgram(detail::uses_heap).launch(S);
  EXPECT_EQ(state().HeapLimit, 20U << 20);
  EXPECT_ERROR(invalid_argument, "already fixed", device().set_heap_size(30 << 20));
}

PROCESS_TEST(Cuda, TakesAHeapThatOthersHaveFixed) {
  state().HeapInUse = true;
  state().HeapLimit = 1000;
  stream First(device::cuda(0)), Second(device::cuda(1));
  Program &P = idleProgram(detail::uses_heap);
  P.launch(First);
  EXPECT_EQ(device::cuda(0).heap_size(), 1000U);
  device::cuda(1).set_heap_size(2000);
  EXPECT_ERROR(invalid_argument, "has fixed it at 1000 bytes", P.launch(Second));
}

PROCESS_TEST(Cuda, AChangedVariableWaitsForQueuedKernels) {
  static int Scale = 1;
  std::vector<int> Seen;
  Program &P = gpuProgram(
      0, [&](void *const *) { Seen.push_back(*static_cast<int *>(fake::global("scale"))); });
  state().Globals["scale"] = sizeof Scale;
  P.Variables = {{"scale", "scale", nullptr, &Scale, nullptr, {}, 4, 4, abi::VariableKind::Watched},
                 {"gone", "gone", nullptr, &Scale, nullptr, {}, 4, 4, abi::VariableKind::Watched}};
  stream First, Second;
  P.launch(First);
  Scale = 2;
  P.launch(Second);
  fake::runEverything();
  EXPECT_THAT(Seen, ElementsAre(1, 2));
}

//===--- Faults ---===//

PROCESS_TEST(CudaFault, IsThrownOnceAndSkipsLaterKernels) {
  Program &P = increment();
  stream S, Other;
  auto Data = buffer<int>::zeroed(S, 1), Apart = buffer<int>::zeroed(Other, 1);
  P.launch(S);
  P.launch(S, {}, None, Data);
  P.launch(Other, {}, None, Apart);
  fake::runEverything();
  EXPECT_THAT(Apart.to_vector(Other), ElementsAre(1));
  EXPECT_ERROR(fault,
               "kernel 'k' faulted at a.cpp:12 in block (1, 2, 3), thread (4, 5, 6): index 7 is "
               "out of bounds for size 5",
               Data.to_vector(S));
  P.launch(S, {}, None, Data);
  EXPECT_THAT(Data.to_vector(S), ElementsAre(1));
}

PROCESS_TEST(CudaFault, ThatTrapsLosesTheDevice) {
  stream S, Other;
  auto Data = buffer<int>::zeroed(Other, 1);
  increment(detail::traps_on_fault).launch(S);
  fake::runEverything();
  EXPECT_ERROR(device_lost, "faulted at a.cpp:12", Other.sync());
  EXPECT_ERROR(device_lost, "this process cannot use cuda:0 again", S.sync());
  EXPECT_ERROR(device_lost, "faulted at a.cpp:12", stream());
}

PROCESS_TEST_PRINTING(
    CudaFault, OfTheHardwareIsPrintedOnce,
    "cxo: error: a kernel stopped the GPU[^\n]*FAKE_ERROR_700[^\n]*\nnote[^\n]*\n") {
  stream S, Other;
  gpuProgram(0, [](void *const *) { state().Sticky = Result::IllegalAddress; }).launch(S);
}

PROCESS_TEST_PRINTING(CudaFault, IsPrintedByTheDestructor,
                      "cxo: error: kernel 'k' faulted at a.cpp:12[^\n]*\nnote[^\n]*\n") {
  Program &P = increment();
  {
    stream S;
    P.launch(S);
  }
  stream Next;
  auto Data = buffer<int>::zeroed(Next, 1);
  P.launch(Next, {}, None, Data);
  EXPECT_THAT(Data.to_vector(Next), ElementsAre(1));
}

PROCESS_TEST_PRINTING(CudaFault, IsPrintedAtExitBeforeTheDriverShutsDown,
                      "cxo: error: kernel 'k' faulted at a.cpp:12[^\n]*\nnote[^\n]*\n") {
  // These exist before the driver starts, so their destructors run after it has shut down.
  static std::optional<stream> Late;
  static buffer<int> Data;
  Data = buffer<int>::zeroed(Late.emplace(), 1);
  increment().launch(*Late);
}

//===--- Lifetimes ---===//

void destroyABufferInUse(int StreamCount) {
  Program &P = increment();
  std::vector<stream> Streams(StreamCount);
  auto Data = buffer<int>::from_host(Streams[0], {0});
  const int *Memory = Data.data();
  for (int Index = StreamCount / 2; Index < StreamCount; ++Index)
    P.launch(Streams[Index], {}, None, Data);
  Data = {};
  if (state().HasPools)
    EXPECT_TRUE(fake::isAllocated(Memory));
  fake::runEverything();
  EXPECT_FALSE(fake::isAllocated(Memory));
}

PROCESS_TEST(CudaMemory, OutlivesTheWorkOfAllStreams) {
  for (const int StreamCount : {1, 2, 5})
    destroyABufferInUse(StreamCount);
}

PROCESS_TEST(CudaMemory, WorksWithoutPools) {
  state().HasPools = false;
  for (const int StreamCount : {1, 5})
    destroyABufferInUse(StreamCount);
}

PROCESS_TEST(CudaMemory, OutlivesItsStream) {
  buffer<int> Data;
  {
    stream S;
    Data = buffer<int>::zeroed(S, 1);
  }
  const int *Memory = Data.data();
  Data = {};
  fake::runEverything();
  EXPECT_FALSE(fake::isAllocated(Memory));
}

PROCESS_TEST(CudaMemory, RunsOutAndRecovers) {
  constexpr std::size_t Large = 40 << 20;
  stream S;
  auto Held = buffer<char>::uninitialized(S, Large);
  EXPECT_ERROR(out_of_memory, "no room for 41943040 bytes (40.0 MiB), with 25161728 bytes",
               buffer<char>::uninitialized(S, Large));
  EXPECT_ERROR(out_of_memory, "are more than its", buffer<int>::zeroed(S, std::size_t{1} << 62));
  Held = {};
  EXPECT_EQ(buffer<char>::uninitialized(S, Large).size(), Large);
}

PROCESS_TEST(CudaStreams, LeakNothing) {
  const unsigned Before = (device(), state().StreamsAlive);
  for (int Round = 0; Round < 200; ++Round) {
    fake::failNext("cuStreamCreateWithPriority", Result::InvalidValue);
    EXPECT_ERROR(driver, "cuStreamCreate", stream());
    stream().sync();
  }
  EXPECT_EQ(state().StreamsAlive, Before);
  EXPECT_EQ(state().HostAllocations, 1U);
}

PROCESS_TEST(CudaStreams, BindTheContextOnEachThread) {
  Program &P = increment();
  stream Shared;
  P.launch(Shared, {}, None, buffer<int>::zeroed(Shared, 1));
  std::vector<std::jthread> Threads;
  for (int Count = 0; Count < 4; ++Count)
    Threads.emplace_back([&] {
      for (int Round = 0; Round < 50; ++Round) {
        stream Own;
        stream &S = Round % 2 ? Own : Shared;
        auto Data = buffer<int>::from_host(S, {Round});
        P.launch(S, {}, None, Data);
        EXPECT_THAT(Data.to_vector(S), ElementsAre(Round + 1));
      }
    });
}

PROCESS_TEST(CudaStreams, RestoreAnotherContext) {
  stream First(device::cuda(0));
  const auto Before = fake::currentContext();
  stream Second(device::cuda(1));
  EXPECT_THAT(buffer<int>::zeroed(Second, 1).to_vector(Second), ElementsAre(0));
  EXPECT_EQ(fake::currentContext(), Before);
}

PROCESS_TEST(CudaStreams, DestructorsSpareACapture) {
  {
    stream S;
    const auto Data = buffer<int>::zeroed(S, 1);
    state().Capturing = true;
  }
  EXPECT_FALSE(state().CaptureSpoilt);
}

PROCESS_TEST(CudaStreams, AreRefusedInAForkedChild) {
  std::optional<stream> S(std::in_place);
  auto Data = buffer<int>::zeroed(*S, 1);
  if (::fork() == 0) {
    EXPECT_ERROR(unsupported, "a forked process cannot use CUDA", S->sync());
    EXPECT_ERROR(unsupported, "a forked process cannot use CUDA", device::cuda(1));
    const unsigned Before = state().StreamsAlive;
    Data = {};
    S.reset();
    EXPECT_EQ(state().StreamsAlive, Before);
    return;
  }
  int Status = -1;
  ::wait(&Status);
  EXPECT_EQ(Status, 0);
  EXPECT_THAT(Data.to_vector(*S), ElementsAre(0));
}

} // namespace
} // namespace cxo::test
