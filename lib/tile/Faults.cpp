// Tile IR's own assertion stops the GPU, and a way out of a loop keeps it from being pipelined. So
// a bad tile index becomes a good one and is remembered, and the block reports its first fault when
// it ends, in the record that SIMT kernels use. A counted loop's indices are tested before it, and
// a loop with no bound ends after a fault, since it may be searching for what is not there. The
// block also ends ahead of an outermost loop, which so keeps no registers for an earlier fault.
//
//   for (k < n) load(a, check(k, count));
//   =>  if (n > count) { report(); return; } for (k < n) load(a, k);
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "tile/Steps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/NoFolder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cxo::tile {
namespace {

using detail::tiling::semantics;

/// What `Index` adds to the loop's counter, or null if it is not such a sum.
Value *offsetFrom(const CountedLoop &Counted, const Loop &L, Value *Index) {
  if (Index == Counted.Counter)
    return ConstantInt::get(Index->getType(), 0);
  auto *Sum = dyn_cast<BinaryOperator>(Index);
  if (!Sum || Sum->getOpcode() != Instruction::Add ||
      !is_contained(Sum->operands(), Counted.Counter))
    return nullptr;
  Value *Other = Sum->getOperand(Sum->getOperand(0) == Counted.Counter);
  return hoistScalar(*Other, L) ? Other : nullptr;
}

/// `Check` runs in every step of `L`. After a fault an inner loop must run safely, or take no
/// steps.
void hoistCheck(CallBase &Check, const Loop &L, std::vector<WeakVH> &Checks) {
  const CountedLoop Counted = *countedLoop(L);
  Value *Index = Check.getArgOperand(0), *Count = Check.getArgOperand(1);
  if (!hoistScalar(*Count, L))
    return;
  Value *Offset = offsetFrom(Counted, L, Index);
  if (!Offset && !hoistScalar(*Index, L))
    return;

  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  B.SetCurrentDebugLocation(Check.getDebugLoc());
  Value *Runs = B.CreateICmp(Counted.Signed ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT, Counted.First,
                             Counted.End);
  const auto CheckAhead = [&](Value *Place) {
    return Checks.emplace_back(
        B.CreateCall(Check.getCalledFunction(), {B.CreateSelect(Runs, Place, B.getInt32(0)),
                                                 B.CreateSelect(Runs, Count, B.getInt32(1))}));
  };
  if (!Offset) {
    Value *Valid = CheckAhead(Index);
    return replaceAndErase(Check, L.isOutermost() ? Index : Valid);
  }

  Value *Span = B.CreateSub(B.CreateSub(Counted.End, B.getInt32(1)), Counted.First);
  Value *Step = Counted.Step;
  if (!Counted.Advances)
    Step = B.CreateBinaryIntrinsic(Intrinsic::smax, Step, B.getInt32(1));
  if (Step != B.getInt32(1))
    Span = B.CreateSub(Span, B.CreateURem(Span, Step));
  Value *First = B.CreateAdd(Counted.First, Offset);
  // If the sum wraps around, the counter passes a negative index on its way.
  Value *Last = B.CreateSelect(B.CreateIsNeg(Span), Count, B.CreateAdd(First, Span));
  Value *Worst = B.CreateSelect(B.CreateICmpULT(First, Count), Last, First);
  CheckAhead(Worst);
  if (!L.isOutermost())
    Counted.Test->setOperand(
        Counted.Test->getOperand(0) == Counted.Counter,
        B.CreateSelect(B.CreateICmpULT(Worst, Count), Counted.End, Counted.First));
  replaceAndErase(Check, Index);
}

bool isCheck(const Instruction &I) { return calleeName(I) == IndexName; }

bool writes(Instruction &I) {
  const std::optional<Primitive> Step = primitiveAt(I);
  return Step && Step->isAccess() && !Step->reads();
}

/// Moves the checks that follow a loop ahead of it, if nothing could tell. With checks between two
/// loops of matrix products, `ptxas` recomputes the first one's descriptors in each step.
void passChecksUp(const Loop &L) {
  const std::optional<CountedLoop> Counted = countedLoop(L);
  if (!Counted || any_of(L.blocks(), [](BasicBlock *Block) {
        return any_of(*Block, isCheck) || any_of(*Block, writes);
      }))
    return;
  const auto Stays = [&](const Value *V) {
    const auto *I = dyn_cast<Instruction>(V);
    return I && (L.contains(I) || I->getParent() == Counted->Exit);
  };
  for (Instruction &I : make_early_inc_range(*Counted->Exit))
    if ((isCheck(I) || isSafeToSpeculativelyExecute(&I)) && none_of(I.operand_values(), Stays))
      I.moveBefore(L.getLoopPreheader()->getTerminator()->getIterator());
    else if (isCheck(I) || writes(I))
      break;
}

std::vector<WeakVH> hoistChecks(Function &F) {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  std::vector<WeakVH> Checks;
  for (const DomTreeNode *Node : depth_first(Dominators.getRootNode()))
    for (Instruction &I : *Node->getBlock())
      if (isCheck(I))
        Checks.emplace_back(&I);
  for (std::size_t Next = 0; Next < Checks.size(); ++Next) {
    auto *Check = cast<CallBase>(Checks[Next]);
    const Loop *L = Loops.getLoopFor(Check->getParent());
    if (L && countedLoop(*L) && Check->getParent() != L->getHeader() &&
        Dominators.dominates(Check->getParent(), L->getLoopLatch()))
      hoistCheck(*Check, *L, Checks);
  }
  erase(Checks, nullptr);
  for (const Loop *L : Loops)
    passChecksUp(*L);
  return Checks;
}

/// Whether every step of `L` compares a counter with a bound, whatever else may end it.
bool hasBound(const Loop &L, const DominatorTree &Dominators) {
  using namespace PatternMatch;
  const auto IsCounter = [&](const Value *V) {
    const auto *Phi = dyn_cast<PHINode>(V);
    return Phi && Phi->getParent() == L.getHeader() &&
           match(Phi->getIncomingValueForBlock(L.getLoopLatch()),
                 m_Add(m_Specific(Phi), m_ConstantInt()));
  };
  return countedLoop(L) || any_of(L.blocks(), [&](const BasicBlock *Block) {
           const auto *Test = dyn_cast<ICmpInst>(Block->getTerminator()->getOperand(0));
           return L.isLoopExiting(Block) && Dominators.dominates(Block, L.getLoopLatch()) && Test &&
                  Test->isRelational() && any_of(Test->operand_values(), IsCounter);
         });
}

/// The headers of the loops that have no bound, and that hold any of `Checks`.
SetVector<BasicBlock *> searchesWith(ArrayRef<WeakVH> Checks, Function &F) {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  SetVector<BasicBlock *> Headers;
  for (Value *Check : Checks)
    for (const Loop *L = Loops.getLoopFor(cast<CallBase>(Check)->getParent()); L;
         L = L->getParentLoop())
      if (!hasBound(*L, Dominators))
        Headers.insert(L->getHeader());
  return Headers;
}

SmallVector<BasicBlock *> outermostPreheaders(Function &F) {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  return map_to_vector(Loops, [](const Loop *L) { return L->getLoopPreheader(); });
}

/// A counted loop whose step is not positive never ends, and Tile IR would take the step for 1.
/// Gives the condition for that ahead of each loop where it may hold, at the loop's line.
SmallVector<Instruction *> findBadSteps(Function &F) {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  SmallVector<Instruction *> Conditions;
  for (const Loop *L : Loops.getLoopsInPreorder())
    if (const std::optional<CountedLoop> Counted = countedLoop(*L); Counted && !Counted->Advances) {
      IRBuilder<NoFolder> B(L->getLoopPreheader()->getTerminator());
      B.SetCurrentDebugLocation(Counted->Test->getDebugLoc());
      Value *Runs = B.CreateICmpSLT(Counted->First, Counted->End);
      Value *Stalls = B.CreateICmpSLE(Counted->Step, ConstantInt::get(Counted->Step->getType(), 0));
      Conditions.push_back(cast<Instruction>(B.CreateAnd(Runs, Stalls)));
    }
  return Conditions;
}

Value *hidden(IRBuilderBase &B, StringRef Name, Type *Result) {
  CallInst *Call = emitCall(B, Name, Result);
  Call->getCalledFunction()->setDoesNotAccessMemory();
  Call->getCalledFunction()->setWillReturn();
  return Call;
}

Value *fieldOf(IRBuilderBase &B, Value *Whole, std::size_t Offset) {
  return B.CreateConstGEP1_64(B.getInt8Ty(), Whole, Offset);
}

class Reporter {
public:
  Reporter(Function &F, Unit &U) : U(U), Sources(*F.getParent()), B(F.getContext()) {
    B.SetInsertPoint(&*F.getEntryBlock().begin());
    for (AllocaInst *&Slot : First)
      Slot = createSlot(B, &Slot == First ? B.getInt32Ty() : B.getInt64Ty(), Align(8));
    forget();
    End = BasicBlock::Create(F.getContext(), "", &F);
    for (BasicBlock &Block : F)
      if (auto *Return = dyn_cast_or_null<ReturnInst>(Block.getTerminator()))
        ReplaceInstWithInst(Return, BranchInst::Create(End));
  }

