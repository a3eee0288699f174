// The last repairs before `llc`, of things that it would get wrong or abort on.
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace cxo {
namespace {

/// CUDA 12, the oldest that cxo works with, takes these versions.
constexpr unsigned BasePtx = 78, LargeParametersPtx = 81;
constexpr unsigned SmallParameterBytes = 4096 - 24;

/// `llc` turns a large load that feeds a store into a `memcpy`, even if the two overlap.
void separateWideCopies(Module &M) {
  for (StoreInst *Store : instructionsOf<StoreInst>(M))
    if (auto *Load = dyn_cast<LoadInst>(Store->getValueOperand());
        Load && M.getDataLayout().getTypeStoreSize(Load->getType()) >= 128)
      Store->setOperand(0, IRBuilder<>(Store).CreateFreeze(Load));
}

bool hasLoopWithTwoEntries(Function &F) {
  if (F.isDeclaration())
    return false;
  const DominatorTree Dominators(F);
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  return any_of(BackEdges,
                [&](const auto &Edge) { return !Dominators.dominates(Edge.second, Edge.first); });
}

/// `ptxas` can turn a loop that is entered in its middle into one that never ends.
void giveLoopsOneEntry(Module &M, const Unit &U) {
  if (any_of(M, hasLoopWithTwoEntries))
    runLlvmPasses(M, U, "function(lower-switch,fix-irreducible)");
}

/// `llc` fuses a product into a sum even if something else uses the rounded product. Code that
/// tracks rounding errors would then see two values for it. Under nvcc it sees one.
void keepSharedProducts(Module &M) {
  for (BinaryOperator *Product : instructionsOf<BinaryOperator>(M))
    if (Product->getOpcode() == Instruction::FMul && !Product->hasOneUse() &&
        any_of(Product->users(), [](const User *Reader) {
          return !is_contained({Instruction::FAdd + 0U, Instruction::FSub + 0U},
                               Operator::getOpcode(Reader));
        }))
      Product->setHasAllowContract(false);
}

/// `llc` finds no address space for a pointer that is computed from null or another bare constant,
/// and then builds invalid IR where that meets a pointer into a known space.
void hideBareConstants(Module &M) {
  const auto IsPointer = [](const Use &Operand) { return Operand->getType()->isPointerTy(); };
  const auto IsBare = [](const Use &Operand) {
    return isa<Constant>(Operand) && !isa<GlobalVariable>(getUnderlyingObject(Operand));
  };
  for (Instruction *I : instructionsOf(M)) {
    if (!isa<GetElementPtrInst, SelectInst, PHINode>(I) || !I->getType()->isPointerTy())
      continue;
    const auto Pointers = make_filter_range(I->operands(), IsPointer);
    if (!all_of(Pointers, IsBare))
      continue;
    Value *Bare = *Pointers.begin();
    I->replaceUsesOfWith(Bare, IRBuilder<>(&gatherSlots(*I->getFunction())).CreateFreeze(Bare));
  }
}

/// `llc` cannot order constants that point to each other. A reference that closes a cycle goes to a
/// stand-in, which the `ptx` stage turns into a forward declaration.
class CycleBreaker {
public:
  void visit(GlobalVariable &Var) {
    if (!Var.hasInitializer() || !Seen.insert(&Var).second)
      return;
    Open.insert(&Var);
    GlobalSet Named;
    collectGlobals(*Var.getInitializer(), Named);
    ValueToValueMapTy Forward;
    for (GlobalValue *G : Named) {
      auto *Other = dyn_cast<GlobalVariable>(G);
      if (Other && Open.contains(Other))
        Forward[Other] = standInFor(*Other);
      else if (Other)
        visit(*Other);
    }
    if (!Forward.empty())
      Var.setInitializer(MapValue(Var.getInitializer(), Forward));
    Open.erase(&Var);
  }

private:
  GlobalVariable *standInFor(GlobalVariable &Var) {
    GlobalVariable *&StandIn = StandIns[&Var];
    if (StandIn)
      return StandIn;
    Var.setName("cxo_cyclic_" + Twine(StandIns.size()));
    Var.setLinkage(GlobalValue::ExternalLinkage);
    return StandIn = new GlobalVariable(*Var.getParent(), Var.getValueType(), Var.isConstant(),
                                        GlobalValue::ExternalLinkage, nullptr,
                                        Var.getName() + mark::ForwardSuffix, &Var,
                                        GlobalValue::NotThreadLocal, Var.getAddressSpace());
  }

  DenseSet<const GlobalVariable *> Seen, Open;
  DenseMap<const GlobalVariable *, GlobalVariable *> StandIns;
};

void checkAsmOperands(CallBase &Call, Unit &U) {
  unsigned Index = 0;
  for (const InlineAsm::ConstraintInfo &Each :
       cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints()) {
    if (Each.Type != InlineAsm::isInput)
      continue;
    if (!isa<ConstantInt>(Call.getArgOperand(Index++)) && is_contained(Each.Codes, "n"))
      U.report(CallChains(*Call.getModule(), U)
                   .describe(Call, "an immediate operand of this instruction is not a constant",
                             "make it a template argument"));
  }
}

} // namespace

void legalizeForGpu(Module &M, Unit &U) {
  giveLoopsOneEntry(M, U);
  separateWideCopies(M);
  hideBareConstants(M);
  keepSharedProducts(M);
  CycleBreaker Breaker;
  for (GlobalVariable &Var : M.globals())
    Breaker.visit(Var);
  for (CallBase *Call : instructionsOf<CallBase>(M))
    if (Call->isInlineAsm())
      checkAsmOperands(*Call, U);

  unsigned &Version = U.Device.PtxVersion;
  Version = std::max({Version, BasePtx, U.Device.Gpu->lowestPtxVersion()});
  for (const Function *Entry : entryPoints(M)) {
    std::uint64_t Bytes = 0;
    for (const KernelParam &Param : U.kernelOf(*Entry).Info.Params)
      Bytes = alignTo(Bytes, Param.entryAlign()) + Param.Size;
    if (Bytes > SmallParameterBytes)
      Version = std::max(Version, LargeParametersPtx);
  }
}

} // namespace cxo
