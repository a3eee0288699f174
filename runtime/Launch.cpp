// The checks of a launch. The compiler relies on what they prove, so nothing is queued before all
// have passed. On the way to a launch they neither allocate nor lock.
#include "runtime/Access.h"
#include "runtime/Memory.h"
#include "runtime/Profiler.h"
#include "runtime/Tiles.h"
#include "runtime/Variables.h"

#include <cxo/launch.hpp>

#include <algorithm>
#include <cstring>

namespace cxo {
namespace {

using namespace rt;

template <class... Types>
[[noreturn]] void invalid(const abi::Kernel &Kernel, const Types &...Parts) {
  refuse(error_kind::invalid_launch, Kernel.Name, Parts...);
}

const abi::Kernel &kernelOf(const detail::kernel_descriptor &Descriptor) {
  if (const std::uint32_t Version = Descriptor.Image->Version; Version != abi::Version)
    fail(error_kind::unsupported, "a kernel's object has format ", Version,
         " and this runtime reads format ", abi::Version,
         "; link the program with the cxo that compiled it");
  return Descriptor.Image->Kernels[Descriptor.Index];
}

void checkOwners(const abi::Kernel &Kernel, const Device &Target,
                 const detail::allocation *const *Owners) {
  for (std::uint64_t Index = 0; Index < Kernel.Params.Size; ++Index) {
    if (!Owners[Index] || Owners[Index]->device == &Target || reaches(Target, *Owners[Index]))
      continue;
    const char *Name = Kernel.Params[Index].Name;
    invalid(Kernel, "the buffer for ",
            Name && *Name ? concat("'", Name, "'") : concat("parameter ", Index + 1),
            whyUnreached(Target, *Owners[Index]));
  }
}

struct Extent {
  std::uint64_t Begin, End;
};

Extent extentOf(const abi::Kernel &Kernel, const abi::SliceField &Field, void *const *Arguments) {
  struct {
    std::uint64_t Data, Size;
  } Slice = {};
  std::memcpy(&Slice, static_cast<const char *>(Arguments[Field.ParamIndex]) + Field.Offset,
              sizeof Slice);
  std::uint64_t End = 0;
  if (__builtin_mul_overflow(Slice.Size, Field.ElementSize, &End) ||
      __builtin_add_overflow(Slice.Data, End, &End))
    invalid(Kernel, "'", Field.Name, "' has ", Slice.Size, " elements, which no memory can hold");
  return {Slice.Data, End};
}

void checkOverlap(const abi::Kernel &Kernel, void *const *Arguments) {
  for (const abi::SliceField &Written : Kernel.Slices) {
    if (Written.Kind == abi::SliceKind::ReadOnly)
      continue;
    const Extent A = extentOf(Kernel, Written, Arguments);
    for (const abi::SliceField &Other : Kernel.Slices) {
      if (&Other == &Written || (Written.MayAlias && Other.MayAlias))
        continue;
      const Extent B = extentOf(Kernel, Other, Arguments);
      if (std::max(A.Begin, B.Begin) < std::min(A.End, B.End))
        invalid(Kernel, "the writable slice '", Written.Name, "' overlaps '", Other.Name, "'");
    }
  }
}

bool within(dim3 Dim, dim3 Max) { return Dim.x <= Max.x && Dim.y <= Max.y && Dim.z <= Max.z; }

void checkShape(const abi::Kernel &Kernel, const Properties &Info, const launch_config &Config) {
  const dim3 Grid = Config.grid, Block = Config.block;
  if (isTileKernel(Kernel)) [[unlikely]]
    checkTileLaunch(Kernel, Config);
  if (!within(Block, Info.Max.Block) || volume(Block) > Info.Max.BlockThreads)
    invalid(Kernel, "the block ", Block, " is too large: ", Info.Id, " takes up to ",
            Info.Max.Block, ", and ", Info.Max.BlockThreads, " threads in all");
  if (volume(Block) == 0)
    invalid(Kernel, "the block ", Block, " has no threads");
  if (!within(Grid, Info.Max.Grid))
    invalid(Kernel, "the grid ", Grid, " is too large: ", Info.Id, " takes up to ", Info.Max.Grid);
  if (Kernel.MaxThreads && volume(Block) > Kernel.MaxThreads)
    invalid(Kernel, "the block ", Block, " has more than the ", Kernel.MaxThreads,
            " threads of the kernel's launch bounds");

  if (const auto [X, Y, Z] = Kernel.Block; X != 0 && Block != dim3{X, Y, Z})
    invalid(Kernel, "it declares the block ", dim3{X, Y, Z}, " and the launch asks for ", Block);

  const std::uint32_t Flags = Kernel.GpuFlags | Kernel.CpuFlags;
  if ((Flags & detail::uses_index_2d) && (Grid.z > 1 || Block.z > 1))
    invalid(Kernel, "it uses cxo::thread::index_2d(), which needs a launch of depth 1, ",
            "and the grid is ", Grid, " and the block ", Block);
  if (Flags & detail::uses_index_1d)
    if (Grid.y > 1 || Grid.z > 1 || Block.y > 1 || Block.z > 1)
      invalid(Kernel, "it uses cxo::thread::index_1d(), which needs a one-dimensional launch, ",
              "and the grid is ", Grid, " and the block ", Block);

  const std::size_t Room = Info.Max.SharedBytes;
  if (Config.shared_bytes > Room || Kernel.SharedBytes > Room - Config.shared_bytes)
    invalid(Kernel, "it needs ", Kernel.SharedBytes, " bytes of static and ", Config.shared_bytes,
            " of dynamic shared memory, and a block on ", Info.Id, " has ", Room);
}

dim3 checkCluster(const abi::Kernel &Kernel, const Properties &Info, const launch_config &Config) {
  dim3 Cluster = Config.cluster;
  if (const auto [X, Y, Z] = Kernel.Cluster; X != 0) {
    const dim3 Declared = {X, Y, Z};
    if (Cluster != dim3() && Cluster != Declared)
      invalid(Kernel, "it declares the cluster ", Declared, " and the launch asks for ", Cluster);
    Cluster = Declared;
  }
  if (Cluster == dim3())
    return Cluster;

  const unsigned Max = Info.Max.ClusterBlocks;
  if (Max == 1)
    refuse(error_kind::unsupported, Kernel.Name, Info.Name, " has no clusters; they need sm_90");
  if (!within(Cluster, {Max, Max, Max}) || volume(Cluster) > Max || volume(Cluster) == 0)
    invalid(Kernel, "the cluster ", Cluster, " must have from 1 to ", Max, " blocks");
  const dim3 Grid = Config.grid;
  if (Grid.x % Cluster.x || Grid.y % Cluster.y || Grid.z % Cluster.z)
    invalid(Kernel, "the grid ", Grid, " is not a multiple of the cluster ", Cluster);
  return Cluster;
}

abi::CpuBlock shapeOf(const launch_config &Config, dim3 Cluster) {
  const auto Stored = [](dim3 Dim) { return abi::Dim3{Dim.x, Dim.y, Dim.z}; };
  abi::CpuBlock Shape = {};
  Shape.BlockDim = Stored(Config.block);
  Shape.GridDim = Stored(Config.grid);
  Shape.ClusterDim = Stored(Cluster);
  Shape.DynamicSharedBytes = Config.shared_bytes;
  return Shape;
}

void checkPreconditions(const abi::Image &Image, const abi::Kernel &Kernel,
                        const abi::CpuBlock &Shape, void *const *Arguments) {
  if (const std::uint32_t Failed = Kernel.Requires ? Kernel.Requires(&Shape, Arguments) : 0) {
    const abi::Site &Site = Image.Sites[Failed - 1];
    invalid(Kernel, "its precondition at ", Site.File, ":", Site.Line, " does not hold",
            *Site.Text ? ": " : "", Site.Text);
  }
}

std::uint32_t proveChecks(abi::Table<abi::Proof> Proofs, const abi::CpuBlock &Shape,
                          void *const *Arguments) {
  std::uint32_t Proved = Proofs.Size ? (1U << abi::ProofBits) - 1 : 0;
  for (const abi::Proof Each : Proofs)
    Proved &= Each(&Shape, Arguments);
  return Proved;
}

Launch describeLaunch(Device &Target, const detail::kernel_descriptor &Descriptor,
                      const launch_config &Config, dim3 Cluster, void **Arguments) {
  const abi::Kernel &Kernel = Descriptor.Image->Kernels[Descriptor.Index];
  const std::uint32_t Flags = Target.Info.IsGpu ? Kernel.GpuFlags : Kernel.CpuFlags;
  return {.Descriptor = Descriptor,
          .Kernel = Kernel,
          .Code = Target.moduleOf(*Descriptor.Image),
          .Flags = Flags,
          .Grid = Config.grid,
          .Block = Config.block,
          .Cluster = Cluster,
          .SharedBytes = static_cast<std::uint32_t>(Config.shared_bytes),
          .Cooperative = Config.cooperative || (Flags & detail::uses_grid_sync) != 0,
          .Arguments = Arguments};
}

} // namespace

const detail::device_state *detail::prepare_launch(device on, const kernel_descriptor *kernel,
                                                   launch_config &config) {
  Device &Target = access::use(on);
  const abi::Kernel &Kernel = kernelOf(*kernel);
  checkShape(Kernel, Target.Info, config);
  config.cluster = checkCluster(Kernel, Target.Info, config);
  const Launch Work = describeLaunch(Target, *kernel, config, config.cluster, nullptr);
  Work.Code.check(Work);
  return &Target;
}

void detail::launch_kernel(stream &s, const launch_plan &plan, void **arguments,
                           const allocation *const *owners, std::size_t count) {
  Stream &On = access::get(s);
  Device &Target = On.Owner;
  const abi::Kernel &Kernel = kernelOf(*plan.kernel);
  if (Kernel.Params.Size != count)
    invalid(Kernel, "it has ", Kernel.Params.Size, " parameters and was given ", count,
            " arguments");

  checkOwners(Kernel, Target, owners);
  checkOverlap(Kernel, arguments);
  dim3 Cluster = plan.config.cluster;
  if (plan.prepared_for != &Target) {
    checkShape(Kernel, Target.Info, plan.config);
    Cluster = checkCluster(Kernel, Target.Info, plan.config);
  }
  if (volume(plan.config.grid) == 0)
    return;
  const abi::CpuBlock Shape = shapeOf(plan.config, Cluster);
  checkPreconditions(*plan.kernel->Image, Kernel, Shape, arguments);

  Launch Work = describeLaunch(Target, *plan.kernel, plan.config, Cluster, arguments);
  Work.Proved =
      proveChecks(Target.Info.IsGpu ? Kernel.GpuProofs : Kernel.CpuProofs, Shape, arguments);
  if (!Work.Code.Settled[plan.kernel->Index].load(std::memory_order_acquire))
    Target.variables().prepare(Work.Code, plan.kernel->Index);
  profiled(On, [&] { return activityOf(Work); }, [&] { On.launch(Work); });
}

unsigned detail::resident_blocks(device on, const kernel_descriptor *kernel, dim3 block,
                                 std::size_t shared_bytes) {
  Device &Target = access::use(on);
  const abi::Kernel &Kernel = kernelOf(*kernel);
  if (isTileKernel(Kernel))
    refuse(error_kind::unsupported, Kernel.Name,
           "the blocks of a tile kernel have no occupancy to ask for; see [[cxo::tile_occupancy]]");
  checkShape(Kernel, Target.Info, {.block = block, .shared_bytes = shared_bytes});
  return Target.moduleOf(*kernel->Image).occupancy(kernel->Index, block, shared_bytes) *
         Target.Info.Multiprocessors;
}

unsigned detail::best_block_size(device on, const kernel_descriptor *kernel,
                                 std::size_t shared_bytes) {
  constexpr unsigned WarpSize = 32, Usual = 256;
  const abi::Kernel &Kernel = kernelOf(*kernel);
  const unsigned Most =
      Kernel.MaxThreads ? Kernel.MaxThreads : access::get(on).Info.Max.BlockThreads;
  auto Threads = [&](unsigned Size) {
    return std::uint64_t{Size} * resident_blocks(on, kernel, {Size}, shared_bytes);
  };

  unsigned Best = Kernel.Block.X ? Kernel.Block.X : std::min(WarpSize, Most);
  std::uint64_t BestThreads = Threads(Best);
  if (Kernel.Block.X)
    return Best;
  try {
    for (unsigned Size = 2 * WarpSize; Size <= Most; Size += WarpSize) {
      const std::uint64_t Resident = Threads(Size);
      const bool Nearer = Size + Best < 2 * Usual;
      if (Resident > BestThreads || (Resident == BestThreads && Nearer)) {
        Best = Size;
        BestThreads = Resident;
      }
    }
  } catch (const error &Refusal) {
    // The kernel's registers allow no larger block.
    if (Refusal.kind() != error_kind::invalid_launch)
      throw;
  }
  return Best;
}

} // namespace cxo
