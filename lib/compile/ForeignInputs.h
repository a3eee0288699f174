// The inputs of `cxo c++` that hold device functions for kernels to call: .cu, PTX, LTO-IR, cubins
// and fatbins. Each becomes an object that only the link step reads.
#pragma once

#include "compile/Flags.h"
#include "support/File.h"

#include <deque>
#include <optional>

namespace clang::driver {
class Driver;
} // namespace clang::driver

namespace cxo {

class ForeignInputs {
public:
  /// Compiles those among `Args`, and leaves there what Clang's driver is to do: for a link, with
  /// objects that last as long as this. Returns whether it has anything to do.
  llvm::Expected<bool> compile(const clang::driver::Driver &Parser, const OwnFlags &Own,
                               llvm::SmallVectorImpl<const char *> &Args);

private:
  std::optional<TempFolder> Scratch;
  std::deque<std::string> Objects;
};

} // namespace cxo
