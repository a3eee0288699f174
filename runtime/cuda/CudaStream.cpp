#include "runtime/cuda/CudaStream.h"

#include "runtime/Fault.h"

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

} // namespace cxo::rt::cuda
