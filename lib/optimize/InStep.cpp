// Each instruction that differs between the blocks is repeated for each of them, a lane, and the
// others appear once. At a branch on which the lanes disagree, they take turns in a loop until
// their ways meet.
#include "optimize/InStep.h"

#include "ir/Rewrite.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cxo {
namespace {

/// Ways that are longer, or that load, are taken in step when the lanes agree.
constexpr std::size_t ShortWay = 12;

class StepWriter {
public:
  StepWriter(BasicBlock &Body, const Neighbours &Known, unsigned Axis, ArrayRef<Value *> Indices)
      : Body(Body), F(*Body.getParent()), Known(Known), Index(registerName("ctaid", Axis)),
        Indices(Indices), Lanes(Indices.size()), B(F.getContext()) {}

  BasicBlock *run() {
    copyStorage();
    const ReversePostOrderTraversal<BasicBlock *> Order(&Body);
    for (BasicBlock *Block : Order)
      Blocks[Block] = newBlock();
    for (BasicBlock *Block : Order)
      for (Instruction &I : drop_end(*Block))
        copy(I);
    for (BasicBlock *Block : Order)
      copyTerminator(*Block);
    return Blocks[&Body];
  }

private:
  BasicBlock *newBlock() { return BasicBlock::Create(F.getContext(), "", &F); }

  /// The first lane to fault ends the thread.
  unsigned copiesOf(const Instruction &I) const {
    return Known.Differing.contains(&I) && Known.Returning.contains(I.getParent()) ? Lanes : 1;
  }

  Value *inLane(Value *V, unsigned Lane) const {
    const auto Found = Copies.find(V);
    return Found == Copies.end() ? V : Found->second[Found->second.size() == 1 ? 0 : Lane];
  }

  void copyStorage() {
    for (GlobalVariable *Var : Known.Shared) {
      Copies[Var].push_back(Var);
      while (Known.Differing.contains(Var) && Copies[Var].size() < Lanes) {
        auto *Own = new GlobalVariable(
            *F.getParent(), Var->getValueType(), false, Var->getLinkage(), Var->getInitializer(),
            Var->getName(), nullptr, GlobalValue::NotThreadLocal, Var->getAddressSpace());
        Own->copyAttributesFrom(Var);
        Copies[Var].push_back(Own);
      }
    }
    for (Instruction &I : make_early_inc_range(F.getEntryBlock())) {
      if (!isa<AllocaInst>(I))
        continue;
      B.SetInsertPoint(&I);
      Copies[&I].push_back(&I);
      while (Copies[&I].size() < Lanes)
        Copies[&I].push_back(B.Insert(I.clone()));
    }
  }

  Instruction *cloneInLane(Instruction &I, unsigned Lane) {
    Instruction *Copy = I.clone();
    for (Use &Operand : Copy->operands())
      Operand = inLane(Operand, Lane);
    Copy->insertInto(Blocks[I.getParent()], Blocks[I.getParent()]->end());
    return Copy;
  }

  void copy(Instruction &I) {
    SmallVector<Value *, 4> Made;
    for (const unsigned Lane : seq(copiesOf(I))) {
      if (isa<PHINode>(I))
        Made.push_back(PHINode::Create(I.getType(), 2, "", Blocks[I.getParent()]));
      else
        Made.push_back(calleeName(I) == Index ? Indices[Lane] : cloneInLane(I, Lane));
    }
    Copies[&I] = std::move(Made);
  }

  /// Notes that all lanes take the edge from `From` to `To`, as they leave `Leaving`.
  BasicBlock *follow(BasicBlock &From, BasicBlock &To, BasicBlock *Leaving) {
    for (PHINode &Phi : To.phis())
      for (const auto [Lane, Copy] : enumerate(Copies[&Phi]))
        cast<PHINode>(Copy)->addIncoming(inLane(Phi.getIncomingValueForBlock(&From), Lane),
                                         Leaving);
    return Blocks[&To];
  }

