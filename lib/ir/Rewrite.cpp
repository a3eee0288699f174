#include "ir/Rewrite.h"

#include "ir/DebugVariables.h"
#include "ir/Marks.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;

namespace cxo {

std::vector<CallBase *> callsOf(Function *F) {
  std::vector<CallBase *> Calls;
  if (F)
    for (const Use &U : F->uses())
      if (auto *Call = dyn_cast<CallBase>(U.getUser()); Call && Call->isCallee(&U))
        Calls.push_back(Call);
  // Use lists run from the newest use to the oldest.
  std::reverse(Calls.begin(), Calls.end());
  return Calls;
}

StringRef calleeName(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && isa<Function>(Call->getCalledOperand()) ? Call->getCalledOperand()->getName() : "";
}

std::optional<StringRef> constantText(const Value *Pointer) {
  StringRef Text;
  if (Pointer->getType()->isPointerTy() && getConstantStringInfo(Pointer, Text))
    return Text;
  return std::nullopt;
}

void replaceAndErase(Instruction &I, Value *New) {
  if (!I.use_empty())
    I.replaceAllUsesWith(New);
  I.eraseFromParent();
}

CallInst *emitCall(IRBuilderBase &B, StringRef Name, Type *Result, ArrayRef<Value *> Args) {
  SmallVector<Type *> Params;
  for (const Value *Arg : Args)
    Params.push_back(Arg->getType());
  Module &M = *B.GetInsertBlock()->getModule();
  CallInst *Call =
      B.CreateCall(M.getOrInsertFunction(Name, FunctionType::get(Result, Params, false)), Args);
  if (const auto *Callee = dyn_cast<Function>(Call->getCalledOperand()))
    Call->setCallingConv(Callee->getCallingConv());
  // In a function with line tables, every call that might be inlined needs a location.
  if (DISubprogram *Scope = Call->getFunction()->getSubprogram(); Scope && !Call->getDebugLoc())
    Call->setDebugLoc(DILocation::get(M.getContext(), Scope->getLine(), 0, Scope));
  return Call;
}

CallInst *emitFault(IRBuilderBase &B, detail::site_kind Kind, StringRef Text, Value *A) {
  Value *Message = ConstantPointerNull::get(B.getPtrTy());
  if (!Text.empty())
    Message = B.CreateGlobalString(Text, "fault");
  CallInst *Call = emitCall(B, "__cxo_fault", B.getVoidTy(),
                            {B.getInt32(static_cast<std::uint32_t>(Kind)), Message,
                             A ? A : B.getInt64(0), B.getInt64(0)});
  Call->setDoesNotReturn();
  return Call;
}

AllocaInst *createSlot(IRBuilderBase &B, Type *Contents, Align Alignment) {
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  auto *Slot = new AllocaInst(Contents, 0, nullptr, Alignment);
  Slot->insertInto(&Entry, Entry.begin());
  return Slot;
}

Instruction &gatherSlots(Function &F) {
  const auto IsSlot = [](const Instruction &I) {
    return isa<AllocaInst>(I) && cast<AllocaInst>(I).isStaticAlloca();
  };
  BasicBlock &Entry = F.getEntryBlock();
  const BasicBlock::iterator Start = find_if_not(Entry, IsSlot);
  for (Instruction &I : make_early_inc_range(make_range(Start, Entry.end())))
    if (IsSlot(I))
      I.moveBefore(Start);
  return *Start;
}

void forbidTailCalls(Function &F) {
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I))
      Call->setTailCall(false);
}

Value *reinterpret(IRBuilderBase &B, Value *V, Type *To) {
  Type *From = V->getType();
  if (From == To)
    return V;
  if (From->isPointerTy() && To->isPointerTy())
    return B.CreateAddrSpaceCast(V, To);
  if (From->isIntegerTy() && To->isIntegerTy())
    return B.CreateZExtOrTrunc(V, To);
  const DataLayout &Layout = B.GetInsertBlock()->getDataLayout();
  if (CastInst::isBitOrNoopPointerCastable(From, To, Layout))
    return B.CreateBitOrPointerCast(V, To);

  Type *Larger = Layout.getTypeAllocSize(From) > Layout.getTypeAllocSize(To) ? From : To;
  AllocaInst *Slot =
      createSlot(B, Larger, std::max(Layout.getABITypeAlign(From), Layout.getABITypeAlign(To)));
  B.CreateStore(Constant::getNullValue(Larger), Slot);
  B.CreateStore(V, Slot);
  return B.CreateLoad(To, Slot);
}

Value *forEachLane(IRBuilderBase &B, Type *Result, ArrayRef<Value *> Operands,
                   function_ref<Value *(ArrayRef<Value *>)> Scalar) {
  const auto *Vector = dyn_cast<FixedVectorType>(Result);
  if (!Vector)
    return Scalar(Operands);
  Value *Whole = PoisonValue::get(Result);
  for (unsigned Lane = 0; Lane < Vector->getNumElements(); ++Lane) {
    SmallVector<Value *> Lanes;
    for (Value *Operand : Operands)
      Lanes.push_back(Operand->getType()->isVectorTy() ? B.CreateExtractElement(Operand, Lane)
                                                       : Operand);
    Whole = B.CreateInsertElement(Whole, Scalar(Lanes), Lane);
  }
  return Whole;
}

