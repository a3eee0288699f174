#include "ir/DebugVariables.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugProgramInstruction.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ValueHandle.h"

using namespace llvm;

namespace cxo {

void declareInFrames(StringRef Name, DIType *Type, Instruction &Address, const DILocation *At) {
  LLVMContext &Context = Address.getContext();
  for (; At; At = At->getInlinedAt()) {
    DISubprogram *Owner = At->getScope()->getSubprogram();
    DILocalVariable *Variable =
        DILocalVariable::get(Context, Owner, Name, Owner->getFile(), Owner->getLine(), Type,
                             /*Arg=*/0, DINode::FlagZero, /*AlignInBits=*/0, nullptr);
    const DILocation *Start = DILocation::get(Context, 0, 0, Owner, At->getInlinedAt());
    if (any_of(findDVRDeclares(&Address), [&](const DbgVariableRecord *Known) {
          return Known->getVariable() == Variable && Known->getDebugLoc().get() == Start;
        }))
      continue;
    Address.getParent()->insertDbgRecordAfter(
        DbgVariableRecord::createDVRDeclare(&Address, Variable, DIExpression::get(Context, {}),
                                            Start),
        &Address);
  }
}

void declareAtAddress(const GlobalVariable &Var, Instruction &Address, const Instruction &Reader) {
  SmallVector<DIGlobalVariableExpression *, 1> Described;
  Var.getDebugInfo(Described);
  if (Described.empty() || Described.front()->getVariable()->getName().empty())
    return;
  const DIGlobalVariable *Original = Described.front()->getVariable();
  declareInFrames(Original->getName(), Original->getType(), Address, Reader.getDebugLoc());
}

void keepingVariables(Module &M, function_ref<void()> Simplify) {
  std::vector<WeakVH> Uses;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      for (const DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
        if (Value *Held = Record.getVariableLocationOp(0);
            Record.isDbgValue() && isa_and_present<Instruction>(Held))
          Uses.emplace_back(IRBuilder<>(&I).CreateIntrinsic(Intrinsic::fake_use, {Held}));
  Simplify();
  for (Value *Use : Uses)
    if (Use)
      cast<Instruction>(Use)->eraseFromParent();
}

} // namespace cxo
