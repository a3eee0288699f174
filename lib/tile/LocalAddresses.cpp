// A local variable can become a value only if every access to it has a fixed address. Where the
// address is one of a few, this makes an access for each, and a branch that chooses.
//
//   x = table[i];   =>   switch (i) { case 0: x = table[0]; break; default: x = table[1]; }
#include "ir/Rewrite.h"
#include "tile/Steps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/UniqueVector.h"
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

/// With `PastEnd`, the place after the last element is among the options.
std::optional<Choice> chooseIndex(IRBuilderBase &B, GetElementPtrInst &Step, bool PastEnd) {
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
    for (std::int64_t Each = 0; std::cmp_less(Each, Count + PastEnd); ++Each) {
      Found.Options.push_back(B.Insert(Step.clone()));
      cast<User>(Found.Options.back())
          ->replaceUsesOfWith(Index, ConstantInt::getSigned(Index->getType(), First + Each));
    }
    return Found;
  }
  return std::nullopt;
}

Value *substitute(IRBuilderBase &B, Value *Address, Value *Old, Value *New) {
  if (Address == Old)
    return New;
  Instruction *Step = cast<Instruction>(Address)->clone();
  Step->setOperand(0, substitute(B, Step->getOperand(0), Old, New));
  return B.Insert(Step);
}

std::optional<Choice> choiceIn(IRBuilderBase &B, Value &Address, bool PastEnd);

/// Variables, and offsets in them.
using Places = UniqueVector<std::pair<Value *, std::int64_t>>;

/// Computes where `Address` is among `Known`, which grows. Null unless it is in one variable.
Value *numberOf(IRBuilderBase &B, Value &Address, bool PastEnd, Places &Known) {
  const DataLayout &Layout = B.GetInsertBlock()->getDataLayout();
  std::int64_t Offset = 0;
  Value *Base = GetPointerBaseWithConstantOffset(&Address, Offset, Layout);
  if (sizeOf(*Base, Layout) != 0)
    return B.getInt32(Known.insert({Base, Offset}) - 1);
  if (sizeOf(*getUnderlyingObject(Base), Layout) == 0)
    return nullptr;
  const std::optional<Choice> Among = choiceIn(B, Address, PastEnd);
  if (!Among)
    return nullptr;
  Value *Result = nullptr;
  for (const auto [Index, Option] : enumerate(Among->Options)) {
    Value *Number = numberOf(B, *substitute(B, &Address, Among->Varying, Option), PastEnd, Known);
    if (!Number)
      return nullptr;
    Value *Chosen =
        B.CreateICmpEQ(Among->Selector, ConstantInt::get(Among->Selector->getType(), Index));
    Result = Result ? B.CreateSelect(Chosen, Number, Result) : Number;
  }
  return Result;
}

/// The operands that a phi or a select may give.
User::op_range alternativesOf(Instruction &Merge) {
  return drop_begin(Merge.operands(), isa<SelectInst>(Merge));
}

/// Follows phis and selects back to variables, and copies them to carry the numbers of places.
std::optional<Choice> chooseOrigin(IRBuilderBase &B, PHINode &Phi, bool PastEnd) {
  Places Known;
  DenseMap<Value *, Value *> Numbers;
  SetVector<Instruction *> Merges;
  Merges.insert(&Phi);
  for (std::size_t Next = 0; Next < Merges.size(); ++Next)
    for (Value *Origin : alternativesOf(*Merges[Next])) {
      if (isa<PHINode, SelectInst>(Origin)) {
        Merges.insert(cast<Instruction>(Origin));
        continue;
      }
      // No access may use one of these.
      if (isa<UndefValue, ConstantPointerNull>(Origin)) {
        Numbers[Origin] = B.getInt32(0);
        continue;
      }
      IRBuilder<> Ahead(isa<Instruction>(Origin) ? cast<Instruction>(Origin) : &Phi);
      Numbers[Origin] = numberOf(Ahead, *Origin, PastEnd, Known);
      if (!Numbers[Origin])
        return std::nullopt;
    }
  if (Known.empty())
    return std::nullopt;

  for (Instruction *Merge : Merges) {
    Instruction *Copy = IRBuilder<>(Merge).Insert(Merge->clone());
    Copy->mutateType(B.getInt32Ty());
    Numbers[Merge] = Copy;
  }
  for (Instruction *Merge : Merges)
    for (Use &Origin : alternativesOf(*cast<Instruction>(Numbers[Merge])))
      Origin.set(Numbers[Origin]);
  Choice Found{&Phi, Numbers[&Phi], {}};
  for (const auto &[Base, Offset] : Known)
    Found.Options.push_back(B.CreateConstGEP1_64(B.getInt8Ty(), Base, Offset));
  return Found;
}

/// An index into an array's type cannot be negative, but one that is added to a pointer can.
bool mayStepBack(const GetElementPtrInst &Step) {
  const auto *Fixed = dyn_cast<ConstantInt>(Step.getOperand(1));
  return !Fixed || Fixed->isNegative();
}

/// The choice that is nearest to the variable itself. With `PastEnd`, a later step may go back, so
/// `Address` may be the end of an array.
std::optional<Choice> choiceIn(IRBuilderBase &B, Value &Address, bool PastEnd) {
  if (auto *Step = dyn_cast<GetElementPtrInst>(&Address)) {
    std::optional<Choice> Earlier =
        choiceIn(B, *Step->getPointerOperand(), PastEnd || mayStepBack(*Step));
    return Earlier ? Earlier : chooseIndex(B, *Step, PastEnd);
  }
  if (auto *Phi = dyn_cast<PHINode>(&Address))
    return chooseOrigin(B, *Phi, PastEnd);
  auto *Select = dyn_cast<SelectInst>(&Address);
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(&Address, Objects);
  if (!Select || none_of(Objects, IsaPred<AllocaInst, GlobalVariable>))
    return std::nullopt;
  return Choice{Select, Select->getCondition(), {Select->getFalseValue(), Select->getTrueValue()}};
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
        if (const std::optional<Choice> Among = choiceIn(B, *Operand, /*PastEnd=*/false)) {
          expand(Operand, *Among, Accesses);
          break;
        }
  }
}

} // namespace cxo::tile
