// The checks of `cxo::copy` and `cxo::fill`.
#include "runtime/Access.h"
#include "runtime/Memory.h"
#include "runtime/Profiler.h"
#include "runtime/cpu/CpuDevice.h"

#include <cxo/copy.hpp>

#include <utility>

namespace cxo {
namespace {

using namespace rt;
using detail::region;

std::string describeShape(const region &Part) {
  return Part.rows == 1 ? concat(Part.cols, " elements")
                        : concat(Part.rows, " rows of ", Part.cols, " elements");
}

/// From the first byte to just past the last.
std::size_t extentOf(const region &Part, std::size_t ElementSize) {
  std::size_t Size = 0;
  if (__builtin_mul_overflow(Part.rows - 1, Part.stride, &Size) ||
      __builtin_add_overflow(Size, Part.cols, &Size) ||
      __builtin_mul_overflow(Size, ElementSize, &Size))
    fail(error_kind::invalid_argument, "no memory can hold ", describeShape(Part));
  return Size;
}

bool overlap(const region &A, const region &B, std::size_t ElementSize) {
  const auto First = reinterpret_cast<std::uintptr_t>(A.data);
  const auto Second = reinterpret_cast<std::uintptr_t>(B.data);
  if (First > Second)
    return overlap(B, A, ElementSize);
  if (Second - First >= extentOf(A, ElementSize))
    return false;
  if (A.rows == 1 || A.stride != B.stride)
    return true;
  // The rows of one may lie in the gaps between those of the other.
  const std::size_t Pitch = A.stride * ElementSize, Width = A.cols * ElementSize;
  const std::size_t Column = (Second - First) % Pitch;
  return Column < Width || Column + Width > Pitch;
}

/// The buffer that holds a region, or null if none does.
std::shared_ptr<const Block> locate(const region &Part, std::size_t ElementSize) {
  const std::size_t Extent = extentOf(Part, ElementSize);
  std::shared_ptr<const Block> Home = findBlock(Part.data);
  if (!Home)
    return nullptr;
  const std::size_t Offset = static_cast<const char *>(Part.data) - static_cast<char *>(Home->Data);
  if (Extent > Home->Size - Offset)
    fail(error_kind::invalid_argument, describeShape(Part), " from byte ", Offset,
         " on reach beyond their buffer of ", Bytes{Home->Size});
  return Home;
}

[[noreturn]] void refuseStream(const Block &Home, const Stream &On) {
  fail(error_kind::invalid_argument, "the buffer is on ", Home.Owner.Info.Id,
       " and the stream is on ", On.Owner.Info.Id);
}

/// The GPU in whose own memory a side of a copy is known to be, or null.
Device *gpuOf(const Block *Home, const Stream &On) {
  if (!Home || Home->onHost())
    return nullptr;
  if (!On.Owner.Info.IsGpu)
    refuseStream(*Home, On);
  if (&Home->Owner != &On.Owner)
    Home->Owner.SharesMemory = true;
  return &Home->Owner;
}

} // namespace

void detail::copy_region(stream &s, const region &from, const region &to,
                         std::size_t element_size) {
  Stream &On = access::get(s);
  for (const allocation *Owner : {from.owner, to.owner})
    if (Owner)
      checkAllocated(*Owner);
  if (from.rows != to.rows || from.cols != to.cols)
    fail(error_kind::invalid_argument, "cannot copy ", describeShape(from), " to ",
         describeShape(to));
  if (to.rows == 0 || to.cols == 0) {
    if (to.borrowed)
      On.sync();
    return;
  }

  const auto Source = locate(from, element_size), Target = locate(to, element_size);
  if (overlap(from, to, element_size))
    fail(error_kind::invalid_argument, "cannot copy between ranges that overlap");
  Transfer Work = {.To = const_cast<void *>(to.data),
                   .From = from.data,
                   .Width = to.cols * element_size,
                   .Rows = to.rows,
                   .ToPitch = to.stride * element_size,
                   .FromPitch = from.stride * element_size,
                   .ToDevice = gpuOf(Target.get(), On),
                   .FromDevice = gpuOf(Source.get(), On)};
  if (Work.ToPitch == Work.Width && Work.FromPitch == Work.Width)
    Work.Width *= std::exchange(Work.Rows, 1);

  // The CPU device releases memory at once, whatever a GPU is doing with it.
  auto OnCpu = [&](const auto &Home) {
    return Home && On.Owner.Info.IsGpu && !Home->Owner.Info.IsGpu;
  };
  const bool ToHost = to.borrowed || OnCpu(Target);
  if (ToHost)
    On.sync();
  profiled(On, [&] { return activityOf(Work); }, [&] { On.copy(Work); });
  if (ToHost || from.borrowed || OnCpu(Source))
    On.wait();
  for (std::size_t Row = 0; OnCpu(Target) && Row < Work.Rows; ++Row)
    static_cast<cpu::CpuDevice &>(Target->Owner)
        .wrote(static_cast<char *>(Work.To) + Row * Work.ToPitch, Work.Width);
}

void detail::fill_region(stream &s, const region &to, const void *element,
                         std::size_t element_size) {
  Stream &On = access::get(s);
  if (to.owner)
    checkAllocated(*to.owner);
  if (to.cols == 0)
    return;
  if (const auto Home = locate(to, element_size); Home && !Home->reachableFrom(On.Owner))
    refuseStream(*Home, On);
  profiled(On, Activity::Fill, to.cols * element_size, [&] {
    On.fill(const_cast<void *>(to.data), {static_cast<const std::byte *>(element), element_size},
            to.cols);
  });
}

} // namespace cxo
