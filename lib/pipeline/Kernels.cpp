#include "pipeline/Kernels.h"

#include "compile/Observer.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Source.h"
#include "ir/Unit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace cxo {
namespace {

bool isNamed(const Function &Kernel, StringRef Name, StringRef Wanted) {
  const std::string Scoped = ("::" + Wanted).str();
  return Kernel.getName() == Wanted ||
         any_of(ArrayRef{Name, Name.split('<').first},
                [&](StringRef Form) { return Form == Wanted || Form.ends_with(Scoped); });
}

} // namespace

std::vector<GlobalValue *> chooseKernels(Module &M, Unit &U, Observer *Watcher) {
  std::vector<GlobalValue *> Chosen;
  for (Function &F : M) {
    const std::optional<KernelInfo> Info = loadKernelInfo(F);
    if (!Info)
      continue;
    U.Kernels.resize(std::max<std::size_t>(U.Kernels.size(), Info->Index + 1));
    U.Kernels[Info->Index].Info = *Info;
    if (Watcher)
      Watcher->KernelsFound.push_back(Info->Name);
    if (!Watcher || Watcher->OnlyKernel.empty() || isNamed(F, Info->Name, Watcher->OnlyKernel))
      Chosen.push_back(&F);
    else
      F.removeFnAttr(mark::Kernel);
  }
  return Chosen;
}

std::string describeKernels(const Module &M) {
  std::string Text;
  for (const Function &F : M)
    if (const std::optional<KernelInfo> Info = loadKernelInfo(F))
      Text +=
          formatv("{0}({1}) at {2}:{3}\n", Info->Name,
                  join(map_range(Info->Params, [](const KernelParam &P) { return P.Name; }), ", "),
                  Info->Where.File, Info->Where.Line);
  return Text.empty() ? "none\n" : Text;
}

std::string describeReach(Module &M) {
  std::string Text;
  ReferenceGraph Graph;
  for (Function &F : M) {
    const std::optional<KernelInfo> Info = loadKernelInfo(F);
    if (!Info)
      continue;
    Text += Info->Name + "\n";
    for (const GlobalValue *G : Graph.reachableFrom({&F}))
      if (G != &F && !G->hasPrivateLinkage() && !G->getName().starts_with("llvm."))
        Text += "  " + readableName(G->getName()) +
                (G->isDeclaration() ? " (not in this file)\n" : "\n");
  }
  return Text;
}

} // namespace cxo