  /// Whether the lanes gain by going together from `Start` to the end of a parting.
  bool gainsInStep(BasicBlock *Start, const Parting &Ways) const {
    std::size_t Size = 0;
    df_iterator_default_set<BasicBlock *> Seen;
    Seen.insert(Ways.Meeting);
    for (BasicBlock *Block : depth_first_ext(Start, Seen)) {
      if (!Known.Returning.contains(Block))
        continue;
      Size += Block->size();
      if (Size > ShortWay || any_of(*Block, IsaPred<LoadInst>))
        return true;
    }
    return false;
  }

  void copyTerminator(BasicBlock &Block) {
    Instruction &End = *Block.getTerminator();
    const auto *Parted = Known.Partings.find(&Block);
    if (Parted == Known.Partings.end()) {
      Instruction *Copy = cloneInLane(End, 0);
      for (const unsigned Edge : seq(End.getNumSuccessors()))
        Copy->setSuccessor(Edge, follow(Block, *End.getSuccessor(Edge), Copy->getParent()));
      return;
    }

    const Parting &Ways = Parted->second;
    B.SetInsertPoint(Blocks[&Block]);
    B.SetCurrentDebugLocation(End.getDebugLoc());
    bool Rare = false;
    for (const unsigned Edge : seq(isa<BranchInst>(End) ? 2 : 0)) {
      BasicBlock *Next = End.getSuccessor(Edge);
      if ((Ways.OnData || !gainsInStep(Next, Ways)) &&
          Known.Returning.contains(End.getSuccessor(1 - Edge)))
        continue;
      SmallVector<Value *> Conditions;
      for (const unsigned Lane : seq(Lanes))
        Conditions.push_back(inLane(cast<BranchInst>(End).getCondition(), Lane));
      Value *Agree = Edge == 0 ? B.CreateAnd(Conditions) : B.CreateNot(B.CreateOr(Conditions));
      BasicBlock *Otherwise = newBlock();
      B.CreateCondBr(Agree, follow(Block, *Next, B.GetInsertBlock()), Otherwise);
      B.SetInsertPoint(Otherwise);
      Rare = true;
    }
    takeTurns(Block, Ways, Rare);
  }

  /// Maps each value that the parted ways take from before them to that of the lane `Turn`.
  void chooseInputs(BasicBlock &From, const Parting &Ways, Value *Turn, ValueToValueMapTy &Map) {
    const auto Choose = [&](Value *V) {
      const auto *I = dyn_cast<Instruction>(V);
      if (!Copies.contains(V) || Map.count(V) || (I && is_contained(Ways.Blocks, I->getParent())))
        return;
      Value *Chosen = inLane(V, 0);
      for (const unsigned Lane : seq<unsigned>(1, Copies[V].size()))
        Chosen = B.CreateSelect(B.CreateICmpEQ(Turn, B.getInt32(Lane)), inLane(V, Lane), Chosen);
      Map[V] = Chosen;
    };
    const auto ChooseForEdges = [&](BasicBlock &Block) {
      for_each(Block.getTerminator()->operand_values(), Choose);
      for (BasicBlock *Next : successors(&Block))
        for (PHINode &Phi : Next->phis())
          Choose(Phi.getIncomingValueForBlock(&Block));
    };
    ChooseForEdges(From);
    for (BasicBlock *Block : Ways.Blocks) {
      ChooseForEdges(*Block);
      for (Instruction &I : make_range(Block->getFirstNonPHIIt(), Block->end()))
        for_each(I.operand_values(), Choose);
    }
  }

