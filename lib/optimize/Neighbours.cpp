// Blocks that do not race cannot tell when one another's plain accesses happen. So an instruction,
// even a load or a store, is the same for neighbours if its operands are. Differences start at the
// block's index, the stack and atomics, and spread through operands, through the phis at which
// parted ways meet, and through shared variables.
#include "optimize/Neighbours.h"

#include "ir/Checks.h"
#include "ir/Reach.h"
#include "ir/RelaxedUpdate.h"
#include "ir/Rewrite.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cxo {
namespace {

bool isConvergent(const Instruction &I) {
  return isa<CallBase>(I) && cast<CallBase>(I).isConvergent() && !isFault(I) &&
         !relaxedUpdateAddress(I);
}

bool startsWithAny(StringRef Name, ArrayRef<StringRef> Starts) {
  return any_of(Starts, [&](StringRef Start) { return Name.starts_with(Start); });
}

bool isHarmless(const CallBase &Call) {
  if (const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return !Asm->hasSideEffects() && Call.doesNotAccessMemory() && !Call.isConvergent() &&
           !Asm->getAsmString().contains('%');
  StringRef Name = calleeName(Call);
  if (isFault(Call) || startsWithAny(Name, {"__nv_", "__internal_"}))
    return true;
  if (Name.consume_front("llvm.nvvm.read.ptx.sreg."))
    return startsWithAny(Name, {"tid.", "ntid.", "ctaid.", "nctaid.", "laneid", "lanemask."});
  const auto *Known = dyn_cast<IntrinsicInst>(&Call);
  if (!Known)
    return false;
  if (Name.consume_front("llvm.nvvm.") && Call.isConvergent())
    return startsWithAny(Name, {"barrier.cta.sync.aligned.all", "barrier.cta.sync.all",
                                "bar.warp.sync", "shfl.sync.", "redux.sync.", "vote.all.sync",
                                "vote.any.sync", "vote.ballot.sync"});
  return Known->isAssumeLikeIntrinsic() || isa<MemIntrinsic>(Known) ||
         (Call.doesNotAccessMemory() && !Call.mayHaveSideEffects());
}

bool isHarmless(const Instruction &I) {
  if (I.isVolatile() || isa<VAArgInst, IndirectBrInst>(I))
    return false;
  if (relaxedUpdateAddress(I))
    return I.use_empty();
  if (const auto *Slot = dyn_cast<AllocaInst>(&I))
    return Slot->isStaticAlloca();
  return !I.isAtomic() && (!isa<CallBase>(I) || isHarmless(cast<CallBase>(I)));
}

bool isShared(const Value *V) {
  const auto *Var = dyn_cast<GlobalVariable>(V);
  return Var && Var->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
}

class Comparer {
public:
  Comparer(Function &Entry, unsigned Axis) : Entry(Entry), Axis(Axis), Tree(Entry) {}

  std::optional<Neighbours> run() {
    for (BasicBlock &Block : Entry)
      if (isa<ReturnInst>(Block.getTerminator()))
        Exit = &Block;
    if (!Exit)
      return std::nullopt;
    Found.Returning.insert_range(inverse_depth_first(Exit));
    if (!set_is_subset(blocksInCycles(Entry), Found.Returning))
      return std::nullopt;

    const std::string Index = registerName("ctaid", Axis);
    for (Instruction &I : instructions(Entry)) {
      if (isa<AllocaInst>(I) || relaxedUpdateAddress(I) || calleeName(I) == Index)
        differs(&I);
      for (Value *Operand : I.operand_values())
        if (isShared(Operand) && Found.Shared.insert(cast<GlobalVariable>(Operand)))
          findStores(*cast<GlobalVariable>(Operand));
    }
    if (any_of(Found.Shared, [](const GlobalVariable *Var) { return Var->isDeclaration(); }))
      return std::nullopt;
    while (!Work.empty())
      if (!spread(*Work.pop_back_val()))
        return std::nullopt;
    findPartingsOnData();
    return std::move(Found);
  }

private:
  void differs(Value *V) {
    if (Found.Differing.insert(V).second)
      Work.push_back(V);
  }

  SmallVector<Instruction *> usersOf(Value &V) const {
    SmallVector<Instruction *> Users;
    for (User *Each : V.users())
      if (auto *I = dyn_cast<Instruction>(Each); I && I->getFunction() == &Entry)
        Users.push_back(I);
    return Users;
  }

  /// A variable that may be written in any other way differs.
  void findStores(GlobalVariable &Var) {
    SetVector<Value *> Pointers;
    Pointers.insert(&Var);
    for (unsigned Next = 0; Next < Pointers.size(); ++Next)
      for (Instruction *I : usersOf(*Pointers[Next])) {
        if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(I))
          Pointers.insert(I);
        else if (isa<MemIntrinsic>(I) || (isa<StoreInst>(I) && I->getOperand(0) != Pointers[Next]))
          Written[I].push_back(&Var);
        else if (!isa<LoadInst, ICmpInst>(I))
          differs(&Var);
      }
  }

  bool spread(Value &V) {
    for (Instruction *I : usersOf(V))
      differs(I);
    for (GlobalVariable *Var : Written.lookup(&V))
      differs(Var);
    auto *Branch = dyn_cast<Instruction>(&V);
    return !Branch || !Branch->isTerminator() || !Found.Returning.contains(Branch->getParent()) ||
           part(*Branch->getParent());
  }

  /// The blocks that follow `From`, short of `Stop`.
  static SetVector<BasicBlock *> between(BasicBlock &From, const BasicBlock *Stop) {
    SetVector<BasicBlock *> Blocks;
    const auto Add = [&](BasicBlock *Block) {
      for (BasicBlock *Next : successors(Block))
        if (Next != Stop)
          Blocks.insert(Next);
    };
    Add(&From);
    for (unsigned Next = 0; Next < Blocks.size(); ++Next)
      Add(Blocks[Next]);
    return Blocks;
  }

  /// The first block on every way from `From` to the exit. A search by breadth finds it first.
  Parting partingAt(BasicBlock &From) const {
    for (BasicBlock *Candidate : between(From, nullptr)) {
      if (Candidate == &From || !Found.Returning.contains(Candidate))
        continue;
      if (SetVector<BasicBlock *> Blocks = between(From, Candidate); !Blocks.contains(Exit))
        return {Candidate, std::move(Blocks)};
    }
    llvm_unreachable("the exit follows every block that returns");
  }

  bool part(BasicBlock &From) {
    Parting Ways = partingAt(From);
    bool Returns = false;
    for (BasicBlock *Block : Ways.Blocks) {
      if (Tree.dominates(Block, &From) || any_of(*Block, isConvergent))
        return false;
      Returns |= Found.Returning.contains(Block);
      for (Instruction &I : *Block)
        for (GlobalVariable *Var : Written.lookup(&I))
          differs(Var);
    }
    if (Returns)
      for (PHINode &Phi : Ways.Meeting->phis())
        differs(&Phi);
    Found.Partings[&From] = std::move(Ways);
    return true;
  }

  void findPartingsOnData() {
    SetVector<Value *> Data;
    for (Instruction &I : instructions(Entry))
      if (isa<LoadInst>(I) && Found.Differing.contains(&I))
        Data.insert(&I);
    for (unsigned Next = 0; Next < Data.size(); ++Next)
      Data.insert_range(Data[Next]->users());
    for (auto &[Block, Ways] : Found.Partings)
      Ways.OnData = Data.contains(Block->getTerminator());
  }

  Function &Entry;
  unsigned Axis;
  DominatorTree Tree;
  BasicBlock *Exit = nullptr;
  Neighbours Found;
  SmallVector<Value *> Work;
  DenseMap<const Value *, SmallVector<GlobalVariable *, 1>> Written;
};

} // namespace

std::string registerName(StringRef Register, unsigned Axis) {
  return ("llvm.nvvm.read.ptx.sreg." + Register + "." + Twine("xyz"[Axis])).str();
}

bool hasIndependentBlocks(Function &Entry) {
  return all_of(instructions(Entry), [](const Instruction &I) { return isHarmless(I); });
}

std::optional<Neighbours> compareNeighbours(Function &Entry, unsigned Axis) {
  return Comparer(Entry, Axis).run();
}

} // namespace cxo
