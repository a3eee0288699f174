// Tile IR has no calls and no stack, so a kernel must become one function whose variables are all
// values. This inlines everything, and unrolls the loops that index local arrays. It does not run
// LLVM's O2, which would rotate the loops that `tileiras` wants to pipeline.
//
//   tile t[2]; for (i < 2) t[i] = load(a, i);   =>   %t0 = load(a, 0); %t1 = load(a, 1)
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Reducible.h"
#include "ir/Rewrite.h"
#include "tile/Steps.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace cxo::tile {
namespace {

/// Each round may reveal a further level of arrays, or of calls through pointers.
constexpr unsigned MostRounds = 8;

void prepareFunctions(Module &M) {
  for (Function &F : M) {
    // The device library has these under LLVM's names, and the user's code under cxo's.
    if (StringRef Rest = F.getName(); Rest.consume_front("llvm.nvvm.")) {
      const std::string Name = (mark::NvvmPrefix + Rest).str();
      if (Function *Twin = M.getFunction(Name))
        F.replaceAllUsesWith(Twin);
      else
        F.setName(Name);
    }
    if (F.getName().starts_with(RegisterPrefix)) {
      F.setDoesNotAccessMemory();
      F.setWillReturn();
      F.setDoesNotThrow();
    }
    if (F.getName() == "__cxo_fault")
      F.setOnlyAccessesInaccessibleMemory();
    if (F.isDeclaration())
      continue;
    F.removeFnAttr(Attribute::OptimizeNone);
    F.removeFnAttr(Attribute::NoInline);
    F.addFnAttr(Attribute::AlwaysInline);
  }
  for (CallBase *Call : instructionsOf<CallBase>(M))
    Call->removeFnAttr(Attribute::NoInline);
  const CallGraph Calls(M);
  for (auto Group = scc_begin(&Calls); !Group.isAtEnd(); ++Group)
    for (const CallGraphNode *Node : *Group)
      if (Group.hasCycle() && Node->getFunction())
        Node->getFunction()->removeFnAttr(Attribute::AlwaysInline);
}

/// So that the parameters themselves are only read, and tensors are read field by field.
void copyParameters(Function &Entry, const KernelInfo &Info) {
  IRBuilder<> B(&*Entry.getEntryBlock().begin());
  SmallVector<Value *> Copies;
  for (Argument &Param : Entry.args()) {
    Copies.push_back(nullptr);
    if (!Param.hasByValAttr())
      continue;
    const Align Alignment = Param.getParamAlign().valueOrOne();
    Copies.back() = createSlot(B, Param.getParamByValType(), Alignment);
    Param.replaceAllUsesWith(Copies.back());
    B.CreateMemCpy(Copies.back(), Alignment, &Param, Alignment, Info.Params[Param.getArgNo()].Size);
  }
  for (const auto &[Part, Known] : alignmentFacts(Info))
    B.CreateAlignedStore(loadPiece(B, Part),
                         B.CreateConstGEP1_32(B.getInt8Ty(), Copies[Part.Param], Part.Offset),
                         Align(1));
}

bool isLocal(const Value *Address) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Address, Objects);
  return any_of(Objects, IsaPred<AllocaInst, GlobalVariable>);
}

void markLoopsToUnroll(Function &F) {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  SetVector<Value *> Inputs;
  for (Instruction &I : instructions(F))
    if (isa<LoadInst, StoreInst, MemIntrinsic>(I))
      for (Value *Operand : I.operand_values())
        if (Operand->getType()->isPointerTy() && isLocal(Operand))
          Inputs.insert(Operand);
  for (Loop *L : Loops.getLoopsInPreorder()) {
    addStringMetadataToLoop(L, "llvm.loop.disable_nonforced", 1);
    // The operation of a reduction may have no loop.
    if (any_of(F.users(), [](User *Each) { return primitiveAt(*Each).has_value(); }))
      addStringMetadataToLoop(L, "llvm.loop.unroll.full", 1);
  }
  for (std::size_t Next = 0; Next < Inputs.size(); ++Next) {
    auto *I = dyn_cast<Instruction>(Inputs[Next]);
    if (!I || isa<LoadInst, CallBase>(I))
      continue;
    if (isa<PHINode>(I) && Loops.isLoopHeader(I->getParent()))
      addStringMetadataToLoop(Loops.getLoopFor(I->getParent()), "llvm.loop.unroll.full", 1);
    Inputs.insert_range(I->operand_values());
  }
}

