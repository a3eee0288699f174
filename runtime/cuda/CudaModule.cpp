#include "runtime/cuda/CudaModule.h"

#include "runtime/cuda/ChooseCode.h"
#include "runtime/cuda/ReadyForms.h"
#include "runtime/cuda/Specializer.h"

#include <algorithm>

namespace cxo::rt::cuda {
namespace {

/// For the driver's `printf` and `malloc`, and for reporting a fault.
constexpr std::size_t SystemStackBytes = 2048;
/// Merged blocks pay only while they still give each multiprocessor this many threads.
constexpr std::uint64_t FillingThreads = 4096;

[[noreturn]] void failForNoCode(const CudaDevice &Gpu, const abi::Image &Image) {
  std::string Present;
  for (const abi::Code &Code : Image.Codes)
    if (Code.Kind != abi::FormList)
      Present += concat(Present.empty() ? "" : ", ", codeName(Code));
  fail(error_kind::unsupported, Image.File, " has no code for ", Gpu.Info.Name, ", which is sm_",
       Gpu.Info.Arch, "; it has ", Present.empty() ? "code only for the CPU device" : Present,
       "; add sm_", Gpu.Info.Arch, " to its architectures");
}

} // namespace

CudaModule::CudaModule(CudaDevice &Gpu, abi::Image &Image)
    : Module(Gpu, Image), Gpu(Gpu), Functions(Image.Kernels.Size), Tiles(Gpu, Image) {
  if (Image.Codes.Size == 0 &&
      std::ranges::any_of(Image.Kernels, [](const abi::Kernel &K) { return K.Tiles.Size != 0; }))
    return;
  const std::vector<const abi::Code *> Candidates = chooseCode(Image.Codes, Gpu.Info.Arch);
  if (Candidates.empty())
    failForNoCode(Gpu, Image);

  const CudaDevice::Scope Current(Gpu);
  std::string Reasons;
  for (const abi::Code *Each : Candidates) {
    auto [Status, Handle, Log] = Gpu.loadModule(Each->Bytes.Data);
    if (Status == Result::Success) {
      Loaded = Handle;
      Code = Each;
      return;
    }
    Reasons += concat("\n", codeName(*Each), ": ", Gpu.Api.describe(Status));
    if (Status == Result::UnsupportedPtxVersion)
      Reasons += "; update the driver, or build with an older CUDA toolkit";
    Reasons += Log;
  }
  fail(error_kind::unsupported, "the NVIDIA driver, which is for CUDA ", Gpu.Api.versionName(),
       ", cannot load the kernels of ", Image.File, " on ", Gpu.Info.Name, Reasons);
}

void *CudaModule::addressOf(const abi::Variable &Variable) {
  if (!Loaded)
    return nullptr;
  const CudaDevice::Scope Current(Gpu);
  Address Memory = 0;
  std::size_t Size = 0;
  const Result Status = Gpu.Api.cuModuleGetGlobal(&Memory, &Size, Loaded, Variable.Symbol);
  if (Status == Result::NotFound)
    return nullptr;
  Gpu.check(Status, "cuModuleGetGlobal");
  return toPointer(Memory);
}

unsigned CudaModule::attribute(FunctionHandle Handle, FunctionAttribute Which) {
  int Value = 0;
  Gpu.check(Gpu.Api.cuFuncGetAttribute(&Value, Which, Handle), "cuFuncGetAttribute");
  return Value;
}

void CudaModule::find(Function &Entry, const abi::Kernel &Kernel) {
  const std::scoped_lock Guard(Lock);
  if (Entry.Handle)
    return;
  FunctionHandle Handle = nullptr;
  const Result Status = Gpu.Api.cuModuleGetFunction(&Handle, Loaded, Kernel.Symbol);
  if (Status == Result::NotFound)
    refuse(error_kind::unsupported, Kernel.Name, "it is missing from the code for sm_",
           Gpu.Info.Arch, " in ", Image.File);
  Gpu.check(Status, "cuModuleGetFunction");
  Entry.MaxThreads = attribute(Handle, FunctionAttribute::MaxThreadsPerBlock);
  Entry.StaticShared = attribute(Handle, FunctionAttribute::SharedSizeBytes);
  Entry.LocalBytes = attribute(Handle, FunctionAttribute::LocalSizeBytes);
  Entry.DynamicShared = attribute(Handle, FunctionAttribute::MaxDynamicSharedSizeBytes);
  std::vector<EntryPoint> Variants;
  for (const abi::Variant &Each : Kernel.Variants) {
    if (Each.Trial || Each.Arch != Code->Arch || Each.Suffix != Code->Suffix)
      continue;
    FunctionHandle Other = nullptr;
    Gpu.check(Gpu.Api.cuModuleGetFunction(&Other, Loaded, Each.Symbol), "cuModuleGetFunction");
    Variants.push_back({Other, Each.Merged, Each.Axis,
                        attribute(Other, FunctionAttribute::MaxThreadsPerBlock),
                        Each.Faultless != 0});
  }
  for (const EntryPoint &Each : Variants)
    Entry.LocalBytes =
        std::max(Entry.LocalBytes, attribute(Each.Handle, FunctionAttribute::LocalSizeBytes));
  Entry.Variants = std::move(Variants);
  // A copy of a function would have another address, and a frame of another size.
  Entry.Special =
      !(Kernel.GpuFlags & detail::unbounded_stack) &&
      (Kernel.Special.Size || std::ranges::any_of(Kernel.Variants, &abi::Variant::Trial));
  if (Entry.Special && Gpu.specializer().wasEverEnabled())
    Entry.Forms = loadReadyForms(*this, Kernel, {Handle});
  Entry.Handle = Handle;
}

bool CudaModule::suits(const EntryPoint &Variant, const Launch &Work) const {
  const std::uint64_t Threads = volume(Work.Block);
  if (Threads > Variant.MaxThreads)
    return false;
  if (Variant.Merged == 1)
    return true;
  return takesMerging(Work) &&
         volume(Work.Grid) / Variant.Merged >= Gpu.Info.Multiprocessors * FillingThreads / Threads;
}

void CudaModule::setAttribute(const Function &Entry, FunctionAttribute Which, unsigned Value) {
  const auto Set = [&](FunctionHandle Handle) {
    Gpu.check(Gpu.Api.cuFuncSetAttribute(Handle, Which, static_cast<int>(Value)),
              "cuFuncSetAttribute");
  };
  Set(Entry.Handle);
  for (const EntryPoint &Each : Entry.Variants)
    if (Each.Merged == 1)
      Set(Each.Handle);
  // A form that lacks it fails to launch, and gives way to the kernel.
  for (const ReadyForm &Each : Entry.Forms)
    if (Each.Entry.Merged == 1)
      Gpu.Api.cuFuncSetAttribute(Each.Entry.Handle, Which, static_cast<int>(Value));
}

/// The limit only rises, so that no thread lowers it under another's launch.
void CudaModule::allowShared(Function &Entry, const abi::Kernel &Kernel,
                             std::uint32_t SharedBytes) {
  const std::size_t Room = Gpu.Info.Max.SharedBytes;
  if (Entry.StaticShared + SharedBytes > Room)
    refuse(error_kind::invalid_launch, Kernel.Name, "it needs ", Entry.StaticShared,
           " bytes of static and ", SharedBytes, " of dynamic shared memory, and a block on ",
           Gpu.Info.Id, " has ", Room);
  const std::scoped_lock Guard(Lock);
  if (SharedBytes <= Entry.DynamicShared)
    return;
  setAttribute(Entry, FunctionAttribute::MaxDynamicSharedSizeBytes, SharedBytes);
  Entry.DynamicShared = SharedBytes;
}

CudaModule::Function &CudaModule::fit(std::uint64_t KernelIndex, dim3 Block,
                                      std::uint32_t SharedBytes) {
  const abi::Kernel &Kernel = Image.Kernels[KernelIndex];
  Function &Entry = Functions[KernelIndex];
  if (!Entry.Handle) [[unlikely]]
    find(Entry, Kernel);

  if (volume(Block) > Entry.MaxThreads) [[unlikely]]
    refuse(error_kind::invalid_launch, Kernel.Name, "with ",
           attribute(Entry.Handle, FunctionAttribute::NumRegs), " registers a thread, a block on ",
           Gpu.Info.Id, " holds ", Entry.MaxThreads, " threads, and the block is ", Block,
           "; use a smaller block, or give the kernel [[cxo::launch_bounds(", volume(Block), ")]]");
  if (SharedBytes > Entry.DynamicShared) [[unlikely]]
    allowShared(Entry, Kernel, SharedBytes);
  return Entry;
}

unsigned CudaModule::occupancy(std::uint64_t KernelIndex, dim3 Block, std::uint32_t SharedBytes) {
  const CudaDevice::Scope Current(Gpu);
  const auto BlocksOf = [&](FunctionHandle Handle) {
    int Blocks = 0;
    Gpu.check(Gpu.Api.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                  &Blocks, Handle, static_cast<int>(volume(Block)), SharedBytes),
              "cuOccupancyMaxActiveBlocksPerMultiprocessor");
    return Blocks;
  };
  // Blocks that wait for one another must fit whichever entry point runs.
  const Function &Entry = fit(KernelIndex, Block, SharedBytes);
  int Fewest = BlocksOf(Entry.Handle);
  for (const EntryPoint &Each : Entry.Variants)
    if (Each.Merged == 1 && volume(Block) <= Each.MaxThreads)
      Fewest = std::min(Fewest, BlocksOf(Each.Handle));
  return Fewest;
}

