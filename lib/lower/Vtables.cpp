// A vtable names every virtual function of its class, also a `print(std::ostream &)` that no kernel
// calls. A slot is kept only if some call that kernels reach could load it.
//
// A pure virtual function's slot is emptied too, since its stand-in has no call's type. The calls
// that could load such a slot check it first.
//
//   {@area, @print, @__cxa_pure_virtual}   =>   {@area, null, null}
#include "ir/Checks.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/Operator.h"

#include <set>

using namespace llvm;

namespace cxo {
namespace {

constexpr std::int64_t AnySlot = -1, Unnumbered = INT64_MIN;

/// One of Clang's making, and not the device library's.
bool isVtable(const GlobalValue &G) {
  if (G.isDeclaration() || (!G.getName().starts_with("_ZTV") && !G.getName().starts_with("_ZTC")))
    return false;
  const auto *Parts = dyn_cast<ConstantStruct>(cast<GlobalVariable>(G).getInitializer());
  return Parts && all_of(Parts->getType()->elements(), IsaPred<ArrayType>);
}

/// Clang loads the vtable, steps to the slot and loads that. Any other call might be through a
/// pointer to member.
std::int64_t slotOf(const CallBase &Call) {
  const auto *Load = dyn_cast<LoadInst>(Call.getCalledOperand());
  const auto *Step = Load ? dyn_cast<GEPOperator>(Load->getPointerOperand()) : nullptr;
  if (!Step || !isa<LoadInst>(Step->getPointerOperand()) || Step->getNumIndices() != 1 ||
      !Step->getSourceElementType()->isPointerTy())
    return AnySlot;
  const auto *Index = dyn_cast<ConstantInt>(Step->getOperand(1));
  return Index ? Index->getSExtValue() : AnySlot;
}

class Slots {
public:
  void addCallsOf(const Function &F) {
    for (const Instruction &I : instructions(F))
      if (const auto *Call = dyn_cast<CallBase>(&I); Call && Call->isIndirectCall()) {
        Called.insert({Call->getFunctionType(), slotOf(*Call)});
        Called.insert({Call->getFunctionType(), Unnumbered});
      }
  }

  /// The vtable's contents with null for each function that cannot be called.
  Constant *callable(const GlobalVariable &Vtable) {
    SmallVector<Constant *> Parts;
    for (const Value *Part : Vtable.getInitializer()->operand_values()) {
      const auto *Whole = cast<Constant>(Part);
      SmallVector<Constant *> Entries;
      // Slots count from after the type information, which -fno-rtti leaves out.
      std::optional<std::int64_t> First;
      for (unsigned Index = 0; Constant *Entry = Whole->getAggregateElement(Index); ++Index) {
        if (Entry->getName().starts_with("_ZTI"))
          First = Index + 1;
        const auto *F = dyn_cast<Function>(Entry);
        const std::int64_t Slot = First ? Index - *First : Unnumbered;
        const bool IsPure = Entry->getName() == "__cxa_pure_virtual";
        if (IsPure)
          Pure.insert(Slot);
        const bool Dead = IsPure || (F && !Called.count({F->getFunctionType(), AnySlot}) &&
                                     !Called.count({F->getFunctionType(), Slot}));
        Entries.push_back(Dead ? Constant::getNullValue(Entry->getType()) : Entry);
      }
      Parts.push_back(ConstantArray::get(cast<ArrayType>(Whole->getType()), Entries));
    }
    return ConstantStruct::get(cast<StructType>(Vtable.getValueType()), Parts);
  }

  /// Whether a vtable that `callable` has seen has a pure virtual function there.
  bool mayBePure(std::int64_t Slot) const {
    return Slot == AnySlot ? !Pure.empty() : Pure.contains(Slot) || Pure.contains(Unnumbered);
  }

private:
  std::set<std::int64_t> Pure;
  std::set<std::pair<const FunctionType *, std::int64_t>> Called;
};

void faultIfEmpty(CallBase &Call) {
  const bool IsVirtual = slotOf(Call) != AnySlot;
  IRBuilder<> B(&Call);
  branchToFault(B, B.CreateIsNull(Call.getCalledOperand()));
  emitFault(B, detail::site_kind::message,
            IsVirtual ? "called a pure virtual function"
                      : "called a null pointer or a pure virtual function");
}

} // namespace

void pruneVtables(Module &M, Unit &) {
  if (none_of(M.globals(), isVtable))
    return;
  ReferenceGraph Graph;
  Slots Live;
  GlobalSet Roots;
  Roots.insert_range(entryPoints(M));
  DenseSet<const GlobalValue *> Seen;
  for (std::size_t Before = 0; Before != Roots.size();) {
    Before = Roots.size();
    const GlobalSet Reached = Graph.reachableFrom(Roots.getArrayRef(), isVtable);
    for (GlobalValue *G : Reached)
      if (isa<Function>(G) && Seen.insert(G).second)
        Live.addCallsOf(*cast<Function>(G));
    for (GlobalValue *G : Reached)
      if (isVtable(*G))
        collectGlobals(*Live.callable(*cast<GlobalVariable>(G)), Roots);
  }
  for (GlobalVariable &Var : M.globals())
    if (isVtable(Var))
      Var.setInitializer(Live.callable(Var));
  removeUnreached(M);
  for (CallBase *Call : instructionsOf<CallBase>(M))
    if (Call->isIndirectCall() && Live.mayBePure(slotOf(*Call)))
      faultIfEmpty(*Call);
}

} // namespace cxo
