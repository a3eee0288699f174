// The copies and fills of a stream on a GPU.
#include "runtime/HostCopy.h"
#include "runtime/Memory.h"
#include "runtime/cuda/CudaStream.h"

#include <algorithm>
#include <cstring>

namespace cxo::rt::cuda {
namespace {

constexpr int HostOrdinal = -1;

/// The shortest start of an element that gives all of it when repeated.
std::span<const std::byte> periodOf(std::span<const std::byte> Element) {
  for (std::size_t Size = 1; Size <= Element.size() / 2; ++Size)
    if (Element.size() % Size == 0 &&
        std::memcmp(Element.data(), Element.data() + Size, Element.size() - Size) == 0)
      return Element.first(Size);
  return Element;
}

template <class Word> Word repeat(std::span<const std::byte> Pattern) {
  Word Filled = {};
  for (std::size_t Offset = 0; Offset < sizeof Filled; Offset += Pattern.size())
    std::memcpy(reinterpret_cast<char *>(&Filled) + Offset, Pattern.data(), Pattern.size());
  return Filled;
}

bool isPinned(const void *Memory) {
  const std::shared_ptr<const Block> Home = findBlock(Memory);
  return Home && Home->Kind == MemoryKind::Pinned && Home->Owner.Info.IsGpu;
}

} // namespace

void CudaStream::fill(void *To, std::span<const std::byte> Element, std::size_t Count) {
  const CudaDevice::Scope Current(Gpu);
  const Address Start = toAddress(To);
  const std::size_t Size = Element.size() * Count;
  const std::span<const std::byte> Pattern = periodOf(Element);
  auto Fits = [&](std::size_t Period, std::size_t Unit) {
    return Period % Pattern.size() == 0 && Start % Unit == 0 && Size % Unit == 0;
  };

  if (Fits(1, 1)) {
    queued(Api.cuMemsetD8Async(Start, repeat<unsigned char>(Pattern), Size, Handle),
           "cuMemsetD8Async");
  } else if (Fits(4, 4)) {
    queued(Api.cuMemsetD32Async(Start, repeat<unsigned>(Pattern), Size / 4, Handle),
           "cuMemsetD32Async");
  } else if (Fits(2, 2)) {
    queued(Api.cuMemsetD16Async(Start, repeat<unsigned short>(Pattern), Size / 2, Handle),
           "cuMemsetD16Async");
  } else if (Fits(16, 8)) {
    Gpu.Kernels.fillWords(Handle, To, repeat<std::array<std::uint64_t, 2>>(Pattern), Size / 8);
    ++Queued;
  } else {
    fillByDoubling(To, Pattern, Size);
  }
}

/// The pattern travels in the commands themselves, so no host memory has to outlive the call.
void CudaStream::fillByDoubling(void *To, std::span<const std::byte> Pattern, std::size_t Size) {
  auto *First = static_cast<std::byte *>(To);
  for (std::size_t Offset = 0; Offset < Pattern.size();) {
    const bool Whole = toAddress(First + Offset) % 4 == 0 && Pattern.size() - Offset >= 4;
    const auto Piece = Pattern.subspan(Offset, Whole ? 4 : 1);
    fill(First + Offset, Piece, 1);
    Offset += Piece.size();
  }
  for (std::size_t Done = Pattern.size(); Done < Size; Done *= 2)
    copy({.To = First + Done, .From = First, .Width = std::min(Done, Size - Done)});
}

void CudaStream::copyRow(const Transfer &Whole, std::size_t Row) {
  const Address To = toAddress(Whole.To) + Row * Whole.ToPitch;
  const Address From = toAddress(Whole.From) + Row * Whole.FromPitch;
  // Only this call gets between the pools of two GPUs that cannot reach each other.
  if (Whole.ToDevice && Whole.FromDevice && Whole.ToDevice != Whole.FromDevice)
    queued(Api.cuMemcpyPeerAsync(To, static_cast<CudaDevice *>(Whole.ToDevice)->context(), From,
                                 static_cast<CudaDevice *>(Whole.FromDevice)->context(),
                                 Whole.Width, Handle),
           "cuMemcpyPeerAsync");
  else
    queued(Api.cuMemcpyAsync(To, From, Whole.Width, Handle), "cuMemcpyAsync");
}

void CudaStream::copy(const Transfer &Work) {
  const CudaDevice::Scope Current(Gpu);
  if (!Work.ToDevice && !Work.FromDevice && isPinned(Work.To) && isPinned(Work.From) &&
      !capturing())
    return copyWithinHost(*this, Work);
  auto Reaches = [&](const Device *Home) { return !Home || Home == &Gpu || Home->isOpenTo(Gpu); };
  if (Work.Rows > 1 && Reaches(Work.ToDevice) && Reaches(Work.FromDevice)) {
    const Copy2d Planar = {.From = {.Memory = toAddress(Work.From), .Pitch = Work.FromPitch},
                           .To = {.Memory = toAddress(Work.To), .Pitch = Work.ToPitch},
                           .Width = Work.Width,
                           .Rows = Work.Rows};
    // The driver may refuse any pitch that it did not choose itself.
    if (const Result Status = Api.cuMemcpy2DAsync(&Planar, Handle); Status != Result::InvalidValue)
      return queued(Status, "cuMemcpy2DAsync");
  }
  for (std::size_t Row = 0; Row < Work.Rows; ++Row)
    copyRow(Work, Row);
}

void CudaStream::prefetch(const void *Managed, std::size_t Size, bool ToHost) {
  const CudaDevice::Scope Current(Gpu);
  if (Gpu.has(DeviceAttribute::ConcurrentManagedAccess) && !capturing())
    queued(
        Api.cuMemPrefetchAsync(toAddress(Managed), Size, ToHost ? HostOrdinal : Gpu.Handle, Handle),
        "cuMemPrefetchAsync");
}

} // namespace cxo::rt::cuda
