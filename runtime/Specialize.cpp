// The public face of cuda/Specializer.h. The CPU device specialises nothing.
#include "runtime/Specialize.h"

#include "runtime/Access.h"
#include "runtime/cuda/Specializer.h"

#include <cxo/specialize.hpp>

namespace cxo {
namespace {

/// Throws in a forked child, where the specialiser's thread is gone.
rt::cuda::Specializer *specializerOf(rt::Device &Target) {
  if (!Target.Info.IsGpu)
    return nullptr;
  auto &Gpu = static_cast<rt::cuda::CudaDevice &>(Target);
  const rt::cuda::CudaDevice::Scope Usable(Gpu);
  return &Gpu.specializer();
}

} // namespace

void rt::afterWait(Device &Target) noexcept {
  if (Target.Info.IsGpu)
    static_cast<cuda::CudaDevice &>(Target).specializer().afterWait();
}

unsigned specialize(stream &s, detail::function_ref<void()> step) {
  const auto Step = [&] {
    step();
    s.sync();
  };
  if (rt::cuda::Specializer *Found = specializerOf(detail::access::get(s).Owner))
    return Found->settle(Step);
  Step();
  return 1;
}

void enable_specialization(device on, bool enabled) {
  if (rt::cuda::Specializer *Found = specializerOf(detail::access::use(on)))
    Found->enable(enabled);
}

bool specialization_pending(device on) {
  rt::cuda::Specializer *Found = specializerOf(detail::access::use(on));
  return Found && Found->pending();
}

} // namespace cxo
