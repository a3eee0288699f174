// A kernel states what it needs from a launch in its own first lines. This copies those lines into
// a host function for the launch to call, and lets the kernel assume what they say.
//
//   void k(slice a, int n) { precondition(a.size() == n); ... }
//   =>  unsigned requires(block, args) { return args.a.size == args.n ? 0 : site + 1; }
#include "ir/Arguments.h"
#include "ir/Checks.h"
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr StringLiteral Primitive = "__cxo_precondition";
/// Returns its first argument. If that is false, the test ends with the second as its result.
constexpr StringLiteral Defined = "__cxo_defined";
constexpr unsigned DeepestCalls = 16;

bool isPrecondition(const Instruction &I) { return calleeName(I) == Primitive; }

/// An `abi::Precondition` that runs the whole kernel.
Function *declareTest(Function &Entry, const KernelInfo &Info) {
  IRBuilder<> B(Entry.getContext());
  Function *Test = Function::Create(
      FunctionType::get(B.getInt32Ty(), {B.getPtrTy(), B.getPtrTy()}, false),
      GlobalValue::ExternalLinkage, Entry.getName() + ".requires", Entry.getParent());
  Test->addFnAttr(mark::Precondition, std::to_string(Info.Index));
  Test->setDoesNotThrow();
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Test));
  SmallVector<Value *> Args;
  for (const auto &[Param, Arg] : zip_equal(Info.Params, Entry.args()))
    Args.push_back(loadArgument(B, Test->getArg(1), Arg, Param));
  B.CreateCall(&Entry, Args)
      ->setAttributes(Entry.getAttributes().removeFnAttributes(B.getContext()));
  B.CreateRet(B.getInt32(0));
  return Test;
}

void inlineCalls(Function &Test, function_ref<bool(const Function &)> Wanted) {
  for (unsigned Depth = 0; Depth < DeepestCalls; ++Depth) {
    SmallVector<CallBase *> Calls;
    for (Instruction &I : instructions(Test))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction() &&
                                               !Call->getCalledFunction()->isDeclaration() &&
                                               Wanted(*Call->getCalledFunction()))
        Calls.push_back(Call);
    // Recursion would grow without end.
    if (Calls.empty() || Test.getInstructionCount() > 100000)
      return;
    for (CallBase *Call : Calls) {
      InlineFunctionInfo Ignored;
      InlineFunction(*Call, Ignored);
    }
  }
}

void returnBefore(Instruction &I, unsigned Result) {
  BasicBlock *Block = I.getParent();
  changeToUnreachable(&I);
  Block->getTerminator()->eraseFromParent();
  IRBuilder<> B(Block);
  B.CreateRet(B.getInt32(Result));
}

/// Drops all that follows the last precondition.
void cutAfterLast(Function &Test) {
  SetVector<BasicBlock *> Ahead;
  for (Instruction &I : make_filter_range(instructions(Test), isPrecondition))
    Ahead.insert(I.getParent());
  for (std::size_t Next = 0; Next < Ahead.size(); ++Next)
    Ahead.insert_range(predecessors(Ahead[Next]));
  for (BasicBlock &Block : Test) {
    if (any_of(successors(&Block), [&](BasicBlock *Next) { return Ahead.contains(Next); }))
      continue;
    const auto Last = find_if(reverse(Block), isPrecondition);
    returnBefore(Last == Block.rend() ? *Block.getFirstNonPHIIt() : *Last->getNextNode(), 0);
  }
  removeUnreachableBlocks(Test);
}

/// The nearest precondition that `I` may be computed for, or null.
const Instruction *preconditionAfter(const Instruction &I) {
  SetVector<const Instruction *> Starts;
  Starts.insert(&I);
  for (std::size_t Next = 0; Next < Starts.size(); ++Next) {
    for (const Instruction *At = Starts[Next]; At; At = At->getNextNode())
      if (isPrecondition(*At))
        return At;
    for (const BasicBlock *After : successors(Starts[Next]->getParent()))
      Starts.insert(&After->front());
  }
  return nullptr;
}

/// A division by zero, or one that overflows, would kill the host, so its precondition must fail
/// first. The mark has no effects yet, and goes with a division that no precondition needs.
void markDivisions(Function &Test, const DenseMap<const Value *, unsigned> &Sites) {
  for (Instruction &I : instructions(Test)) {
    if (!I.isIntDivRem() || isSafeToSpeculativelyExecute(&I))
      continue;
    IRBuilder<> B(&I);
    Type *Number = I.getType();
    Value *Divisor = I.getOperand(1), *Wrong = B.CreateIsNull(Divisor);
    if (I.getOpcode() == Instruction::SDiv || I.getOpcode() == Instruction::SRem) {
      Value *Least =
          ConstantInt::get(Number, APInt::getSignedMinValue(Number->getScalarSizeInBits()));
      Wrong = B.CreateOr(Wrong, B.CreateAnd(B.CreateICmpEQ(I.getOperand(0), Least),
                                            B.CreateIsNull(B.CreateNot(Divisor))));
    }
    const Instruction *For = preconditionAfter(I);
    CallInst *Mark = emitCall(B, Defined, B.getInt1Ty(),
                              {B.CreateNot(Number->isVectorTy() ? B.CreateOrReduce(Wrong) : Wrong),
                               B.getInt32(For ? Sites.lookup(For->getOperand(1)) + 1 : 0)});
    Mark->getCalledFunction()->setDoesNotAccessMemory();
    Mark->getCalledFunction()->setWillReturn();
    Mark->getCalledFunction()->setDoesNotThrow();
    I.setOperand(1, B.CreateSelect(Mark, Divisor, ConstantInt::get(Number, 1)));
  }
}