  /// Copies the parted ways for the lane `Turn`, from where `B` is to `Meeting`.
  void copyWays(BasicBlock &From, const Parting &Ways, Value *Turn, BasicBlock *Meeting) {
    ValueToValueMapTy Map;
    chooseInputs(From, Ways, Turn, Map);
    Value *OwnIndex = B.CreateAdd(Indices.front(), Turn);
    Map[&From] = B.GetInsertBlock();
    Map[Ways.Meeting] = Meeting;
    SmallVector<Instruction *> Made = {B.Insert(From.getTerminator()->clone())};
    for (PHINode &Phi : Ways.Meeting->phis()) {
      Made.push_back(Phi.clone());
      Made.back()->insertInto(Meeting, Meeting->end());
    }
    for (BasicBlock *Block : Ways.Blocks) {
      BasicBlock *Copy = CloneBasicBlock(Block, Map, "", &F);
      Map[Block] = Copy;
      append_range(Made, make_pointer_range(*Copy));
    }
    for (Instruction *I : Made) {
      if (auto *Phi = dyn_cast<PHINode>(I))
        Phi->removeIncomingValueIf(
            [&](unsigned Edge) {
              BasicBlock *Source = Phi->getIncomingBlock(Edge);
              return Source != &From && !Ways.Blocks.contains(Source);
            },
            false);
      RemapInstruction(I, Map, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
    }
    for (Instruction *I : Made)
      if (calleeName(*I) == Index)
        replaceAndErase(*I, OwnIndex);
  }

  /// A loop that runs only when lanes disagree stays a loop. Any other is to be unrolled.
  void takeTurns(BasicBlock &From, const Parting &Ways, bool Rare) {
    BasicBlock *Before = B.GetInsertBlock(), *Header = newBlock(), *Latch = newBlock();
    B.CreateBr(Header);
    B.SetInsertPoint(Header);
    PHINode *Turn = B.CreatePHI(B.getInt32Ty(), 2);
    copyWays(From, Ways, Turn, Latch);

    const SmallVector<PHINode *> Results(make_pointer_range(Latch->phis()));
    B.SetInsertPoint(Latch);
    for (const auto [Phi, Result] : zip_equal(Ways.Meeting->phis(), Results))
      for (const auto [Lane, Copy] : enumerate(Copies[&Phi])) {
        PHINode *Kept = PHINode::Create(Phi.getType(), 2, "", Header->begin());
        Value *Now = B.CreateSelect(B.CreateICmpEQ(Turn, B.getInt32(Lane)), Result, Kept);
        Kept->addIncoming(PoisonValue::get(Phi.getType()), Before);
        Kept->addIncoming(Now, Latch);
        cast<PHINode>(Copy)->addIncoming(Now, Latch);
      }
    Value *Next = B.CreateAdd(Turn, B.getInt32(1));
    Turn->addIncoming(B.getInt32(0), Before);
    Turn->addIncoming(Next, Latch);
    LLVMContext &Context = F.getContext();
    MDNode *Hint = MDNode::get(Context, MDString::get(Context, Rare ? "llvm.loop.unroll.disable"
                                                                    : "llvm.loop.unroll.full"));
    MDNode *Loop = MDNode::getDistinct(Context, {nullptr, Hint});
    Loop->replaceOperandWith(0, Loop);
    B.CreateCondBr(B.CreateICmpULT(Next, B.getInt32(Lanes)), Header, Blocks[Ways.Meeting])
        ->setMetadata(LLVMContext::MD_loop, Loop);
  }

  BasicBlock &Body;
  Function &F;
  const Neighbours &Known;
  std::string Index;
  ArrayRef<Value *> Indices;
  unsigned Lanes;
  IRBuilder<> B;
  /// One for each lane, or one for all.
  DenseMap<const Value *, SmallVector<Value *, 4>> Copies;
  DenseMap<const BasicBlock *, BasicBlock *> Blocks;
};

} // namespace

BasicBlock *copyInStep(BasicBlock &Body, const Neighbours &Known, unsigned Axis,
                       ArrayRef<Value *> Indices) {
  return StepWriter(Body, Known, Axis, Indices).run();
}

} // namespace cxo
