#include "compile/PrefixMaps.h"

#include "clang/Basic/LangOptions.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cxo {

void mapPrefixes(Module &M, const clang::LangOptions &Language) {
  if (Language.MacroPrefixMap.empty())
    return;
  const auto Mapped = [&](StringRef Path) {
    SmallString<128> Result = Path;
    Language.remapPathPrefix(Result);
    return Result;
  };
  M.setSourceFileName(Mapped(M.getSourceFileName()));
  for (GlobalVariable &Var : M.globals()) {
    if (Var.getSection() != "llvm.metadata" || !Var.hasInitializer())
      continue;
    // The annotations' own texts lie in that section too.
    if (const auto *Text = dyn_cast<ConstantDataArray>(Var.getInitializer());
        Text && Text->isCString() && Text->getAsCString().starts_with('/'))
      Var.replaceInitializer(
          ConstantDataArray::getString(M.getContext(), Mapped(Text->getAsCString())));
  }
}

} // namespace cxo