  void lowerCheck(CallBase &Check) {
    B.SetInsertPoint(&Check);
    Value *Index = Check.getArgOperand(0), *Count = Check.getArgOperand(1);
    Value *Bad = B.CreateICmpUGE(Index, Count);
    remember(Bad, siteOf(Check, detail::site_kind::bounds, "tile"),
             B.CreateSExt(Index, B.getInt64Ty()), B.CreateZExt(Count, B.getInt64Ty()));
    replaceAndErase(Check, B.CreateSelect(Bad, B.getInt32(0), Index));
  }

  void lowerBadStep(Instruction &Bad) {
    B.SetInsertPoint(Bad.getNextNode());
    remember(&Bad, siteOf(Bad, detail::site_kind::message, "the loop's step is not positive"),
             B.getInt64(0), B.getInt64(0));
  }

  void lowerFault(CallBase &Fault) {
    B.SetInsertPoint(&Fault);
    const auto *Kind = dyn_cast<ConstantInt>(Fault.getArgOperand(0));
    remember(B.getTrue(),
             siteOf(Fault, static_cast<detail::site_kind>(Kind ? Kind->getZExtValue() : 0),
                    constantText(Fault.getArgOperand(1)).value_or("")),
             Fault.getArgOperand(2), Fault.getArgOperand(3));
    BasicBlock *Block = Fault.getParent();
    changeToUnreachable(&Fault);
    ReplaceInstWithInst(Block->getTerminator(), BranchInst::Create(End));
  }