void guardDivisions(Module &Tests) {
  for (CallBase *Mark : callsOf(Tests, Defined)) {
    IRBuilder<> B(Mark);
    Instruction *End = SplitBlockAndInsertIfThen(B.CreateNot(Mark->getArgOperand(0)), Mark, true);
    IRBuilder<>(End).CreateRet(Mark->getArgOperand(1));
    End->eraseFromParent();
    replaceAndErase(*Mark, B.getTrue());
  }
  if (Function *Unused = Tests.getFunction(Defined))
    Unused->eraseFromParent();
}

/// Gives the primitives the meaning that they have on the CPU device.
void lowerPrimitives(Function &Test, const DenseMap<const Value *, unsigned> &Sites) {
  SmallVector<WeakVH> Calls;
  for (Instruction &I : instructions(Test))
    if (isa<CallBase>(I))
      Calls.push_back(&I);
  for (Value *Each : Calls) {
    auto *Call = cast_or_null<CallBase>(Each);
    const StringRef Name = Call ? calleeName(*Call) : "";
    if (Name == Primitive) {
      IRBuilder<> B(Call);
      returnBefore(*SplitBlockAndInsertIfThen(B.CreateNot(Call->getArgOperand(0)), Call, true),
                   Sites.lookup(Call->getArgOperand(1)) + 1);
      Call->eraseFromParent();
    } else if (Name == "__cxo_context") {
      replaceAndErase(*Call, Test.getArg(0));
    } else if (Call && Call->hasFnAttr(mark::TargetQuery)) {
      // One test serves all targets, so it is refused if it needs the answer.
      Call->setDoesNotAccessMemory();
      Call->addFnAttr(Attribute::WillReturn);
    } else if (Name == "__cxo_on_device" || Name == "__cxo_arch" || Name == "__cxo_arch_in") {
      replaceAndErase(*Call, ConstantInt::get(Call->getType(), Name == "__cxo_on_device"));
    } else if (Name == "__cxo_uses") {
      Call->eraseFromParent();
    } else if (Name == "__cxo_fault") {
      // The kernel will report this itself.
      returnBefore(*Call, 0);
    }
  }
}

bool isShape(const LoadInst &Load) {
  std::int64_t Offset = -1;
  if (!isa<Argument>(
          GetPointerBaseWithConstantOffset(Load.getPointerOperand(), Offset, Load.getDataLayout())))
    return false;
  const std::uint64_t Begin = Offset;
  const std::uint64_t End = Begin + Load.getDataLayout().getTypeStoreSize(Load.getType());
  return (Begin >= offsetof(abi::CpuBlock, BlockDim) && End <= offsetof(abi::CpuBlock, BlockId)) ||
         (Begin >= offsetof(abi::CpuBlock, DynamicSharedBytes) &&
          End <= offsetof(abi::CpuBlock, ClusterDim) + sizeof(abi::Dim3));
}

/// Whether the host can run `I` before a launch.
bool needsOnlyLaunch(const Instruction &I) {
  const Function &Test = *I.getFunction();
  const auto IsLocal = [](const Value *P) { return isa<AllocaInst>(getUnderlyingObject(P)); };
  const auto IsReadable = [&](const Value *Pointer) {
    const Value *Object = getUnderlyingObject(Pointer);
    if (const auto *Address = dyn_cast<LoadInst>(Object))
      Object = getUnderlyingObject(Address->getPointerOperand());
    return IsLocal(Pointer) || Object == Test.getArg(1);
  };
  if (any_of(I.operand_values(), [&](const Value *V) {
        return !isa<IntrinsicInst>(I) && isa<GlobalValue, ConstantExpr>(V);
      }))
    return false;
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return getUnderlyingObject(Load->getPointerOperand()) == Test.getArg(0)
               ? isShape(*Load)
               : IsReadable(Load->getPointerOperand());
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return IsLocal(Store->getPointerOperand());
  if (const auto *Bulk = dyn_cast<MemIntrinsic>(&I))
    return IsLocal(Bulk->getRawDest()) && (isa<MemSetInst>(I) || IsReadable(I.getOperand(1)));
  const auto *Intrinsic = dyn_cast<IntrinsicInst>(&I);
  if (isa<CallBase>(I))
    return Intrinsic && (Intrinsic->isAssumeLikeIntrinsic() || Intrinsic->doesNotAccessMemory());
  return !I.mayReadOrWriteMemory();
}

