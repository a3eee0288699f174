// Keeps a thread that spins on the CPU device from starving the one it waits for.
#include "runtime/device/core/Context.h"

using namespace cxo;
using namespace cxo::core;

CXO_PRIMITIVE void __cxo_cpu_poll() noexcept {
  if (detail::on_gpu())
    return;
  __cxo_uses(detail::waits);
  cpuBlock()->Calls->Poll(cpuBlock());
}
