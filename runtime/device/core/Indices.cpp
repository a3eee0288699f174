// Thread, block and grid indices. `Axis` is a constant wherever these are inlined.
#include "runtime/device/core/Context.h"
#include "runtime/device/core/Registers.h"

#include <cxo/thread.hpp>

using namespace cxo;
using namespace cxo::core;

namespace {

CXO_INLINE unsigned along(unsigned Axis, const abi::Dim3 &Dim) {
  return Axis == 0 ? Dim.X : Axis == 1 ? Dim.Y : Dim.Z;
}

} // namespace

CXO_PRIMITIVE unsigned __cxo_thread_id(unsigned Axis) noexcept {
  if (detail::on_gpu())
    return Axis == 0 ? gpuThreadIdX() : Axis == 1 ? gpuThreadIdY() : gpuThreadIdZ();
  return Axis == 0 ? __cxo_cpu_thread_x() : Axis == 1 ? __cxo_cpu_thread_y() : __cxo_cpu_thread_z();
}

CXO_PRIMITIVE unsigned __cxo_block_id(unsigned Axis) noexcept {
  if (detail::on_gpu())
    return Axis == 0 ? gpuBlockIdX() : Axis == 1 ? gpuBlockIdY() : gpuBlockIdZ();
  return along(Axis, cpuBlock()->BlockId);
}

CXO_PRIMITIVE unsigned __cxo_block_dim(unsigned Axis) noexcept {
  if (detail::on_gpu())
    return Axis == 0 ? gpuBlockDimX() : Axis == 1 ? gpuBlockDimY() : gpuBlockDimZ();
  return along(Axis, cpuBlock()->BlockDim);
}

CXO_PRIMITIVE unsigned __cxo_grid_dim(unsigned Axis) noexcept {
  if (detail::on_gpu())
    return Axis == 0 ? gpuGridDimX() : Axis == 1 ? gpuGridDimY() : gpuGridDimZ();
  return along(Axis, cpuBlock()->GridDim);
}

CXO_PRIMITIVE std::size_t __cxo_index_1d() noexcept {
  __cxo_uses(detail::uses_index_1d);
  return std::size_t{__cxo_block_id(0)} * __cxo_block_dim(0) + __cxo_thread_id(0);
}
