// What the CPU device's models ask of the runtime without waiting for other threads.
#include "runtime/device/core/Context.h"

#include <cxo/detail/simt.hpp>

using namespace cxo;
using namespace cxo::core;
using namespace cxo::detail;

CXO_PRIMITIVE bool __cxo_cpu_is_shared(const void *Pointer) noexcept {
  return abi::isShared(*cpuBlock(), Pointer);
}

CXO_PRIMITIVE bool __cxo_cpu_is_local(const void *Pointer) noexcept {
  return cpuBlock()->Calls->IsOnStack(cpuBlock(), Pointer);
}

CXO_PRIMITIVE std::uint32_t __cxo_cpu_cluster_dim(unsigned Axis) noexcept {
  const abi::Dim3 &Dim = cpuBlock()->ClusterDim;
  return Axis == 0 ? Dim.X : Axis == 1 ? Dim.Y : Dim.Z;
}

CXO_PRIMITIVE std::uint32_t __cxo_cpu_shared_bytes() noexcept {
  return abi::sharedBytes(*cpuBlock());
}

CXO_PRIMITIVE std::uint64_t __cxo_cpu_launch_id() noexcept {
  return cpuBlock()->Calls->LaunchId(cpuBlock());
}

CXO_PRIMITIVE std::uint64_t __cxo_cpu_nanoseconds() noexcept {
  return cpuBlock()->Calls->Nanoseconds();
}

CXO_PRIMITIVE float __cxo_cpu_rounded_f32(rounded_op Op, direction To, float A, float B,
                                          float C) noexcept {
  return cpuBlock()->Calls->RoundedFloat(Op, To, A, B, C);
}

CXO_PRIMITIVE double __cxo_cpu_rounded_f64(rounded_op Op, direction To, double A, double B,
                                           double C) noexcept {
  return cpuBlock()->Calls->RoundedDouble(Op, To, A, B, C);
}
