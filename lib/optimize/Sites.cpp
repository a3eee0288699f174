// Moves each fault's text and source line out of the device code, into the image's table of sites.
//
//   __cxo_fault(bounds, "text", i, n)   =>   __cxo_raise(7, i, n)
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {
namespace {

/// How far above a library function its user's line is looked for.
constexpr unsigned MostCallers = 8;

class SiteFinder {
public:
  SiteFinder(Module &M, Unit &U) : Sources(M), U(U) {}

  Constant *indexOf(CallBase &Call) {
    const Place Where = userLine(Call, MostCallers).value_or(Sources.userPlace(Call));
    Site Found{Where.File, constantText(Call.getArgOperand(1)).value_or("").str(), Where.Line};
    if (const auto *Kind = dyn_cast<ConstantInt>(Call.getArgOperand(0)))
      Found.Kind = static_cast<detail::site_kind>(Kind->getZExtValue());
    return ConstantInt::get(Type::getInt32Ty(Call.getContext()), U.siteIndex(Found));
  }

private:
  /// None if several of the user's lines lead to `I`.
  std::optional<Place> userLine(Instruction &I, unsigned Depth) {
    if (Sources.hasUserPlace(I))
      return Sources.userPlace(I);
    Function *F = I.getFunction();
    if (const auto [Known, IsNew] = CalledFrom.try_emplace(F); !IsNew)
      return Known->second;
    if (Depth == 0 || F->hasAddressTaken())
      return std::nullopt;
    std::optional<Place> Only;
    for (CallBase *Call : callsOf(F)) {
      if (Call->getFunction() == F)
        continue;
      const std::optional<Place> Next = userLine(*Call, Depth - 1);
      if (!Next || (Only && (Only->File != Next->File || Only->Line != Next->Line)))
        return std::nullopt;
      Only = Next;
    }
    return CalledFrom[F] = Only;
  }

  SourceMap Sources;
  Unit &U;
  DenseMap<const Function *, std::optional<Place>> CalledFrom;
};

} // namespace

void assignSites(Module &M, Unit &U) {
  SiteFinder Finder(M, U);
  for (CallBase *Call : callsOf(M, "__cxo_site"))
    replaceAndErase(*Call, Finder.indexOf(*Call));
  for (CallBase *Call : callsOf(M, "__cxo_fault")) {
    IRBuilder<> B(Call);
    emitCall(B, "__cxo_raise", B.getVoidTy(),
             {Finder.indexOf(*Call), Call->getArgOperand(2), Call->getArgOperand(3)});
    Call->eraseFromParent();
  }

  // No pass after this one adds calls to the device library.
  for (Function &F : M)
    if (!F.isDeclaration() && !F.hasFnAttribute(mark::Entry))
      F.setLinkage(GlobalValue::InternalLinkage);
  runLlvmPasses(M, U, "globaldce");
}

} // namespace cxo
