// Makes C++ atomics mean on a GPU what they mean on the host. `llc` drops the order and scope of an
// `atomicrmw`, its floating-point form flushes subnormals, and no atomic works on a thread's stack.
//
//   atomicrmw add %p, 1 acq_rel   =>   on the stack ? load, add, store : atom.acq_rel.sys.add
#include "ir/PointerFate.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace cxo {
namespace {

Value *addressOf(Instruction &Access) { return Access.getOperand(isa<StoreInst>(Access) ? 1 : 0); }

void makePlain(Instruction &Access) {
  if (auto *Load = dyn_cast<LoadInst>(&Access))
    Load->setAtomic(AtomicOrdering::NotAtomic);
  else if (auto *Store = dyn_cast<StoreInst>(&Access))
    Store->setAtomic(AtomicOrdering::NotAtomic);
  else if (auto *Update = dyn_cast<AtomicRMWInst>(&Access))
    lowerAtomicRMWInst(Update);
  else
    lowerAtomicCmpXchgInst(cast<AtomicCmpXchgInst>(&Access));
}

void avoidStack(Instruction &Access) {
  IRBuilder<> B(&Access);
  Value *OnStack = B.CreateIntrinsic(Intrinsic::nvvm_isspacep_local, {addressOf(Access)});
  Instruction *Then = nullptr;
  Instruction *Else = nullptr;
  SplitBlockAndInsertIfThenElse(OnStack, Access.getIterator(), &Then, &Else);
  Instruction *Plain = Access.clone();
  Plain->insertBefore(Then->getIterator());
  if (!Access.use_empty()) {
    PHINode *Result = PHINode::Create(Access.getType(), 2, "", Access.getIterator());
    Access.replaceAllUsesWith(Result);
    Result->addIncoming(Plain, Then->getParent());
    Result->addIncoming(&Access, Else->getParent());
  }
  Access.moveBefore(Else->getIterator());
  makePlain(*Plain);
}

/// The operation and type letter of PTX's `atom`; empty if it has none.
StringRef operationOf(const AtomicRMWInst &Update) {
  if (!Update.getType()->isIntegerTy(32) && !Update.getType()->isIntegerTy(64))
    return "";
  switch (Update.getOperation()) {
  case AtomicRMWInst::Add:
  case AtomicRMWInst::Sub:
    return "add.u";
  case AtomicRMWInst::And:
    return "and.b";
  case AtomicRMWInst::Or:
    return "or.b";
  case AtomicRMWInst::Xor:
    return "xor.b";
  case AtomicRMWInst::Xchg:
    return "exch.b";
  case AtomicRMWInst::Min:
    return "min.s";
  case AtomicRMWInst::Max:
    return "max.s";
  case AtomicRMWInst::UMin:
    return "min.u";
  case AtomicRMWInst::UMax:
    return "max.u";
  default:
    return "";
  }
}

void emitAtom(AtomicRMWInst &Update, StringRef Operation) {
  IRBuilder<> B(&Update);
  const AtomicOrdering Order = Update.getOrdering();
  const bool Acquires = isAcquireOrStronger(Order);
  const bool Releases = isReleaseOrStronger(Order);
  const char *Semantics = Acquires   ? (Releases ? "acq_rel" : "acquire")
                          : Releases ? "release"
                                     : "relaxed";
  const unsigned Bits = Update.getType()->getIntegerBitWidth();
  const std::string Text =
      (Twine(Order == AtomicOrdering::SequentiallyConsistent ? "fence.sc.sys; " : "") + "atom." +
       Semantics + ".sys." + Operation + Twine(Bits) + " $0, [$1], $2;")
          .str();
  Value *Operand = Update.getValOperand();
  if (Update.getOperation() == AtomicRMWInst::Sub)
    Operand = B.CreateNeg(Operand);
  auto *Signature = FunctionType::get(Update.getType(), {B.getPtrTy(), Update.getType()}, false);
  CallInst *Atom = B.CreateCall(
      InlineAsm::get(Signature, Text, Bits == 32 ? "=r,l,r,~{memory}" : "=l,l,l,~{memory}", true),
      {B.CreateAddrSpaceCast(Update.getPointerOperand(), B.getPtrTy()), Operand});
  Atom->setDoesNotThrow();
  replaceAndErase(Update, Atom);
}

void emitExchangeLoop(AtomicRMWInst &Update) {
  IRBuilder<> B(&Update);
  Type *Bits = B.getIntNTy(Update.getDataLayout().getTypeStoreSizeInBits(Update.getType()));
  LoadInst *First = B.CreateAlignedLoad(Bits, Update.getPointerOperand(), Update.getAlign());
  First->setAtomic(AtomicOrdering::Monotonic);
  BasicBlock *Loop = First->getParent()->splitBasicBlock(&Update);
  BasicBlock *Done = Loop->splitBasicBlock(&Update);
  Loop->getTerminator()->eraseFromParent();

  B.SetInsertPoint(Loop);
  PHINode *Seen = B.CreatePHI(Bits, 2);
  Value *Old = reinterpret(B, Seen, Update.getType());
  Value *New = buildAtomicRMWValue(Update.getOperation(), B, Old, Update.getValOperand());
  Value *Outcome =
      B.CreateAtomicCmpXchg(Update.getPointerOperand(), Seen, reinterpret(B, New, Bits),
                            Update.getAlign(), Update.getOrdering(), AtomicOrdering::Monotonic);
  Seen->addIncoming(First, First->getParent());
  Seen->addIncoming(B.CreateExtractValue(Outcome, 0), Loop);
  B.CreateCondBr(B.CreateExtractValue(Outcome, 1), Done, Loop);
  replaceAndErase(Update, Old);
}

} // namespace

void lowerAtomics(Module &M, Unit &) {
  for (Instruction *I : instructionsOf(M)) {
    if (!I->isAtomic())
      continue;
    if (const auto *Fence = dyn_cast<FenceInst>(I)) {
      // A device has no signal handlers to order against.
      if (Fence->getSyncScopeID() == SyncScope::SingleThread)
        I->eraseFromParent();
      continue;
    }
    const Origin From = originOf(*addressOf(*I));
    if (From == Origin::Stack) {
      makePlain(*I);
      continue;
    }
    if (From == Origin::Unknown && addressOf(*I)->getType()->getPointerAddressSpace() == 0)
      avoidStack(*I);
    if (auto *Update = dyn_cast<AtomicRMWInst>(I)) {
      if (const StringRef Operation = operationOf(*Update); !Operation.empty())
        emitAtom(*Update, Operation);
      else
        emitExchangeLoop(*Update);
    }
  }
}

} // namespace cxo
