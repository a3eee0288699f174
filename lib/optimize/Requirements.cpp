// Deals with the hardware features that kernels still use and the target lacks. On a GPU each is an
// error at the user's line. On the CPU device the kernel is left out, and its launch says why.
#include "ir/ArchMatch.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {
namespace {

std::string featureOf(const CallBase &Require) {
  return constantText(Require.getArgOperand(0)).value_or("this feature").str();
}

void refuseUnmet(Module &M, Unit &U) {
  const std::vector<CallBase *> Calls = callsOf(M, "__cxo_require");
  if (Calls.empty())
    return;
  const CallChains Chains(M, U);
  for (const CallBase *Call : Calls) {
    const StringRef Archs = constantText(Call->getArgOperand(1)).value_or("");
    U.Device.Unmet.insert(Archs.str());
    U.report(Chains.describe(
        *Call,
        featureOf(*Call) + " needs " + describeArchs(Archs) + ", but the kernel is compiled for " +
            U.Device.name(),
        "choose another architecture, or select the code with cxo::target::supports"));
  }
}

/// For each function that only a GPU can run, the feature to name.
DenseMap<const GlobalValue *, std::string> findGpuOnly(Module &M, bool Declared) {
  DenseMap<const GlobalValue *, std::string> Found;
  for (Function &F : M) {
    StringRef Name = F.getName();
    for (const CallBase *Call : callsOf(&F)) {
      if (Declared && Name == "__cxo_require")
        Found.try_emplace(Call->getFunction(), featureOf(*Call));
      else if (!Declared && Name == "__cxo_ptx")
        Found.try_emplace(Call->getFunction(), "inline PTX");
      else if (!Declared &&
               (Name.starts_with(mark::NvvmPrefix) || Name == "__cxo_gpu_dynamic_shared"))
        Found.try_emplace(Call->getFunction(), "an NVVM intrinsic");
    }
  }
  return Found;
}

void dropGpuOnlyKernels(Module &M, Unit &U) {
  std::vector<Function *> Entries = entryPoints(M);
  ReferenceGraph Graph;
  // A feature's own name says more than the PTX that it is made of.
  for (const bool Declared : {true, false}) {
    const auto Features = findGpuOnly(M, Declared);
    if (Features.empty())
      continue;
    for (Function *Entry : Entries)
      for (const GlobalValue *Reached : Graph.reachableInLaunch(*Entry))
        if (std::string &Lacks = U.kernelOf(*Entry).CpuLacks; Lacks.empty())
          Lacks = Features.lookup(Reached);
  }
  erase_if(Entries, [&](Function *Entry) { return U.kernelOf(*Entry).CpuLacks.empty(); });
  for (Function *Entry : Entries)
    Entry->removeFnAttr(mark::Entry);
  if (!Entries.empty())
    removeUnreached(M);
}

} // namespace

void checkRequirements(Module &M, Unit &U) {
  if (U.Device.Gpu)
    refuseUnmet(M, U);
  else
    dropGpuOnlyKernels(M, U);
}

} // namespace cxo
