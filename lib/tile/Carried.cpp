// `tileiras` pipelines a `for` wrongly if one step passes a copy or a fixed value to the next. This
// finds the loops that cannot do so, even after its simplifications.
#include "tile/Primitives.h"
#include "tile/Steps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace cxo::tile {
namespace {

/// Looks through the operations that `tileiras` may find to change nothing.
Value *sourceOf(Value *V) {
  for (;;) {
    const std::optional<Primitive> Step = primitiveAt(*V);
    if (Step && is_contained({Op::broadcast, Op::reshape, Op::permute, Op::extract, Op::convert,
                              Op::bit_cast},
                             Step->Which))
      V = (*Step)[0];
    else if (isa<CastInst, FreezeInst>(V) ||
             (isa<PHINode>(V) && cast<PHINode>(V)->getNumIncomingValues() == 1))
      V = cast<Instruction>(V)->getOperand(0);
    else
      return V;
  }
}

bool isWithinStep(const Value &V, const Loop &L) {
  const auto *Step = dyn_cast<Instruction>(&V);
  return Step && L.contains(Step) && !(isa<PHINode>(Step) && Step->getParent() == L.getHeader());
}

bool isMadeOfConstants(Value *Tile) {
  SetVector<Value *> Parts;
  Parts.insert(Tile);
  for (std::size_t Next = 0; Next < Parts.size(); ++Next) {
    if (const std::optional<Primitive> Step = primitiveAt(*Parts[Next]); Step && !Step->isAccess())
      Parts.insert_range(Step->Call->operand_values());
    else if (!isa<Constant>(Parts[Next]))
      return false;
  }
  return true;
}

/// Whether `tileiras` might find that the result does not depend on this operand.
bool mayBeDropped(const Use &Operand) {
  const std::optional<Primitive> Step = primitiveAt(*Operand.getUser());
  if (!Step)
    return false;
  if (Step->Which == Op::select)
    return Operand.getOperandNo() == Primitive::FirstOperand || isMadeOfConstants((*Step)[0]);
  if (Step->Which <= Op::add || Step->Which > Op::greater_equal || Step->size() != 2 ||
      isFloat(Step->Type.Element))
    return false;
  Value *Left = (*Step)[0], *Right = (*Step)[1];
  return Left == Right || isMadeOfConstants(Left) || isMadeOfConstants(Right);
}

/// `Variables`, and what one step computes from them: with `Surely`, however it is simplified.
SetVector<const Value *> followingFrom(const auto &Variables, const Loop &L, bool Surely = false) {
  SetVector<const Value *> Found(llvm::from_range, Variables);
  for (std::size_t Next = 0; Next < Found.size(); ++Next)
    for (const Use &Each : Found[Next]->uses())
      if (isWithinStep(*Each.getUser(), L) && !(Surely && mayBeDropped(Each)))
        Found.insert(Each.getUser());
  return Found;
}

/// The operations that lead from a variable to its next value.
SetVector<const Value *> recurrenceOf(const PHINode &Variable, const Loop &L) {
  const SetVector<const Value *> Following = followingFrom(std::array{&Variable}, L);
  SetVector<const Value *> Found;
  const auto Add = [&](const Value *V) {
    if (V != &Variable && Following.contains(V))
      Found.insert(V);
  };
  Add(Variable.getIncomingValueForBlock(L.getLoopLatch()));
  for (std::size_t Next = 0; Next < Found.size(); ++Next)
    for_each(cast<Instruction>(Found[Next])->operand_values(), Add);
  return Found;
}

} // namespace

bool carriesFreshValues(const Loop &L, function_ref<bool(const PHINode &)> IsExempt) {
  // `tileiras` may compute anything else ahead of the loop.
  const SetVector<const Value *> Varying =
      followingFrom(make_pointer_range(L.getHeader()->phis()), L);
  SmallPtrSet<const Value *, 8> Taken;
  Taken.insert_range(make_pointer_range(L.getHeader()->phis()));
  return all_of(L.getHeader()->phis(), [&](const PHINode &Phi) {
    Value *Next = sourceOf(Phi.getIncomingValueForBlock(L.getLoopLatch()));
    return IsExempt(Phi) || (Varying.contains(Next) && Taken.insert(Next).second);
  });
}

bool recursApart(const Loop &L, function_ref<bool(const PHINode &)> IsTile) {
  SmallPtrSet<const Value *, 16> Taken;
  return all_of(make_filter_range(L.getHeader()->phis(), IsTile), [&](const PHINode &Phi) {
    return followingFrom(std::array{&Phi}, L, /*Surely=*/true)
               .contains(Phi.getIncomingValueForBlock(L.getLoopLatch())) &&
           all_of(recurrenceOf(Phi, L), [&](const Value *V) { return Taken.insert(V).second; });
  });
}

} // namespace cxo::tile
