// A local variable can become a value only if every access to it has a fixed address. Where the
// address is one of a few, this makes an access for each, and a branch that chooses.
//
//   x = table[i];   =>   switch (i) { case 0: x = table[0]; break; default: x = table[1]; }
#include "ir/Rewrite.h"
#include "tile/Steps.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"

using namespace llvm;

namespace cxo::tile {
namespace {

constexpr std::uint64_t MostChoices = 64;

/// `Varying` is `Options[Selector]`.
struct Choice {
  Value *Varying, *Selector;
  SmallVector<Value *> Options;
};

/// The size of a local variable or a constant, or 0 for anything else.
std::uint64_t sizeOf(const Value &Object, const DataLayout &Layout) {
  if (const auto *Slot = dyn_cast<AllocaInst>(&Object))
    return Slot->getAllocationSize(Layout).value_or(TypeSize::getZero());
  const auto *Var = dyn_cast<GlobalVariable>(&Object);
  return Var && Var->isConstant() && Var->hasDefinitiveInitializer()
             ? Layout.getTypeAllocSize(Var->getValueType()).getFixedValue()
             : 0;
}

std::optional<Choice> chooseIndex(IRBuilderBase &B, GetElementPtrInst &Step) {
  const DataLayout &Layout = Step.getDataLayout();
  for (auto At = gep_type_begin(Step); At != gep_type_end(Step); ++At) {
    Value *Index = At.getOperand();
    if (isa<Constant>(Index))
      continue;
    // Without an array's type, any element of the whole variable may be meant.
    std::int64_t Offset = 0, First = 0;
    const Value *Base = GetPointerBaseWithConstantOffset(Step.getPointerOperand(), Offset, Layout);
    const auto Stride = static_cast<std::int64_t>(At.getSequentialElementStride(Layout));
    std::uint64_t Count = 0;
    const auto *Array = dyn_cast<ArrayType>(Step.getSourceElementType());
    if (Array && Step.getNumIndices() == 2 && isa<Constant>(Step.getOperand(1))) {
      Count = Array->getNumElements();
    } else if (Stride != 0 && Offset >= 0) {
      First = -(Offset / Stride);
      Count = (std::max<std::int64_t>(sizeOf(*Base, Layout), Offset) - Offset) / Stride - First;
    }
    if (Count == 0 || Count > MostChoices || sizeOf(*Base, Layout) == 0)
      return std::nullopt;
    Choice Found{&Step, B.CreateSub(Index, ConstantInt::getSigned(Index->getType(), First)), {}};
    for (std::int64_t Each = 0; std::cmp_less(Each, Count); ++Each) {
      Found.Options.push_back(B.Insert(Step.clone()));
      cast<User>(Found.Options.back())
          ->replaceUsesOfWith(Index, ConstantInt::getSigned(Index->getType(), First + Each));
    }
    return Found;
  }
  return std::nullopt;
}

std::optional<Choice> choosePredecessor(IRBuilderBase &B, PHINode &Phi) {
  const DataLayout &Layout = Phi.getDataLayout();
  Choice Found{&Phi, nullptr, {}};
  for (Value *Incoming : Phi.incoming_values()) {
    std::int64_t Offset = 0;
    Value *Base = GetPointerBaseWithConstantOffset(Incoming, Offset, Layout);
    if (sizeOf(*Base, Layout) == 0)
      return std::nullopt;
    Found.Options.push_back(B.CreateConstGEP1_64(B.getInt8Ty(), Base, Offset));
  }
  PHINode *Number = IRBuilder<>(&Phi).CreatePHI(B.getInt32Ty(), Phi.getNumIncomingValues());
  for (BasicBlock *From : Phi.blocks())
    Number->addIncoming(B.getInt32(Phi.getBasicBlockIndex(From)), From);
  Found.Selector = Number;
  return Found;
}

/// The choice that is nearest to the variable itself.
std::optional<Choice> choiceIn(IRBuilderBase &B, Value &Address) {
  if (auto *Step = dyn_cast<GetElementPtrInst>(&Address)) {
    std::optional<Choice> Earlier = choiceIn(B, *Step->getPointerOperand());
    return Earlier ? Earlier : chooseIndex(B, *Step);
  }
  if (auto *Phi = dyn_cast<PHINode>(&Address))
    return choosePredecessor(B, *Phi);
  auto *Select = dyn_cast<SelectInst>(&Address);
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(&Address, Objects);
  if (!Select || none_of(Objects, IsaPred<AllocaInst, GlobalVariable>))
    return std::nullopt;
  return Choice{Select, Select->getCondition(), {Select->getFalseValue(), Select->getTrueValue()}};
}

Value *substitute(IRBuilderBase &B, Value *Address, Value *Old, Value *New) {
  if (Address == Old)
    return New;
  Instruction *Step = cast<Instruction>(Address)->clone();
  Step->setOperand(0, substitute(B, Step->getOperand(0), Old, New));
  return B.Insert(Step);
}

void expand(Use &Address, const Choice &Among, SmallVectorImpl<Instruction *> &Copies) {
  auto &Access = *cast<Instruction>(Address.getUser());
  BasicBlock *Before = Access.getParent(), *After = Before->splitBasicBlock(&Access);
  Before->getTerminator()->eraseFromParent();
  IRBuilder<> B(&Access);
  PHINode *Result = isa<LoadInst>(Access) ? B.CreatePHI(Access.getType(), 2) : nullptr;
  SwitchInst *Switch = nullptr;
  for (const auto [Number, Option] : enumerate(Among.Options)) {
    BasicBlock *Case = BasicBlock::Create(B.getContext(), "", Before->getParent(), After);
    if (Switch)
      Switch->addCase(ConstantInt::get(cast<IntegerType>(Among.Selector->getType()), Number), Case);
    else
      Switch = IRBuilder<>(Before).CreateSwitch(Among.Selector, Case);
    B.SetInsertPoint(Case);
    Instruction *Copy = Access.clone();
    Copy->setOperand(Address.getOperandNo(), substitute(B, Address, Among.Varying, Option));
    Copies.push_back(B.Insert(Copy));
    B.CreateBr(After);
    if (Result)
      Result->addIncoming(Copy, Case);
  }
  replaceAndErase(Access, Result);
}

} // namespace

void resolveLocalAddresses(Function &F) {
  SmallVector<Instruction *> Accesses;
  for (Instruction &I : instructions(F))
    if (isa<LoadInst, StoreInst, MemIntrinsic>(I))
      Accesses.push_back(&I);
  while (!Accesses.empty()) {
    Instruction &Access = *Accesses.pop_back_val();
    IRBuilder<> B(&Access);
    for (Use &Operand : drop_begin(Access.operands(), isa<StoreInst>(Access)))
      if (Operand->getType()->isPointerTy())
        if (const std::optional<Choice> Among = choiceIn(B, *Operand)) {
          expand(Operand, *Among, Accesses);
          break;
        }
  }
}

} // namespace cxo::tile