Function *appendParameters(Function &F, ArrayRef<Type *> Extra) {
  SmallVector<Type *> Params(F.getFunctionType()->params());
  append_range(Params, Extra);
  Function *New = Function::Create(FunctionType::get(F.getReturnType(), Params, false),
                                   F.getLinkage(), F.getAddressSpace());
  F.getParent()->getFunctionList().insert(F.getIterator(), New);
  New->copyAttributesFrom(&F);
  New->copyMetadata(&F, 0);
  New->takeName(&F);
  New->splice(New->begin(), &F);
  for (auto [Old, Moved] : zip_first(F.args(), New->args())) {
    Old.replaceAllUsesWith(&Moved);
    Moved.takeName(&Old);
  }
  F.replaceAllUsesWith(New);
  F.eraseFromParent();
  return New;
}

CallInst *appendArguments(CallBase &Call, unsigned Kept, ArrayRef<Value *> Extra) {
  SmallVector<Value *> Args(Call.arg_begin(), Call.arg_begin() + Kept);
  append_range(Args, Extra);
  SmallVector<Type *> Params;
  for (const Value *Arg : Args)
    Params.push_back(Arg->getType());
  const AttributeList Attributes = Call.getAttributes();
  SmallVector<AttributeSet> ParamAttributes;
  for (unsigned Index = 0; Index < Kept; ++Index)
    ParamAttributes.push_back(Attributes.getParamAttrs(Index));

  // Never a tail call, since the new arguments may point into the caller's frame.
  CallInst *New = CallInst::Create(FunctionType::get(Call.getType(), Params, false),
                                   Call.getCalledOperand(), Args, "", Call.getIterator());
  New->setAttributes(AttributeList::get(Call.getContext(), Attributes.getFnAttrs(),
                                        Attributes.getRetAttrs(), ParamAttributes));
  New->setCallingConv(Call.getCallingConv());
  New->copyMetadata(Call);
  New->takeName(&Call);
  replaceAndErase(Call, New);
  return New;
}

void markRefused(GlobalObject &G, const Twine &Message, const Twine &Help) {
  if (auto *F = dyn_cast<Function>(&G)) {
    F->addFnAttr(mark::Refusal, Message.str());
    F->addFnAttr(mark::Help, Help.str());
  } else {
    cast<GlobalVariable>(G).addAttribute(mark::Refusal, Message.str());
    cast<GlobalVariable>(G).addAttribute(mark::Help, Help.str());
  }
}

void refuse(Instruction &I, const Twine &Message, const Twine &Help) {
  Function *Marker = Function::Create(FunctionType::get(I.getType(), false),
                                      GlobalValue::ExternalLinkage, "cxo.refused", I.getModule());
  markRefused(*Marker, Message, Help);
  replaceAndErase(I, IRBuilder<>(&I).CreateCall(Marker));
}

std::optional<StringRef> markOf(const GlobalValue &G, StringRef Mark) {
  Attribute Found;
  if (const auto *F = dyn_cast<Function>(&G))
    Found = F->getFnAttribute(Mark);
  else if (const auto *Var = dyn_cast<GlobalVariable>(&G))
    Found = Var->getAttribute(Mark);
  return Found.isValid() ? std::optional(Found.getValueAsString()) : std::nullopt;
}

std::optional<unsigned> mirrorIndex(const GlobalValue &G) {
  unsigned Index = 0;
  if (markOf(G, mark::Mirror).value_or("").getAsInteger(10, Index))
    return std::nullopt;
  return Index;
}

GlobalVariable *replaceVariable(GlobalVariable &Old, Type *Contents, Constant *Initial,
                                unsigned AddressSpace) {
  auto *New = new GlobalVariable(*Old.getParent(), Contents, Old.isConstant(), Old.getLinkage(),
                                 Initial, "", &Old, GlobalValue::NotThreadLocal, AddressSpace);
  New->copyAttributesFrom(&Old);
  New->copyMetadata(&Old, 0);
  New->takeName(&Old);
  Old.replaceAllUsesWith(ConstantExpr::getPointerBitCastOrAddrSpaceCast(New, Old.getType()));
  Old.eraseFromParent();
  return New;
}

bool replaceWithComputedAddress(GlobalVariable &Var,
                                function_ref<Value *(IRBuilderBase &)> Address) {
  convertUsersOfConstantsToInstructions({&Var});
  DenseMap<Function *, Value *> Addresses;
  for (Use &U : make_early_inc_range(Var.uses())) {
    auto *Reader = dyn_cast<Instruction>(U.getUser());
    if (!Reader)
      continue;
    Value *&Computed = Addresses[Reader->getFunction()];
    if (!Computed) {
      BasicBlock &Entry = Reader->getFunction()->getEntryBlock();
      IRBuilder<> B(&Entry, Entry.begin());
      Computed = Address(B);
    }
    U.set(Computed);
    if (auto *Found = dyn_cast<Instruction>(Computed))
      declareAtAddress(Var, *Found, *Reader);
  }
  Var.removeDeadConstantUsers();
  return Var.use_empty();
}

} // namespace cxo
