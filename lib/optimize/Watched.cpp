// A kernel reads a non-const host variable through a copy that each launch refreshes. That is right
// only if no kernel writes the copy, and none waits for the host to change it.
#include "ir/Marks.h"
#include "ir/PointerFate.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cxo {
namespace {

bool mayWriteAnywhere(const Instruction &I) {
  const Value *Address = nullptr;
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    Address = Store->getPointerOperand();
  else if (isa<AtomicRMWInst, AtomicCmpXchgInst, AnyMemIntrinsic>(I))
    Address = I.getOperand(0);
  else if (const auto *Call = dyn_cast<CallBase>(&I))
    return Call->isInlineAsm() && !Call->onlyAccessesInaccessibleMemory();
  return Address && originOf(*Address) == Origin::Unknown;
}

const Instruction *anyReader(const Value &V) {
  for (const User *Reader : V.users())
    if (const auto *I = isa<Instruction>(Reader) ? cast<Instruction>(Reader) : anyReader(*Reader))
      return I;
  return nullptr;
}

void check(GlobalVariable &Copy, const std::string &Name, Unit &U) {
  Module &M = *Copy.getParent();
  const auto Refuse = [&](const Instruction &At, const Twine &What) {
    U.report(CallChains(M, U).describe(
        At, "a kernel " + What + " the host variable '" + Name + "', of which it has only a copy",
        "make it a cxo::device_global, declare it const, or pass its value to the kernel"));
  };
  const PointerFate Fate = followPointer(Copy);
  if (Fate.Write)
    return Refuse(*Fate.Write, "cannot write to");
  if (Fate.Poll)
    return Refuse(*Fate.Poll, "cannot watch for changes to");
  if (!Fate.Escape)
    return;
  const bool Writes = any_of(M, [](const Function &F) {
    return !isKeptForLater(F) && any_of(instructions(F), mayWriteAnywhere);
  });
  const auto *At = dyn_cast<Instruction>(Fate.Escape);
  if (Writes && (At || (At = anyReader(Copy))))
    Refuse(*At, "may write, through the address kept here, to");
}

} // namespace

void checkWatched(Module &M, Unit &U) {
  for (GlobalVariable &Var : M.globals()) {
    const std::optional<unsigned> Index = mirrorIndex(Var);
    if (!Index || U.Variables[*Index].Kind != abi::VariableKind::Watched)
      continue;
    check(Var, U.Variables[*Index].Name, U);
    Var.setConstant(true);
  }
}

} // namespace cxo