  void leaveAfterFault(BasicBlock &Block) {
    B.SetInsertPoint(Block.getFirstInsertionPt());
    continueIf(B.CreateIsNotNull(recall(0)));
    ReplaceInstWithInst(&*B.GetInsertPoint(), BranchInst::Create(End));
  }

  /// The report is repeated here, since a jump to the end would put all that follows in a branch.
  void reportAtEndOf(BasicBlock &Block) {
    Instruction *Onward = Block.getTerminator();
    B.SetInsertPoint(Onward);
    continueIf(B.CreateIsNotNull(recall(0)));
    Instruction *Leave = ReturnInst::Create(B.getContext());
    ReplaceInstWithInst(&*B.GetInsertPoint(), Leave);
    B.SetInsertPoint(Leave);
    report();
    B.SetInsertPoint(Onward);
    forget();
  }

  void finish() {
    B.SetInsertPoint(End);
    B.SetCurrentDebugLocation({});
    B.SetInsertPoint(B.CreateRetVoid());
    continueIf(B.CreateIsNotNull(recall(0)));
    report();
  }

private:
  void report() {
    Value *State = hidden(B, StateName, B.getPtrTy());
    Value *Token = emitTokenOperation(B, Op::make_token);
    continueIf(B.CreateIsNull(
        emitScalarAccess(B, Op::compare_exchange, {.ordering = semantics::relaxed}, Token, State,
                         {hidden(B, NumberName, B.getInt32Ty()), B.getInt32(0)})));

    Value *Record = B.CreateIntToPtr(
        emitScalarAccess(B, Op::gather, {}, Token,
                         fieldOf(B, State, offsetof(abi::StreamState, Record)), B.getInt64(0)),
        B.getPtrTy());
    const auto Write = [&](std::size_t Offset, Value *Field, AccessDetail How = {}) {
      Token = emitTokenOperation(
          B, Op::token_of,
          emitScalarAccess(B, Op::scatter, How, Token, fieldOf(B, Record, Offset), Field));
    };
    using Layout = abi::FaultRecord;
    Write(offsetof(Layout, Launch), hidden(B, TagName, B.getInt64Ty()));
    Write(offsetof(Layout, A), recall(1));
    Write(offsetof(Layout, B), recall(2));
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      Write(offsetof(Layout, Block) + 4 * Axis,
            hidden(B, (RegisterPrefix + "ctaid." + Twine("xyz"[Axis])).str(), B.getInt32Ty()));
      Write(offsetof(Layout, Thread) + 4 * Axis, B.getInt32(0));
    }
    Write(offsetof(Layout, Site), B.CreateSub(recall(0), B.getInt32(1)));
    Write(offsetof(Layout, Ready), B.getInt32(1),
          {.ordering = semantics::release, .scope = detail::tiling::reach::system});
  }