/// Moves the tests out of `M`, to a module that holds nothing else.
std::unique_ptr<Module> separate(Module &M, ArrayRef<Function *> Tests, const Unit &U) {
  ValueToValueMapTy Copies;
  std::unique_ptr<Module> Own = CloneModule(
      M, Copies, [](const GlobalValue *G) { return markOf(*G, mark::Precondition).has_value(); });
  for (Function *Test : Tests)
    Test->eraseFromParent();
  StripDebugInfo(*Own);
  for (NamedMDNode &Node : make_early_inc_range(Own->named_metadata()))
    Own->eraseNamedMetadata(&Node);
  runLlvmPasses(*Own, U,
                "function(simplifycfg,sroa,sccp,simplifycfg,instcombine<no-verify-fixpoint>,adce,"
                "simplifycfg),globaldce");
  guardDivisions(*Own);
  return Own;
}

/// An entry point that others launch, or an indirect call, has had no test.
DenseSet<const GlobalValue *> untested(Module &M, Unit &U) {
  SmallVector<GlobalValue *> Roots;
  for (Function &F : M)
    if (F.hasFnAttribute(mark::Entry) ? U.kernelOf(F).Info.ExternC : F.hasAddressTaken())
      Roots.push_back(&F);
  const GlobalSet Reached = ReferenceGraph().reachableFrom(Roots);
  return {Reached.begin(), Reached.end()};
}

void lowerInKernels(Module &M, Unit &U, ArrayRef<CallBase *> Calls, ArrayRef<Value *> Texts) {
  const DenseSet<const GlobalValue *> Untested = untested(M, U);
  // A device may round in another way than the host.
  const bool Exact = none_of(instructionsOf(*U.LaunchCode.back()),
                             [](const Instruction *I) { return isa<FPMathOperator>(I); });
  for (const auto [Call, Text] : zip_equal(Calls, Texts)) {
    IRBuilder<> B(Call);
    Value *Holds = Call->getArgOperand(0);
    if (Untested.contains(Call->getFunction())) {
      B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateNot(Holds), Call, true));
      B.SetCurrentDebugLocation(Call->getDebugLoc());
      emitFault(B, detail::site_kind::message,
                constantText(Text).value_or("a precondition does not hold"));
    } else if (Exact) {
      B.CreateAssumption(Holds);
    }
    Call->eraseFromParent();
  }
}

} // namespace

void liftPreconditions(Module &M, Unit &U) {
  const std::vector<CallBase *> Calls = callsOf(M, Primitive);
  if (Calls.empty())
    return;
  // Each call's text becomes a name for the call, which its copies keep.
  const SourceMap Sources(M);
  DenseMap<const Value *, unsigned> Sites;
  SmallVector<Value *> Texts;
  for (CallBase *Call : Calls) {
    const Place Where = Sources.userPlace(*Call);
    Texts.push_back(Call->getArgOperand(1));
    const unsigned Site =
        U.siteIndex({Where.File, constantText(Texts.back()).value_or("").str(), Where.Line});
    Call->setArgOperand(
        1, ConstantExpr::getIntToPtr(ConstantInt::get(Type::getInt64Ty(M.getContext()), Site + 1),
                                     Texts.back()->getType()));
    Sites[Call->getArgOperand(1)] = Site;
  }

  const DenseSet<const Function *> Stating = functionsReaching(M, isPrecondition);
  SmallVector<Function *> Tests;
  for (Function *Entry : entryPoints(M)) {
    if (!Stating.contains(Entry))
      continue;
    Function &Test = *Tests.emplace_back(declareTest(*Entry, U.kernelOf(*Entry).Info));
    inlineCalls(Test, [&](const Function &F) { return Stating.contains(&F); });
    cutAfterLast(Test);
    inlineCalls(Test, [](const Function &) { return true; });
    markDivisions(Test, Sites);
    lowerPrimitives(Test, Sites);
  }
  U.LaunchCode.push_back(separate(M, Tests, U));

  for (Function &Test : *U.LaunchCode.back()) {
    if (Test.isDeclaration() || all_of(instructions(Test), needsOnlyLaunch))
      continue;
    const KernelInfo &Info = U.Kernels[Test.getFnAttributeAsParsedInteger(mark::Precondition)].Info;
    U.report({Severity::Error,
              Info.Where,
              "a launch cannot evaluate the preconditions of kernel '" + Info.Name + "'",
              {{{},
                "put them first in the kernel, and use only its parameters and the launch's shape; "
                "for anything else, such as the architecture, use assert"}}});
  }
  lowerInKernels(M, U, Calls, Texts);
}

} // namespace cxo
