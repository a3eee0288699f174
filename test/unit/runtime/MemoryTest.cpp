// The other kinds of buffer, copies and other GPUs, against the fake driver.
#include "GpuPrograms.h"

#include "runtime/Memory.h"

#include <cxo/async.hpp>
#include <cxo/copy.hpp>
#include <cxo/cuda_module.hpp>
#include <cxo/growable_buffer.hpp>
#include <cxo/host_buffer.hpp>

#include <thread>

namespace cxo::test {
namespace {

using testing::Each;
using testing::ElementsAre;

bool isReleased(const void *Memory) {
  return fake::eventually([&] { return fake::runEverything(), !fake::isAllocated(Memory); });
}

PROCESS_TEST(Devices, HaveProperties) {
  const device Gpu = device::cuda(1);
  EXPECT_EQ(device::cuda_count(), 2U);
  EXPECT_EQ(Gpu.ordinal(), 1U);
  EXPECT_EQ(Gpu.l2_cache_size(), 1U << 20);
  EXPECT_EQ(Gpu.memory_bandwidth(), 1024e9);
  stream S(Gpu);
  const std::size_t Before = Gpu.free_memory();
  auto Data = buffer<char>::zeroed(S, 1000);
  EXPECT_EQ(Gpu.free_memory(), Before - 1000);
  Data = {};
  S.sync();
  EXPECT_EQ(Gpu.free_memory(), Before);
}

PROCESS_TEST(Devices, SuggestABlock) {
  auto Best = [](int MaxThreads) {
    Program &P = idleProgram();
    P.Image.Codes = table(P.Codes);
    state().Kernels["k"].MaxThreads = MaxThreads;
    return detail::best_block_size(device(), &P.Descriptor, 0);
  };
  EXPECT_EQ(Best(1024), 256U);
  EXPECT_EQ(Best(200), 128U);
}

PROCESS_TEST(Copies, WaitOnlyForTheCallersMemory) {
  stream S;
  auto In = pinned_buffer<int>::from_host(device(), {1, 2}),
       Out = pinned_buffer<int>::zeroed(device(), 2);
  auto Data = buffer<int>::uninitialized(S, 2);
  const unsigned Waits = state().HostWaits;
  copy(S, In, Data);
  fill(S, Data.subslice(1, 1), 7);
  copy(S, Data, Out);
  EXPECT_EQ(state().HostWaits, Waits);
  EXPECT_THAT(Out, Each(0));
  S.sync();
  EXPECT_THAT(Out, ElementsAre(1, 7));

  std::vector<int> Values = {3, 4};
  copy(S, Values, Data);
  Values = {0, 0};
  copy(S, Data, Values);
  EXPECT_THAT(Values, ElementsAre(3, 4));
}

PROCESS_TEST(Copies, WithinTheHostAvoidTheDriversWhichWaits) {
  stream S;
  auto From = pinned_buffer<int>::from_host(device(), {1, 2, 3, 4}),
       To = pinned_buffer<int>::zeroed(device(), 4);
  fake::failNext("cuMemcpyAsync", Result::NotFound);
  fake::failNext("cuMemcpy2DAsync_v2", Result::NotFound);
  copy(S, From, To);
  copy(S, matrix_view(From, 2, 2).submatrix(0, 0, 2, 1),
       matrix_view(To, 2, 2).submatrix(0, 1, 2, 1));
  S.sync();
  EXPECT_THAT(To, ElementsAre(1, 1, 3, 3));

  std::vector<int> Back(4), Direct(1);
  (copy(std::vector{5, 6, 7, 8}, To) >> copy(To, Back) >> copy(std::vector{9}, Direct)).sync();
  EXPECT_THAT(Back, ElementsAre(5, 6, 7, 8));
  EXPECT_THAT(Direct, ElementsAre(9));
  EXPECT_EQ(state().Failures.size(), 2U);
}

template <std::size_t Size> void fillAtEveryOffset(stream &S, int Period) {
  using Element = std::array<unsigned char, Size>;
  Element Value = {};
  for (std::size_t Index = 0; Index < Size; ++Index)
    Value[Index] = 1 + Index % Period;
  for (std::size_t Offset = 0; Offset < 9; ++Offset) {
    for (const std::size_t Count : {1, 2, 7, 16}) {
      auto Bytes = buffer<unsigned char>::zeroed(S, 16 * Size + 9);
      fill(S, slice<Element>(reinterpret_cast<Element *>(Bytes.data() + Offset), Count), Value);
      std::vector<unsigned char> Expected(Bytes.size());
      for (std::size_t Index = 0; Index < Count * Size; ++Index)
        Expected[Offset + Index] = Value[Index % Size];
      EXPECT_EQ(Bytes.to_vector(S), Expected) << Size << " " << Period << " " << Offset;
    }
  }
}

PROCESS_TEST(Copies, FillWithAnyElement) {
  for (const device On : {device::cuda(), device::cpu()}) {
    stream S(On);
    for (const int Period : {1, 2, 3, 4, 8, 16, 100}) {
      fillAtEveryOffset<2>(S, Period);
      fillAtEveryOffset<6>(S, Period);
      fillAtEveryOffset<8>(S, Period);
      fillAtEveryOffset<48>(S, Period);
    }
  }
}

PROCESS_TEST(Copies, GoByRowsIfThePitchIsRefused) {
  stream S;
  auto Wide = buffer<int>::from_host(S, {1, 2, 3, 4, 5, 6}), Narrow = buffer<int>::zeroed(S, 4);
  fake::failNext("cuMemcpy2DAsync_v2", Result::InvalidValue);
  copy(S, matrix_view(Wide, 2, 3).submatrix(0, 1, 2, 2), matrix_view(Narrow, 2, 2));
  EXPECT_TRUE(state().Failures.empty());
  EXPECT_THAT(Narrow.to_vector(S), ElementsAre(2, 3, 5, 6));
}

PROCESS_TEST(Copies, CrossBetweenDevices) {
  state().HasPeers = false;
  stream First(device::cuda(0)), Second(device::cuda(1)), Cpu(device::cpu());
  auto Source = buffer<int>::from_host(First, {5}), Target = buffer<int>::zeroed(Second, 1);
  auto OnCpu = buffer<int>::zeroed(Cpu, 1);
  state().Stalled = true;
  copy(Second, Source, Target);
  EXPECT_EQ(state().PeerCopies, 1U);
  const int *Memory = Source.data();
  Source = {};
  // The fake runs the first GPU's streams first, and aborts if they have released the source.
  fake::runEverything();
  state().Stalled = false;
  EXPECT_TRUE(isReleased(Memory));

  copy(Second, Target, OnCpu);
  EXPECT_THAT(OnCpu.to_vector(Cpu), ElementsAre(5));
  EXPECT_ERROR(invalid_argument, "is on cuda:1 and the stream is on cpu", copy(Cpu, Target, OnCpu));
  EXPECT_ERROR(invalid_argument, "is on cpu and the stream is on cuda:1", fill(Second, OnCpu, 1));
  EXPECT_FALSE(device::cuda(0).can_access(device::cuda(1)));
  EXPECT_ERROR(unsupported, "cuda:0 cannot reach the memory of cuda:1",
               device::cuda(0).enable_access(device::cuda(1)));
}

PROCESS_TEST(Peers, ReachEveryKindOnceEnabled) {
  device Owner = device::cuda(0), User = device::cuda(1);
  stream Own(Owner), S(User);
  Program &P = increment();
  auto Data = buffer<int>::from_host(Own, {0});
  growable_buffer<int> Early(Owner, 1 << 20);
  Early.resize(1);
  EXPECT_ERROR(invalid_launch, "is on cuda:0", P.launch(S, {}, None, Data));
  User.enable_access(Owner);
  User.enable_access(Owner);
  growable_buffer<int> Late(Owner, 1);
  Late.resize(1);
  Early.resize(1 << 20);
  EXPECT_THAT(state().PoolUsers, ElementsAre(1));
  EXPECT_EQ(state().MappedFor[1], 6U << 20);
  P.launch(S, {}, Late, Data);
  EXPECT_THAT(Data.to_vector(S), ElementsAre(1));
  EXPECT_ERROR(invalid_launch, "is on cuda:1", P.launch(Own, {}, None, buffer<int>::zeroed(S, 1)));
}

PROCESS_TEST(HostBuffers, OutliveTheWorkOfAllGpus) {
  stream First(device::cuda(0)), Second(device::cuda(1));
  Program &P = increment();
  auto Pinned = pinned_buffer<int>::zeroed(device(), 1);
  auto Managed = managed_buffer<int>::zeroed(device(), 1);
  const int *PinnedMemory = Pinned.data(), *ManagedMemory = Managed.data();
  state().Stalled = true;
  Managed.prefetch(Second);
  P.launch(Second, {}, Pinned, Managed);
  Managed.prefetch_to_host(Second);
  EXPECT_THAT(state().Prefetches, ElementsAre(1, -1));
  const unsigned Waits = state().HostWaits;
  Pinned = {};
  Managed = {};
  EXPECT_EQ(state().HostWaits, Waits);
  EXPECT_TRUE(fake::isAllocated(ManagedMemory));
  EXPECT_NE(pinned_buffer<int>::zeroed(device(), 1).data(), PinnedMemory);
  EXPECT_TRUE(isReleased(ManagedMemory));
}

PROCESS_TEST(HostBuffers, AreReusedRunOutAndRecover) {
  state().PinnableBytes = 5 << 20;
  stream S;
  const unsigned Before = state().HostAllocations;
  for (int Round = 0; Round < 100; ++Round)
    EXPECT_EQ(pinned_buffer<char>::uninitialized(device(), (2 << 20) - Round).empty(), false);
  EXPECT_EQ(state().HostAllocations, Before + 1);
  auto Held = pinned_buffer<char>::uninitialized(device(), 4 << 20);
  fill(S, Held, 1);
  EXPECT_ERROR(out_of_memory, "cannot pin 2097152 bytes",
               pinned_buffer<char>::uninitialized(device(), 2 << 20));
  fill(S, Held, 2);
  state().Stalled = true;
  Held = {};
  EXPECT_EQ(pinned_buffer<char>::uninitialized(device(), 2 << 20).size(), 2U << 20);
}

PROCESS_TEST(Leftovers, AreFreedOnlyOnceTheGpusAreIdle) {
  constexpr std::size_t Large = 65 << 20;
  stream Other(device::cuda(1));
  auto Data = buffer<int>::zeroed(Other, 1);
  Other.sync();
  const std::size_t PinnedBefore = state().PinnedBytes;
  auto Managed = managed_buffer<int>::zeroed(device(), 1);
  const int *ManagedMemory = Managed.data();
  growable_buffer<int> Growable(device(), 1);
  Growable.resize(1);
  auto Pinned = pinned_buffer<char>::uninitialized(device(), Large);
  const char *PinnedMemory = Pinned.data();
  Pinned = {};
  Pinned = pinned_buffer<char>::uninitialized(device(), Large - 1);
  EXPECT_EQ(Pinned.data(), PinnedMemory);

  // The work that they must outlive ends, and later work does not.
  state().Stalled = true;
  fill(Other, Data, 1);
  Managed = {};
  Growable = {};
  Pinned = {};
  const event Used = Other.record();
  constexpr std::string_view Ptx = ".version 7.0";
  (void)cuda_module::from_memory(device(), Ptx.data(), Ptx.size());
  fill(Other, Data, 2);
  Used.sync();
  state().Stalled = false;
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_TRUE(fake::eventually([&] {
    EXPECT_TRUE(fake::isAllocated(ManagedMemory) && fake::isAllocated(PinnedMemory));
    EXPECT_EQ(state().Reservations, 1U);
    EXPECT_EQ(state().Unloads, 0U);
    return true;
  }));

  Other.sync();
  EXPECT_TRUE(fake::eventually([&] {
    return !fake::isAllocated(ManagedMemory) && state().Reservations == 0 && state().Unloads == 1 &&
           state().PinnedBytes == PinnedBefore;
  }));
}

PROCESS_TEST(Leftovers, WaitForTheEndOfARecording) {
  auto Managed = managed_buffer<int>::zeroed(device(), 1);
  const int *Memory = Managed.data();
  const graph Recorded(on_stream([&](stream &) {
    Managed = {};
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    EXPECT_TRUE(fake::isAllocated(Memory));
  }));
  EXPECT_TRUE(isReleased(Memory));
}

PROCESS_TEST(Leftovers, MakeRoomWhenMemoryIsShort) {
  state().PinnableBytes = 150 << 20;
  EXPECT_FALSE(pinned_buffer<char>::uninitialized(device(), 65 << 20).empty());
  EXPECT_FALSE(pinned_buffer<char>::uninitialized(device(), 90 << 20).empty());
}

PROCESS_TEST(GrowableBuffers, RunOutAndRecover) {
  stream S;
  growable_buffer<char> Data(device(), std::size_t{1} << 34);
  Data.resize(40 << 20);
  EXPECT_ERROR(out_of_memory, "no room for 25165824 bytes", Data.resize(63 << 20));
  const std::size_t Free = device().free_memory();
  for (const char *Call : {"cuMemMap", "cuMemSetAccess"}) {
    fake::failNext(Call, Result::InvalidValue);
    EXPECT_ERROR(driver, Call, Data.resize(50 << 20));
    EXPECT_EQ(device().free_memory(), Free);
  }
  EXPECT_EQ(Data.size(), 40U << 20);
  Data.resize(50 << 20);
  fill(S, Data, 1);
  state().Stalled = true;
  Data = {};
  EXPECT_EQ(buffer<char>::uninitialized(S, 60 << 20).size(), 60U << 20);
  EXPECT_EQ(state().Reservations, 0U);
}

PROCESS_TEST(GrowableBuffers, AndManagedOnesNeedSupport) {
  state().HasVirtualMemory = false;
  EXPECT_ERROR(unsupported, "no virtual memory", growable_buffer<int>(device(), 1));
  EXPECT_ERROR(unsupported, "no managed memory", managed_buffer<int>::zeroed(device(), 1));
}

PROCESS_TEST(Blocks, KeepMemoryPastTheirBuffer) {
  stream S;
  auto Data = buffer<int>::zeroed(S, 4);
  const int *Memory = Data.data();
  auto Held = rt::findBlock(Memory + 3);
  EXPECT_FALSE(rt::findBlock(Memory + 4));
  Data = {};
  fake::runEverything();
  EXPECT_TRUE(fake::isAllocated(Memory));
  EXPECT_EQ(rt::findBlock(Memory), Held);
  Held.reset();
  EXPECT_FALSE(rt::findBlock(Memory));
  EXPECT_TRUE(isReleased(Memory));
}

PROCESS_TEST(Blocks, OfAllKindsMayOutliveTheDriver) {
  // These exist before the driver starts, so their destructors run after it has shut down.
  static pinned_buffer<int> Pinned;
  static managed_buffer<int> Managed;
  static growable_buffer<int> Growable;
  static event Last;
  stream S;
  Pinned = pinned_buffer<int>::zeroed(device(), 1);
  Managed = managed_buffer<int>::zeroed(device(), 1);
  Growable = growable_buffer<int>(device(), 1);
  Growable.resize(1);
  copy(S, Pinned, Growable);
  Last = S.record();
}

} // namespace
} // namespace cxo::test
