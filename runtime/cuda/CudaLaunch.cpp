// Hands a checked launch to the driver.
#include "runtime/cuda/CudaModule.h"
#include "runtime/cuda/CudaStream.h"
#include "runtime/cuda/Specializer.h"

#include <cxo/detail/simt.hpp>
#include <cxo/launch.hpp>

namespace cxo::rt::cuda {

void CudaStream::launch(const Launch &Work) {
  const CudaDevice::Scope Current(Gpu);
  if (Work.Kernel.Tiles.Size != 0)
    return launchTiles(Work);
  auto &Code = static_cast<CudaModule &>(Work.Code);
  const EntryPoint Usual = Code.prepare(Work);
  if ((Code.isSpecial(Work.Descriptor.Index) || Usual.Merged != 1) && launchSpecial(Work, Usual))
    return;
  const std::size_t Growth = Work.Flags & detail::unbounded_stack ? Gpu.stackBytes() : 0;
  if (Growth)
    Gpu.reserveStack(Code.stackNeeded(Work, Growth), Work.Kernel.Name);
  const std::scoped_lock Guard(Order);
  if (const Result Status = submit(Work, Usual, admitKernel(Usual.Faultless, Growth));
      Status != Result::Success) [[unlikely]]
    explainRefusal(Work, Status);
}

bool CudaStream::launchSpecial(const Launch &Work, const EntryPoint &Usual) {
  Specializer &Special = Gpu.specializer();
  const Specializer::Choice Chosen = Special.choose(Work, Usual, *this);
  if (!Chosen.Timed && Chosen.Entry.Handle == Usual.Handle)
    return false;

  bool Launched = false;
  try {
    const std::scoped_lock Guard(Order);
    const Ticket Admitted = admitKernel(Chosen.Entry.Faultless);
    Launched = (!Chosen.Timed || Api.cuEventRecord(Chosen.Start, Handle) == Result::Success) &&
               submit(Work, Chosen.Entry, Admitted) == Result::Success;
    if (Launched && !Chosen.Timed) [[likely]]
      return true;
    if (Launched && Api.cuEventRecord(Chosen.Stop, Handle) == Result::Success) {
      Special.report(Chosen, true);
      return true;
    }
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the usual launch throws it.
  }
  Special.report(Chosen, false);
  return Launched;
}

Result CudaStream::submit(const Launch &Work, const EntryPoint &Chosen, Ticket Admitted) {
  std::uint64_t Tag = toAddress(&Work.Descriptor) + (Work.Flags & detail::traps_on_fault ? 1 : 0);
  const auto [Grid, Bits] = Chosen.place(Work.Grid, Work.Proved);
  Tag |= std::uint64_t{Bits} << abi::ProofShift;
  Tag |= Admitted.TagBits;
  Work.Arguments[Work.Kernel.Params.Size] = &Admitted.State;
  Work.Arguments[Work.Kernel.Params.Size + 1] = &Tag;

  FunctionHandle Function = Chosen.Handle;
  const dim3 Block = Work.Block, Cluster = Work.Cluster;
  // Code for an older architecture has no instruction to wait with.
  const bool Early = (Work.Flags & detail::waits_for_previous) && !Work.Cooperative &&
                     static_cast<CudaModule &>(Work.Code).arch() >= 90;
  Result Status = Result::Success;
  if (!Work.Cooperative && !Early && Cluster == dim3()) [[likely]] {
    Status = Api.cuLaunchKernel(Function, Grid.x, Grid.y, Grid.z, Block.x, Block.y, Block.z,
                                Work.SharedBytes, Handle, Work.Arguments, nullptr);
  } else {
    Status = Api.launch(Function, {Grid, Block, Work.SharedBytes, Cluster, Work.Cooperative}, Early,
                        Handle, Work.Arguments);
  }
  if (Status == Result::Success) [[likely]]
    ++Queued;
  return Status;
}

void CudaStream::explainRefusal(const Launch &Work, Result Status) {
  const char *Name = Work.Kernel.Name;
  switch (Status) {
  case Result::CooperativeLaunchTooLarge:
    static_cast<CudaModule &>(Work.Code).refuseCooperative(Work);
  case Result::InvalidClusterSize:
    refuse(error_kind::invalid_launch, Name, Gpu.Info.Id, " cannot hold the cluster ",
           Work.Cluster);
  case Result::InvalidValue:
  case Result::LaunchOutOfResources:
    refuse(error_kind::invalid_launch, Name, "the CUDA driver refuses it: ", Api.describe(Status));
  case Result::OutOfMemory:
    refuse(error_kind::out_of_memory, Name, Gpu.Info.Id,
           " has no room for its code, its stacks or the heap");
  default:
    Gpu.raise(Status, "cuLaunchKernel");
  }
}

} // namespace cxo::rt::cuda