  Value *siteOf(Instruction &At, detail::site_kind Kind, StringRef Text) {
    const Place Where = Sources.userPlace(At);
    return B.getInt32(U.siteIndex({Where.File, Text.str(), Where.Line, Kind}) + 1);
  }

  Value *recall(unsigned Index) {
    return B.CreateLoad(First[Index]->getAllocatedType(), First[Index]);
  }

  void forget() {
    for (AllocaInst *Slot : First)
      B.CreateStore(Constant::getNullValue(Slot->getAllocatedType()), Slot);
  }

  void remember(Value *Bad, Value *Site, Value *X, Value *Y) {
    Value *IsFirst = B.CreateAnd(B.CreateIsNull(recall(0)), Bad);
    for (const auto [Index, Field] : enumerate(ArrayRef{Site, X, Y}))
      B.CreateStore(B.CreateSelect(IsFirst, Field, recall(Index)), First[Index]);
  }

  void continueIf(Value *Condition) {
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Condition, B.GetInsertPoint(), false));
  }

  Unit &U;
  SourceMap Sources;
  IRBuilder<> B;
  /// Of the block's first fault: 1 more than its site, or 0, and its two numbers.
  AllocaInst *First[3] = {};
  BasicBlock *End;
};

/// Makes the kernel do nothing after a fault of an earlier launch. A fault of its own leaves the
/// launch's number, so all the threads of a block agree however they race with it.
void skipAfterFault(Function &F) {
  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value *Unsure =
      B.CreateIsNull(B.CreateAnd(hidden(B, TagName, B.getInt64Ty()), abi::NoFaultBefore));
  Value *Flag = emitScalarAccess(B, Op::gather, {}, emitTokenOperation(B, Op::make_token),
                                 hidden(B, StateName, B.getPtrTy()), B.getInt32(0), Unsure);
  // In a short kernel, the flag's load must not hold up the others.
  const DominatorTree Dominators(F);
  if (LoopInfo(Dominators).empty())
    B.SetInsertPoint(find_if(make_range(B.GetInsertPoint(), F.getEntryBlock().end()),
                             [](Instruction &I) { return I.isTerminator() || writes(I); }));
  Value *Skips = B.CreateAnd(B.CreateIsNotNull(Flag),
                             B.CreateICmpNE(Flag, hidden(B, NumberName, B.getInt32Ty())));
  ReplaceInstWithInst(SplitBlockAndInsertIfThen(Skips, B.GetInsertPoint(), true),
                      ReturnInst::Create(F.getContext()));
}

} // namespace

bool reportFaults(Function &Entry, Unit &U) {
  const bool Unchecked = U.Options.UncheckedIndexing || U.kernelOf(Entry).Info.UncheckedIndexing;
  SmallVector<CallBase *> Faults;
  for (Instruction &I : make_early_inc_range(instructions(Entry)))
    if (calleeName(I) == "__cxo_fault")
      Faults.push_back(cast<CallBase>(&I));
    else if (Unchecked && isCheck(I))
      replaceAndErase(I, I.getOperand(0));

  const SmallVector<Instruction *> BadSteps =
      Unchecked ? SmallVector<Instruction *>() : findBadSteps(Entry);
  const std::vector<WeakVH> Checks = hoistChecks(Entry);
  const bool CanFault = !Checks.empty() || !Faults.empty() || !BadSteps.empty();
  if (CanFault) {
    const SetVector<BasicBlock *> Searches = searchesWith(Checks, Entry);
    const SmallVector<BasicBlock *> Preheaders = outermostPreheaders(Entry);
    Reporter Report(Entry, U);
    for (Instruction *Bad : BadSteps)
      Report.lowerBadStep(*Bad);
    for (Value *Check : Checks)
      Report.lowerCheck(*cast<CallBase>(Check));
    for (CallBase *Fault : Faults)
      Report.lowerFault(*Fault);
    for (BasicBlock *Header : Searches)
      Report.leaveAfterFault(*Header);
    for (BasicBlock *Preheader : Preheaders)
      Report.reportAtEndOf(*Preheader);
    Report.finish();
  }
  skipAfterFault(Entry);
  return CanFault;
}

} // namespace cxo::tile
