#include "ir/Checks.h"

#include "ir/Marks.h"
#include "ir/Rewrite.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cxo {
namespace {

/// Loops put a block on each edge that leaves them.
constexpr unsigned LongestWayToFault = 8;

/// Returns its first argument, which is sure to equal the third if the second is true.
constexpr StringLiteral Excused = "__cxo_excused";

CallBase *excusedCall(Value *Condition) {
  auto *Call = dyn_cast<CallBase>(Condition);
  return Call && calleeName(*Call) == Excused ? Call : nullptr;
}

bool usesCpuGridSize(const Value *V, unsigned Depth) {
  if (cpuBlockOffset(*V) == offsetof(abi::CpuBlock, GridDim))
    return true;
  return Depth > 0 && isa<BinaryOperator, CastInst>(V) &&
         any_of(cast<User>(V)->operand_values(),
                [&](const Value *Operand) { return usesCpuGridSize(Operand, Depth - 1); });
}

CallBase *faultAfter(BasicBlock *Block) {
  for (unsigned Steps = 0; Block && Steps < LongestWayToFault; ++Steps) {
    for (Instruction &I : *Block) {
      if (isFault(I))
        return cast<CallBase>(&I);
      if (I.mayHaveSideEffects())
        return nullptr;
    }
    Block = Block->getSingleSuccessor();
  }
  return nullptr;
}

} // namespace

bool isFault(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee &&
         (Callee->getName() == "__cxo_fault" || Callee->getName().starts_with("__cxo_fault_on_"));
}

bool isBoundsFault(const Instruction &I) {
  if (calleeName(I) != "__cxo_fault")
    return false;
  const auto *Kind = dyn_cast<ConstantInt>(I.getOperand(0));
  return Kind && Kind->equalsInt(static_cast<std::uint64_t>(detail::site_kind::bounds));
}

BasicBlock *Check::passing() const { return Branch->getSuccessor(Passes ? 0 : 1); }
BasicBlock *Check::failing() const { return Branch->getSuccessor(Passes ? 1 : 0); }

Value *Check::condition() const {
  const CallBase *Call = excusedCall(Branch->getCondition());
  return Call ? Call->getArgOperand(0) : Branch->getCondition();
}

Value *Check::excuse() const {
  const CallBase *Call = excusedCall(Branch->getCondition());
  return Call && Call->getArgOperand(2) == ConstantInt::getBool(Branch->getContext(), Passes)
             ? Call->getArgOperand(1)
             : nullptr;
}

void Check::setExcuse(Value &Proved) const {
  IRBuilder<> B(Branch);
  CallInst *Call =
      emitCall(B, Excused, B.getInt1Ty(), {Branch->getCondition(), &Proved, B.getInt1(Passes)});
  Call->getCalledFunction()->setDoesNotAccessMemory();
  Call->getCalledFunction()->setWillReturn();
  Call->getCalledFunction()->setDoesNotThrow();
  Branch->setCondition(Call);
}

void Check::disarm() const {
  Branch->setCondition(ConstantInt::getBool(Branch->getContext(), Passes));
}

std::optional<Check> checkAt(BasicBlock &Block) {
  auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  if (!Branch || !Branch->isConditional())
    return std::nullopt;
  CallBase *IfTrue = faultAfter(Branch->getSuccessor(0));
  CallBase *IfFalse = faultAfter(Branch->getSuccessor(1));
  if (!IfTrue == !IfFalse)
    return std::nullopt;
  return Check{Branch, IfFalse != nullptr, IfFalse ? IfFalse : IfTrue};
}

void branchToFault(IRBuilderBase &B, Value *Condition) {
  const DebugLoc Where = B.getCurrentDebugLocation();
  B.SetInsertPoint(
      SplitBlockAndInsertIfThen(Condition, B.GetInsertPoint(), /*Unreachable=*/true,
                                MDBuilder(B.getContext()).createUnlikelyBranchWeights()));
  B.SetCurrentDebugLocation(Where);
}

void dropExcuses(Module &M) {
  for (CallBase *Call : callsOf(M, Excused))
    replaceAndErase(*Call, Call->getArgOperand(0));
}

std::optional<std::size_t> cpuBlockOffset(const Value &V) {
  const auto *Load = dyn_cast<LoadInst>(&V);
  if (!Load)
    return std::nullopt;
  std::int64_t Offset = 0;
  const auto *Block = dyn_cast<CallBase>(
      GetPointerBaseWithConstantOffset(Load->getPointerOperand(), Offset, Load->getDataLayout()));
  if (!Block || calleeName(*Block) != "__cxo_context")
    return std::nullopt;
  return Offset;
}

bool stridesOverCpuGrid(const Loop &L) {
  return L.isInnermost() && L.isOutermost() &&
         any_of(L.getHeader()->phis(), [](const PHINode &Phi) {
           return any_of(Phi.incoming_values(),
                         [](const Value *V) { return usesCpuGridSize(V, 4); });
         });
}

bool loadsLaunchConstant(const Instruction &I) {
  const auto *Load = dyn_cast<LoadInst>(&I);
  if (!Load || !Load->isSimple())
    return false;
  const Value *Object = Load->getPointerOperand()->stripInBoundsConstantOffsets();
  if (const auto *Call = dyn_cast<CallBase>(Object))
    return calleeName(*Call) == "__cxo_context";
  const auto *Arg = dyn_cast<Argument>(Object);
  return Arg && Arg->getParent()->hasFnAttribute(mark::Entry) && Arg->onlyReadsMemory() &&
         (Arg->hasByValAttr() || Arg->hasNoAliasAttr()) && isSafeToSpeculativelyExecute(Load);
}

bool isMovable(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallBase>(&I); Call && Call->isConvergent())
    return false;
  return loadsLaunchConstant(I) || calleeName(I) == Excused ||
         (!I.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&I));
}

} // namespace cxo
