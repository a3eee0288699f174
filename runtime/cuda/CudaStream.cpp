#include "runtime/cuda/CudaStream.h"

#include "runtime/Fault.h"
#include "runtime/cuda/CudaModule.h"

#include <array>
#include <cstddef>

namespace cxo::rt::cuda {

CudaStream::CudaStream(CudaDevice &Gpu) : Stream(Gpu), Gpu(Gpu), Api(Gpu.Api) {
  const CudaDevice::Scope Current(Gpu);
  Slot = Gpu.takeSlot();
  try {
    const abi::StreamState Fresh = {
        .Faulted = 0,
        .StackBytes = 0,
        .Record = static_cast<abi::FaultRecord *>(toPointer(Slot.RecordOnDevice))};
    Gpu.write(toPointer(Slot.State), &Fresh, sizeof Fresh);
    Gpu.check(Api.cuStreamCreate(&Handle, StreamNonBlocking), "cuStreamCreate");
  } catch (...) {
    Gpu.returnSlot(Slot);
    throw;
  }
}

CudaStream::~CudaStream() {
  if (Gpu.health() != Device::Health::Working)
    return;
  try {
    // The clearing of a fault must not reach the slot's next user.
    if (isBusy())
      wait();
    const CudaDevice::RelaxedScope Current(Gpu);
    Api.cuStreamDestroy(Handle);
    Gpu.returnSlot(Slot);
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): `finish` has reported it.
  }
}

void CudaStream::queued(Result Status, const char *Call) {
  Gpu.check(Status, Call);
  ++Queued;
}

void *CudaStream::allocate(std::size_t Size) {
  void *Memory = Gpu.allocate(Size, Handle);
  ++Queued;
  return Memory;
}

void CudaStream::fillZero(void *To, std::size_t Size) {
  const CudaDevice::Scope Current(Gpu);
  queued(Api.cuMemsetD8Async(toAddress(To), 0, Size, Handle), "cuMemsetD8Async");
}

void CudaStream::upload(void *To, const void *From, std::size_t Size) {
  const CudaDevice::Scope Current(Gpu);
  queued(Api.cuMemcpyHtoDAsync(toAddress(To), From, Size, Handle), "cuMemcpyHtoDAsync");
  // The driver reads pinned memory only when the stream gets there.
  wait();
}

void CudaStream::download(void *To, const void *From, std::size_t Size) {
  const CudaDevice::Scope Current(Gpu);
  queued(Api.cuMemcpyDtoHAsync(To, toAddress(From), Size, Handle), "cuMemcpyDtoHAsync");
  wait();
}

void CudaStream::wait() {
  const CudaDevice::RelaxedScope Current(Gpu);
  const std::uint64_t Awaited = Queued;
  Gpu.check(Api.cuStreamSynchronize(Handle), "cuStreamSynchronize");
  // Threads may store out of order, which at worst makes an idle stream look busy.
  Completed = Awaited;
}

std::optional<ErrorInfo> CudaStream::takeFault() {
  const std::optional<abi::FaultRecord> Record = Gpu.takeRecord(*Slot.Record);
  if (!Record)
    return std::nullopt;
  // This fails only on a lost device, which the next call reports. The fault comes first.
  const CudaDevice::RelaxedScope Current(Gpu);
  Api.cuMemsetD32Async(Slot.State + offsetof(abi::StreamState, Faulted), 0, 1, Handle);
  ++Queued;
  return describeFault(*Record);
}

void CudaStream::launch(const Launch &Work) {
  const CudaDevice::Scope Current(Gpu);
  auto &Code = static_cast<CudaModule &>(Work.Code);
  FunctionHandle Function = Code.prepare(Work);
  if (!(Work.Flags & detail::unbounded_stack))
    return submit(Work, Function);

  const std::scoped_lock Guard(StackLock);
  const std::size_t Growth = Gpu.stackBytes();
  Gpu.reserveStack(Code.stackNeeded(Work, Growth), Work.Kernel.Name);
  if (Growth != StackBytes) {
    const Address Field = Slot.State + offsetof(abi::StreamState, StackBytes);
    queued(Api.cuMemsetD32Async(Field, Growth, 1, Handle), "cuMemsetD32Async");
    StackBytes = Growth;
  }
  submit(Work, Function);
}

void CudaStream::submit(const Launch &Work, FunctionHandle Function) {
  std::uint64_t Tag = toAddress(&Work.Descriptor) + (Work.Flags & detail::traps_on_fault ? 1 : 0);
  Tag |= std::uint64_t{Work.Proved} << abi::ProofShift;
  Work.Arguments[Work.Kernel.Params.Size] = &Slot.State;
  Work.Arguments[Work.Kernel.Params.Size + 1] = &Tag;

  const dim3 Grid = Work.Grid, Block = Work.Block, Cluster = Work.Cluster;
  Result Status = Result::Success;
  if (!Work.Cooperative && Cluster == dim3()) [[likely]] {
    Status = Api.cuLaunchKernel(Function, Grid.x, Grid.y, Grid.z, Block.x, Block.y, Block.z,
                                Work.SharedBytes, Handle, Work.Arguments, nullptr);
  } else {
    std::array<LaunchAttribute, 2> Attributes = {};
    unsigned Count = 0;
    if (Work.Cooperative)
      Attributes[Count++] = {LaunchAttributeId::Cooperative, {1}};
    if (Cluster != dim3())
      Attributes[Count++] = {LaunchAttributeId::ClusterDimension,
                             {Cluster.x, Cluster.y, Cluster.z}};
    const LaunchConfig Config = {.Grid = {Grid.x, Grid.y, Grid.z},
                                 .Block = {Block.x, Block.y, Block.z},
                                 .SharedBytes = Work.SharedBytes,
                                 .Stream = Handle,
                                 .Attributes = Attributes.data(),
                                 .AttributeCount = Count};
    Status = Api.cuLaunchKernelEx(&Config, Function, Work.Arguments, nullptr);
  }
  if (Status != Result::Success) [[unlikely]]
    explainRefusal(Work, Status);
  ++Queued;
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
