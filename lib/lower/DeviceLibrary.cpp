// Links in what kernels need of libc, libm, libstdc++ and cxo's own primitives. What arrives is
// host IR like the user's, so the passes before this one run again.
//
//   declare @strlen   =>   define @strlen { ... }
#include "extract/Extract.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"
#include "toolchain/Toolchain.h"

using namespace llvm;

namespace cxo {
namespace {

void prepare(Module &Library) {
  for (Function &F : Library) {
    if (!F.isDeclaration()) {
      F.addFnAttr(mark::DeviceLibrary);
      F.addFnAttr(mark::Unfused);
    } else if (!F.isIntrinsic() && !F.getName().starts_with(mark::PrimitivePrefix)) {
      F.addFnAttr(mark::HostLibrary);
    }
  }
  // Some are not const only because the system's headers declare them so.
  for (GlobalVariable &Var : Library.globals())
    Var.setConstant(true);
}

void declareKeptForLater(Module &M) {
  IRBuilder<> B(M.getContext());
  M.getOrInsertFunction("__cxo_raise", B.getVoidTy(), B.getInt32Ty(), B.getInt64Ty(),
                        B.getInt64Ty());
  M.getOrInsertFunction("__cxo_stack_bytes", B.getInt32Ty());
  M.getOrInsertFunction("__cxo_cpu_poll", B.getVoidTy());
}

} // namespace

void linkDeviceLibrary(Module &M, Unit &U) {
  declareKeptForLater(M);
  removeUnreached(M);
  Expected<std::string> Path = toolchain::deviceLibrary();
  Expected<bool> Linked = Path ? linkLibrary(M, *Path, prepare) : Path.takeError();
  if (Linked)
    U.LibraryGrew = *Linked;
  else
    U.report({Severity::Error, {}, toString(Linked.takeError()), {}});
}

} // namespace cxo