/// Removes the local memory that is only written, as the elements of tiles are.
void dropUnreadSlots(Function &F) {
  SmallVector<Instruction *> Dead;
  for (Instruction &Slot : make_filter_range(instructions(F), IsaPred<AllocaInst>)) {
    SetVector<Instruction *> Uses;
    Uses.insert(&Slot);
    bool Unread = true;
    for (std::size_t Next = 0; Unread && Next < Uses.size(); ++Next)
      for (const Use &Each : Uses[Next]->uses()) {
        auto *I = cast<Instruction>(Each.getUser());
        Unread &= I->isLifetimeStartOrEnd() ||
                  (isa<GetElementPtrInst, MemIntrinsic>(I) && Each.getOperandNo() == 0);
        Uses.insert(I);
      }
    if (Unread)
      append_range(Dead, Uses);
  }
  for (Instruction *I : Dead)
    I->dropAllReferences();
  for (Instruction *I : Dead)
    I->eraseFromParent();
}

/// Loads each piece of a parameter once, outside every loop. `Pinned` keeps `instcombine` from
/// turning a choice between two pieces into a load from a chosen address.
void gatherPieces(Module &M, bool Pinned) {
  for (Function *Entry : entryPoints(M)) {
    std::map<std::pair<Piece, Type *>, Value *> Loaded;
    for (Instruction &I : make_early_inc_range(instructions(*Entry))) {
      const std::optional<Piece> Part = pieceAt(I);
      if (!Part)
        continue;
      Value *&Load = Loaded[{*Part, I.getType()}];
      if (!Load) {
        IRBuilder<> B(&*Entry->getEntryBlock().begin());
        Value *Address =
            B.CreateConstGEP1_32(B.getInt8Ty(), Entry->getArg(Part->Param), Part->Offset);
        Load = B.CreateAlignedLoad(I.getType(), Address, Align(1), Pinned);
      }
      replaceAndErase(I, Load);
    }
  }
}

bool needsMore(Module &M) {
  return any_of(instructionsOf(M), [](const Instruction *I) {
    const auto *Call = dyn_cast<CallBase>(I);
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    const auto *Load = dyn_cast<LoadInst>(I);
    return isa<AllocaInst>(I) || (Load && isLocal(Load->getPointerOperand())) ||
           (Callee && !Callee->isDeclaration());
  });
}

} // namespace

void flatten(Module &M, Unit &U) {
  prepareFunctions(M);
  for (Function *Entry : entryPoints(M))
    copyParameters(*Entry, U.kernelOf(*Entry).Info);

  const std::string Simplify = "sroa,early-cse,sccp,simplifycfg,sroa,instsimplify,simplifycfg";
  bool Unrolls = true;
  for (unsigned Round = 0; Round < MostRounds && (Round == 0 || needsMore(M)); ++Round) {
    runLlvmPasses(M, U, "always-inline,globaldce,function(lower-expect," + Simplify + ")");
    for (Function &F : M) {
      if (F.isDeclaration())
        continue;
      dropUnreadSlots(F);
      // An index that unrolling would make constant is better left to that.
      if (!Unrolls) {
        resolveLocalAddresses(F);
        runLlvmPasses(F, U, "adce");
      }
      markLoopsToUnroll(F);
    }
    const unsigned Before = M.getInstructionCount();
    runLlvmPasses(M, U, "function(loop(loop-unroll-full)," + Simplify + ")");
    Unrolls = M.getInstructionCount() != Before && Round < MostRounds / 2;
    for (Function &F : M)
      dropUnreadSlots(F);
  }
  // The host's ABI makes vectors of small structs.
  runLlvmPasses(M, U, "function(scalarizer<load-store>,instsimplify)");
  for (Function &F : M)
    splitWideAccesses(F);
  gatherPieces(M, /*Pinned=*/true);
  runLlvmPasses(
      M, U,
      "function(lower-constant-intrinsics,instcombine<no-verify-fixpoint>,scalarizer,"
      "simplifycfg,early-cse,instcombine<no-verify-fixpoint>,adce,simplifycfg),globaldce");

  gatherPieces(M, /*Pinned=*/false);
  runLlvmPasses(M, U, "function(early-cse,dce,mergereturn)");
  makeReducible(M, U);
  runLlvmPasses(M, U, "function(loop-simplify)");
}

} // namespace cxo::tile