EntryPoint CudaModule::prepare(const Launch &Work) {
  Function &Entry = fit(Work.Descriptor.Index, Work.Block, Work.SharedBytes);
  if (volume(Work.Cluster) > PortableClusterBlocks && !Entry.LargeClusters) [[unlikely]] {
    setAttribute(Entry, FunctionAttribute::NonPortableClusterSizeAllowed, 1);
    Entry.LargeClusters = true;
  }
  return entryFor(Work, /*Merging=*/true);
}

EntryPoint CudaModule::entryFor(const Launch &Work, bool Merging) const {
  const Function &Entry = Functions[Work.Descriptor.Index];
  if (takesVariants(Work))
    for (auto Each = Entry.Variants.rbegin(); Each != Entry.Variants.rend(); ++Each)
      if ((Merging || Each->Merged == 1) && suits(*Each, Work))
        return *Each;
  return {Entry.Handle, 1, 0, Entry.MaxThreads, Work.Kernel.Faultless != 0};
}

void CudaModule::check(const Launch &Work) {
  const CudaDevice::Scope Current(Gpu);
  if (Work.Kernel.Tiles.Size != 0) {
    Tiles.choose(Work.Descriptor.Index, nullptr);
    return;
  }
  prepare(Work);
  if (Work.Cooperative && volume(Work.Grid) > residentBlocks(Work))
    refuseCooperative(Work);
}

unsigned CudaModule::residentBlocks(const Launch &Work) {
  return occupancy(Work.Descriptor.Index, Work.Block, Work.SharedBytes) * Gpu.Info.Multiprocessors;
}

void CudaModule::refuseCooperative(const Launch &Work) {
  refuse(error_kind::invalid_launch, Work.Kernel.Name,
         "the blocks of a cooperative launch must all run at once; ", Gpu.Info.Id,
         " holds at most ", residentBlocks(Work), " of them, and the grid is ", Work.Grid);
}

// A function checks the stack once it has its frame, and may then call one that does not check.
std::size_t CudaModule::stackNeeded(const Launch &Work, std::size_t Growth) const {
  return Functions[Work.Descriptor.Index].LocalBytes + Growth +
         std::size_t{2} * Code->LargestFrame + SystemStackBytes;
}

} // namespace cxo::rt::cuda
