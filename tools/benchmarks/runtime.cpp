// What the runtime adds to the driver: launches and pinned copies, each beside the raw call.
//
// The two take turns in one process, and the median counts. Fails if a result is
// wrong or a launch allocates.
#include "runtime/cuda/Driver.h"

#include <cxo/copy.hpp>
#include <cxo/cxo.hpp>
#include <cxo/host_buffer.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <numeric>
#include <vector>

namespace {

namespace cuda = cxo::rt::cuda;
using Clock = std::chrono::steady_clock;

thread_local std::size_t Allocations = 0;

constexpr unsigned Threads = 256;

/// The peer of `accumulate`, without its checks.
constexpr const char *RawPtx = R"(.version 7.0
.target sm_80
.address_size 64
.visible .entry accumulate(.param .u64 a, .param .u64 b, .param .u64 c, .param .u32 n) {
  .reg .pred past;
  .reg .b32 i, count, block, width, x, y, z;
  .reg .b64 pa, pb, pc;
  mov.u32 i, %tid.x;
  mov.u32 block, %ctaid.x;
  mov.u32 width, %ntid.x;
  mad.lo.u32 i, block, width, i;
  ld.param.u32 count, [n];
  setp.ge.u32 past, i, count;
  @past ret;
  ld.param.u64 pa, [a];
  ld.param.u64 pb, [b];
  ld.param.u64 pc, [c];
  mad.wide.u32 pa, i, 4, pa;
  mad.wide.u32 pb, i, 4, pb;
  mad.wide.u32 pc, i, 4, pc;
  ld.global.nc.u32 x, [pa];
  ld.global.nc.u32 y, [pb];
  ld.global.u32 z, [pc];
  mad.lo.u32 z, x, y, z;
  st.global.u32 [pc], z;
  ret;
})";

void require(bool Holds, const char *What) {
  if (Holds)
    return;
  std::fprintf(stderr, "error: %s\n", What);
  std::exit(1);
}

void check(cuda::Result Status) {
  require(Status == cuda::Result::Success, "a driver call failed");
}

double microsecondsSince(Clock::time_point Start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - Start).count();
}

/// Each contender returns its time. The first turn warms up, and the order changes every turn.
void compare(const char *Case, int Turns, auto Ours, auto Raw) {
  std::vector<double> Times[2];
  for (int Turn = 0; Turn <= Turns; ++Turn)
    for (const int Which : {Turn % 2, 1 - Turn % 2})
      if (const double Time = Which == 0 ? Ours() : Raw(); Turn > 0)
        Times[Which].push_back(Time);
  for (const int Which : {0, 1}) {
    std::ranges::sort(Times[Which]);
    std::printf("%s | %s | %.4f\n", Case, Which ? "driver" : "cxo", Times[Which][Turns / 2]);
  }
}

} // namespace

void *operator new(std::size_t Size) {
  ++Allocations;
  if (void *Memory = std::malloc(Size ? Size : 1))
    return Memory;
  throw std::bad_alloc();
}
void operator delete(void *Memory) noexcept { std::free(Memory); }
void operator delete(void *Memory, std::size_t) noexcept { std::free(Memory); }

[[cxo::kernel]] void accumulate(cxo::slice<const int> A, cxo::slice<const int> B,
                                cxo::disjoint_slice<int> C) {
  auto Index = cxo::thread::index_1d();
  if (int *Sum = C.get(Index))
    *Sum += A[Index] * B[Index];
}

