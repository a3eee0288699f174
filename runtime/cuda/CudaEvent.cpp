#include "runtime/cuda/CudaEvent.h"

#include "runtime/HostCall.h"

#include <utility>

namespace cxo::rt::cuda {
namespace {

/// A capture refers to its events until it ends, and another thread must not record one again
/// meanwhile. So they are not reused.
EventHandle makeCaptured(CudaDevice &Gpu, bool Timed) {
  EventHandle Made = nullptr;
  Gpu.check(Gpu.Api.cuEventCreate(&Made, Timed ? 0 : EventDisableTiming), "cuEventCreate");
  return Made;
}

void destroyCaptured(CudaDevice &Gpu, EventHandle Unused) noexcept {
  auto Destroy = [&Gpu](EventHandle Gone) { Gpu.quietly([&] { Gpu.Api.cuEventDestroy(Gone); }); };
  if (HostCall *Running = HostCall::current())
    Running->keep(std::shared_ptr<OpaqueEvent>(Unused, Destroy));
  else
    Destroy(Unused);
}

} // namespace

CudaEvent::CudaEvent(CudaDevice &Gpu, std::shared_ptr<Queue> Marked, bool Timed, bool Captured)
    : Event(Gpu, Timed, {Marked.get(), ++Marked->Events}), Captured(Captured), Gpu(Gpu),
      On(std::move(Marked)), Covers(On->Queued),
      Handle(Captured ? makeCaptured(Gpu, Timed) : Gpu.takeEvent(Timed)) {
  if (const Result Status = Gpu.Api.cuEventRecord(Handle, On->Handle); Status != Result::Success) {
    Gpu.returnEvent(Handle, Timed);
    Gpu.raise(Status, "cuEventRecord");
  }
}

// A wait is for an event as it was last recorded, so the handle is free even while streams wait.
CudaEvent::~CudaEvent() {
  if (Captured)
    destroyCaptured(Gpu, Handle);
  else
    Gpu.returnEvent(Handle, Timed);
}

void CudaEvent::refuseIfCaptured() const {
  if (Captured)
    fail(error_kind::invalid_argument,
         "the host cannot wait for an event that was recorded while a graph was captured");
}

void CudaEvent::markDone() {
  On->complete(Covers);
  Done = true;
}

bool CudaEvent::ready() {
  if (Done)
    return true;
  refuseIfCaptured();
  const CudaDevice::RelaxedScope Current(Gpu);
  const Result Status = Gpu.Api.cuEventQuery(Handle);
  if (Status == Result::NotReady)
    return false;
  Gpu.check(Status, "cuEventQuery");
  markDone();
  return true;
}

void CudaEvent::wait() {
  if (Done)
    return;
  refuseIfCaptured();
  const CudaDevice::RelaxedScope Current(Gpu);
  Gpu.check(Gpu.Api.cuEventSynchronize(Handle), "cuEventSynchronize");
  markDone();
}

double CudaEvent::secondsSince(Event &Start) {
  const CudaDevice::RelaxedScope Current(Gpu);
  float Milliseconds = 0;
  Gpu.check(
      Gpu.Api.cuEventElapsedTime(&Milliseconds, static_cast<CudaEvent &>(Start).Handle, Handle),
      "cuEventElapsedTime");
  return Milliseconds / 1000.0;
}

} // namespace cxo::rt::cuda
