// Output from kernels. Each call reaches the host's stdout in one piece.
#include "runtime/device/core/Context.h"

using namespace cxo;
using namespace cxo::core;

// The compiler renames this to the driver's `vprintf`.
extern "C" int __cxo_cuda_vprintf(const char *Format, const void *Args) noexcept;

/// `Args` holds the promoted arguments, each at its natural alignment.
CXO_PRIMITIVE int __cxo_printf(const char *Format, const void *Args) noexcept {
  if (detail::on_gpu())
    return __cxo_cuda_vprintf(Format, Args);
  return cpuBlock()->Calls->Printf(Format, Args);
}

CXO_PRIMITIVE void __cxo_write_stdout(const char *Text) noexcept {
  if (detail::on_gpu())
    __cxo_cuda_vprintf("%s", static_cast<const void *>(&Text));
  else
    cpuBlock()->Calls->Write(Text);
}