namespace {

void measureLaunches(const cuda::Driver &Api, cxo::stream &Stream, cuda::StreamHandle RawStream) {
  const auto Ones = cxo::buffer<int>::from_host(Stream, std::vector<int>(Threads, 1));
  auto Sums = cxo::buffer<int>::zeroed(Stream, Threads);
  auto RawSums = cxo::buffer<int>::zeroed(Stream, Threads);
  cuda::ModuleHandle Module = nullptr;
  cuda::FunctionHandle Function = nullptr;
  check(Api.cuModuleLoadDataEx(&Module, RawPtx, 0, nullptr, nullptr));
  check(Api.cuModuleGetFunction(&Function, Module, "accumulate"));

  auto Ours = [&] {
    cxo::launch<accumulate>(Stream, cxo::launch_config::for_elements(Threads), Ones, Ones, Sums);
  };
  auto Raw = [&] {
    const int *In = Ones.data();
    int *Out = RawSums.data();
    unsigned Count = Threads;
    void *Arguments[] = {&In, &In, &Out, &Count};
    check(Api.cuLaunchKernel(Function, 1, 1, 1, Threads, 1, 1, 0, RawStream, Arguments, nullptr));
  };
  Ours();
  Stream.sync();
  Raw();

  int Launched = 1;
  auto Measure = [&](const char *Case, int Turns, int Launches, bool UntilDone) {
    auto Time = [&](auto Launch, auto Wait) {
      const std::size_t Before = Allocations;
      const Clock::time_point Start = Clock::now();
      for (int Count = 0; Count < Launches; ++Count)
        Launch();
      const double Queued = microsecondsSince(Start);
      require(Allocations == Before, "a launch allocated memory");
      Wait();
      return (UntilDone ? microsecondsSince(Start) : Queued) / Launches;
    };
    compare(
        Case, Turns, [&] { return Time(Ours, [&] { Stream.sync(); }); },
        [&] { return Time(Raw, [&] { check(Api.cuStreamSynchronize(RawStream)); }); });
    Launched += (Turns + 1) * Launches;
  };
  // A burst is too short to fill the driver's queue, so it shows the host's time alone.
  Measure("launch, the host's time in bursts of 200", 301, 200, false);
  Measure("launch, 10000 in a row until done", 41, 10'000, true);
  Measure("launch, one and its wait", 2001, 1, true);

  const std::vector<int> Wanted(Threads, Launched);
  require(Sums.to_vector(Stream) == Wanted && RawSums.to_vector(Stream) == Wanted,
          "a kernel's sums are wrong");
}

void measureCopies(const cuda::Driver &Api, cxo::stream &Stream, cuda::StreamHandle RawStream,
                   std::size_t MiB, int Turns) {
  const std::size_t Size = MiB << 20, Count = Size / sizeof(int);
  auto Host = cxo::pinned_buffer<int>::uninitialized(Stream.get_device(), Count);
  auto Data = cxo::buffer<int>::uninitialized(Stream, Count);
  void *RawHost = nullptr;
  cuda::Address RawData = 0;
  check(Api.cuMemHostAlloc(&RawHost, Size, 0));
  check(Api.cuMemAlloc(&RawData, Size));
  std::iota(Host.begin(), Host.end(), 0);
  std::ranges::copy(Host, static_cast<int *>(RawHost));

  auto Measure = [&](const char *Direction, auto Ours, auto Raw) {
    auto Time = [](auto Copy, auto Wait) {
      const Clock::time_point Start = Clock::now();
      Copy();
      Wait();
      return microsecondsSince(Start);
    };
    char Case[64];
    std::snprintf(Case, sizeof Case, "copy, %zu MiB %s the GPU", MiB, Direction);
    compare(
        Case, Turns, [&] { return Time(Ours, [&] { Stream.sync(); }); },
        [&] { return Time(Raw, [&] { check(Api.cuStreamSynchronize(RawStream)); }); });
  };
  Measure(
      "to", [&] { cxo::copy(Stream, Host, Data); },
      [&] { check(Api.cuMemcpyHtoDAsync(RawData, RawHost, Size, RawStream)); });
  std::ranges::fill(Host, -1);
  std::fill_n(static_cast<int *>(RawHost), Count, -1);
  Measure(
      "from", [&] { cxo::copy(Stream, Data, Host); },
      [&] { check(Api.cuMemcpyDtoHAsync(RawHost, RawData, Size, RawStream)); });

  for (std::size_t Index = 0; Index < Count; ++Index)
    require(std::cmp_equal(Host[Index], Index) && static_cast<int *>(RawHost)[Index] == Host[Index],
            "a copy is wrong");
  check(Api.cuMemFree(RawData));
  check(Api.cuMemFreeHost(RawHost));
}

} // namespace

int main() {
  cxo::stream Stream(cxo::device::cuda());
  const cuda::Driver &Api = *cuda::loadDriver().release();
  cuda::StreamHandle RawStream = nullptr;
  check(Api.cuStreamCreateWithPriority(&RawStream, cuda::StreamNonBlocking, 0));
  measureLaunches(Api, Stream, RawStream);
  measureCopies(Api, Stream, RawStream, 4, 201);
  measureCopies(Api, Stream, RawStream, 256, 21);
}
