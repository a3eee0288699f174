// Where a block's dynamic shared memory is.
#include "runtime/device/core/Context.h"

#include <cxo/detail/simt.hpp>

using namespace cxo;
using namespace cxo::core;

namespace cxo::core {
std::uint32_t gpuDynamicSharedBytes() noexcept asm("llvm.nvvm.read.ptx.sreg.dynamic_smem_size");
} // namespace cxo::core

CXO_PRIMITIVE void *__cxo_dynamic_shared() noexcept {
  return detail::on_gpu() ? __cxo_gpu_dynamic_shared() : cpuBlock()->DynamicShared;
}

CXO_PRIMITIVE std::uint32_t __cxo_dynamic_shared_bytes() noexcept {
  return detail::on_gpu() ? gpuDynamicSharedBytes() : cpuBlock()->DynamicSharedBytes;
}
