// One parse serves every target, so source asks about the architecture at run time. This answers,
// and deletes the branches not taken. A requirement that the target does not meet stays, in case
// optimisation deletes it too.
//
//   if (__cxo_arch() >= 90) a(); else b();   =>   a();
#include "ir/ArchMatch.h"
#include "ir/LlvmPasses.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {

void foldArchitecture(Module &M, Unit &U) {
  const std::optional<GpuArch> Gpu = U.Device.Gpu;
  const auto Answer = [](CallBase &Question, unsigned Number) {
    replaceAndErase(Question, ConstantInt::get(Question.getType(), Number));
  };
  const auto Matches = [&](CallBase &Call, unsigned Index) {
    const std::optional<StringRef> List = constantText(Call.getArgOperand(Index));
    if (!List)
      U.report(CallChains(M, U).describe(Call, "a list of architectures must be a constant"));
    return Gpu && List && isAmong(*Gpu, *List);
  };

  for (CallBase *Call : callsOf(M, "__cxo_on_device"))
    Answer(*Call, 1);
  for (CallBase *Call : callsOf(M, "__cxo_arch"))
    Answer(*Call, Gpu ? Gpu->Number : 0);
  for (CallBase *Call : callsOf(M, "__cxo_arch_in"))
    Answer(*Call, Matches(*Call, 0));
  runLlvmPasses(M, U, "function(sccp,simplifycfg),globaldce");

  for (CallBase *Call : callsOf(M, "__cxo_require")) {
    if (!Matches(*Call, 1))
      continue;
    if (const auto *Version = dyn_cast<ConstantInt>(Call->getArgOperand(2)))
      U.Device.PtxVersion = std::max<unsigned>(U.Device.PtxVersion, Version->getZExtValue());
    Call->eraseFromParent();
  }
}

} // namespace cxo
