#include "optimize/Variants.h"

#include "ir/Marks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cxo {

Function &addVariant(Function &Entry, Unit &U, StringRef Name, Variant Described) {
  ValueToValueMapTy Copies;
  Function *Copy = CloneFunction(&Entry, Copies);
  Copy->removeFromParent();
  Entry.getParent()->getFunctionList().insertAfter(Entry.getIterator(), Copy);
  Kernel &K = U.kernelOf(Entry);
  Copy->setName(K.Symbol + "$" + Name + (Described.Trial ? StringRef(mark::TrialSuffix) : ""));
  Copy->addFnAttr(mark::Variant, std::to_string(Described.Merged));
  Described.Symbol = Copy->getName();
  Described.Arch = *U.Device.Gpu;
  K.Variants.push_back(std::move(Described));
  return *Copy;
}

std::vector<Function *> usualEntries(Module &M, Unit &U) {
  MapVector<unsigned, Function *> ByKernel;
  for (Function *Entry : entryPoints(M)) {
    if (Entry->hasFnAttribute(mark::Foreign) ||
        Entry->getFnAttributeAsParsedInteger(mark::Variant, 1) != 1)
      continue;
    Function *&Usual = ByKernel[U.kernelOf(*Entry).Info.Index];
    if (!Usual || Entry->hasFnAttribute(mark::Variant))
      Usual = Entry;
  }
  const auto Entries = make_second_range(ByKernel);
  return {Entries.begin(), Entries.end()};
}

} // namespace cxo
