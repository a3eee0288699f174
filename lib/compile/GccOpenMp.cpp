#include "compile/GccOpenMp.h"

#include "ir/Source.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cxo {

/// Calls that ask for the thread's number go to the start of their function, away from a directive.
static const CallBase *firstLibraryCall(const Module &Host) {
  const CallBase *Hoisted = nullptr;
  for (const Function &F : Host)
    for (const Instruction &I : instructions(F)) {
      const auto *Call = dyn_cast<CallBase>(&I);
      const StringRef Callee = Call ? Call->getCalledOperand()->getName() : "";
      if (!Call || !Call->getCalledFunction() || !Callee.starts_with("__kmpc_"))
        continue;
      if (Callee != "__kmpc_global_thread_num")
        return Call;
      Hoisted = Call;
    }
  return Hoisted;
}

std::vector<Diagnostic> checkForGccOpenMp(const Module &Host) {
  const CallBase *Call = firstLibraryCall(Host);
  if (!Call)
    return {};
  return {{Severity::Error,
           SourceMap(Host).userPlace(*Call),
           "cxo cannot compile this OpenMP directive for GCC's OpenMP library",
           {{{}, "move it to a file that GCC compiles, in a target that 'cxo_enable' is not given"},
            {{},
             "or make it serial by leaving out '-fopenmp': "
             "'cxo_enable(TARGET WITHOUT -fopenmp)'"}}}};
}

} // namespace cxo
