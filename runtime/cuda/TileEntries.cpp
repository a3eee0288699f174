#include "runtime/cuda/TileEntries.h"

#include "runtime/cuda/CudaModule.h"
#include "runtime/cuda/CudaStream.h"

#include <algorithm>
#include <cstring>

namespace cxo::rt::cuda {
namespace {

void *addressOf(const abi::TileArgument &Piece, void *const *Arguments) {
  return static_cast<char *>(Arguments[Piece.ParamIndex]) + Piece.Offset;
}

bool serves(const abi::TileCode &Code, void *const *Arguments) {
  return !Arguments || std::ranges::all_of(Code.Arguments, [&](const abi::TileArgument &Piece) {
    std::uint64_t Value = 0;
    std::memcpy(&Value, addressOf(Piece, Arguments), Piece.Size);
    return Value % Piece.Multiple == 0 && Value >= Piece.Least && Value <= Piece.Most;
  });
}

} // namespace

TileEntries::TileEntries(CudaDevice &Gpu, const abi::Image &Image) : Gpu(Gpu), Image(Image) {
  for (const abi::Kernel &Kernel : Image.Kernels)
    Handles.emplace_back(Kernel.Tiles.Size);
}

TileEntries::Entry TileEntries::choose(std::uint64_t KernelIndex, void *const *Arguments) {
  const abi::Kernel &Kernel = Image.Kernels[KernelIndex];
  const unsigned Arch = Gpu.Info.Arch;
  const abi::TileCode *Best = nullptr;
  for (const abi::TileCode &Code : Kernel.Tiles) {
    // From sm_90 on, these cubins use what only their own architecture has.
    const bool Runs = Code.Arch == Arch || (Arch < 90 && Code.Arch < Arch);
    if (Runs && (!Best || Code.Arch > Best->Arch) && serves(Code, Arguments))
      Best = &Code;
  }
  if (!Best)
    refuse(error_kind::unsupported, Kernel.Name, "it has no code for ", Gpu.Info.Name,
           ", and tile kernels are compiled only ahead of time; add sm_", Arch,
           " to the architectures of ", Image.File);

  std::atomic<FunctionHandle> &Handle = Handles[KernelIndex][Best - Kernel.Tiles.Data];
  if (!Handle) [[unlikely]] {
    const std::scoped_lock Guard(Lock);
    if (!Handle)
      Handle = load(Kernel, *Best);
  }
  return {*Best, Handle};
}

FunctionHandle TileEntries::load(const abi::Kernel &Kernel, const abi::TileCode &Code) {
  ModuleHandle Loaded = nullptr;
  const Result Status = Gpu.Api.cuModuleLoadDataEx(&Loaded, Code.Cubin.Data, 0, nullptr, nullptr);
  if (isFatal(Status) || Status == Result::OutOfMemory)
    Gpu.raise(Status, "cuModuleLoadDataEx");
  if (Status != Result::Success)
    refuse(error_kind::unsupported, Kernel.Name, "the NVIDIA driver, which is for CUDA ",
           Gpu.Api.versionName(), ", cannot load it, and tile kernels need one for 13.0 or later: ",
           Gpu.Api.describe(Status));
  FunctionHandle Handle = nullptr;
  Gpu.check(Gpu.Api.cuModuleGetFunction(&Handle, Loaded, Kernel.Symbol), "cuModuleGetFunction");
  // Only the cubin knows whether it has clusters of 16 blocks.
  if (Code.Arch >= 90)
    Gpu.check(
        Gpu.Api.cuFuncSetAttribute(Handle, FunctionAttribute::NonPortableClusterSizeAllowed, 1),
        "cuFuncSetAttribute");
  return Handle;
}

void CudaStream::launchTiles(const Launch &Work) {
  auto [Code, Function] =
      static_cast<CudaModule &>(Work.Code).tiles().choose(Work.Descriptor.Index, Work.Arguments);
  std::vector<void *> Pieces;
  Pieces.reserve(Code.Arguments.Size + 3);
  for (const abi::TileArgument &Piece : Code.Arguments)
    Pieces.push_back(addressOf(Piece, Work.Arguments));

  const std::scoped_lock Guard(Order);
  Ticket Admitted = admitKernel(Code.Faultless != 0);
  std::uint64_t Tag = toAddress(&Work.Descriptor) | Admitted.TagBits;
  // Another stream may pass its fault on to this one, number and all.
  static std::atomic<std::uint32_t> Launches;
  std::uint32_t Number = Launches++ | 1U << 31;
  Pieces.insert(Pieces.end(), {&Admitted.State, &Tag, &Number});
  // The cubin says how many threads make a block, and how many of those a cluster.
  const Result Status = Api.cuLaunchKernel(Function, Work.Grid.x, Work.Grid.y, Work.Grid.z, 1, 1, 1,
                                           0, Handle, Pieces.data(), nullptr);
  if (Status != Result::Success) [[unlikely]]
    explainRefusal(Work, Status);
  ++Queued;
}

} // namespace cxo::rt::cuda
