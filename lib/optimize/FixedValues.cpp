#include "optimize/FixedValues.h"

#include "ir/Checks.h"
#include "ir/Marks.h"
#include "ir/Rewrite.h"

#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr unsigned DeepestExpression = 48;

/// Whether `I` gives the same result for the same operands in every thread, and on the host.
bool isPortable(const Instruction &I) {
  const StringRef Name = calleeName(I);
  const auto IsPlain = [](const Value *V) {
    return V->getType()->isIntOrPtrTy() || V->getType()->isStructTy();
  };
  return IsPlain(&I) && all_of(I.operand_values(), IsPlain) &&
         (!isa<CallBase>(I) || (Name.starts_with("llvm.") && !Name.starts_with("llvm.nvvm.")));
}

} // namespace

std::optional<Coordinate> coordinateOf(const Instruction &I) {
  const std::pair<StringRef, Coordinate::Kind> Prefixes[] = {
      {"llvm.nvvm.read.ptx.sreg.tid.", Coordinate::Thread},
      {"llvm.nvvm.read.ptx.sreg.ntid.", Coordinate::BlockSize},
      {"llvm.nvvm.read.ptx.sreg.ctaid.", Coordinate::Block},
      {"llvm.nvvm.read.ptx.sreg.nctaid.", Coordinate::GridSize},
      {"__cxo_cpu_thread_", Coordinate::Thread}};
  for (const auto &[Prefix, What] : Prefixes)
    if (StringRef Axis = calleeName(I); Axis.consume_front(Prefix) && Axis != "w")
      return Coordinate{What, static_cast<unsigned>(Axis.front() - 'x')};

  const std::optional<std::size_t> Offset = cpuBlockOffset(I);
  const std::pair<std::size_t, Coordinate::Kind> Fields[] = {
      {offsetof(abi::CpuBlock, BlockDim), Coordinate::BlockSize},
      {offsetof(abi::CpuBlock, BlockId), Coordinate::Block},
      {offsetof(abi::CpuBlock, GridDim), Coordinate::GridSize}};
  for (const auto &[Start, What] : Fields)
    for (const unsigned Axis : seq(3U))
      if (Offset == Start + Axis * sizeof(std::uint32_t) && I.getType()->isIntegerTy(32))
        return Coordinate{What, Axis};
  return std::nullopt;
}

Value *FixedValues::fixed(Value *V, unsigned Depth) {
  if (const auto Known = Site.Fixed.find(V); Known != Site.Fixed.end())
    return Known->second;
  if (isa<Constant>(V))
    return OnHost && !isa<ConstantData>(V) ? nullptr : V;
  auto *I = dyn_cast<Instruction>(V);
  const bool AtHand = !OnHost && (!I || Site.Tree.dominates(I->getParent(), B.GetInsertBlock()));
  if (AtHand && Site.Covers == Scope::Thread)
    return V;
  if (!I)
    return AtHand && Site.Before.getFunction()->hasFnAttribute(mark::Entry) ? V : nullptr;
  Value *Result = Depth < DeepestExpression ? recomputed(*I, AtHand, Depth) : nullptr;
  return Site.Fixed[V] = Result;
}

Value *FixedValues::recomputed(Instruction &I, bool AtHand, unsigned Depth) {
  if (Site.Covers != Scope::Thread) {
    const std::optional<Coordinate> Place = coordinateOf(I);
    if (Place && (Place->What == Coordinate::BlockSize || Place->What == Coordinate::GridSize))
      return AtHand ? &I : extent(*Place, isa<LoadInst>(I));
    const bool OfBlock =
        Place ? Place->What == Coordinate::Block : calleeName(I) == "__cxo_context";
    if (OfBlock ? OnHost : !isPortable(I))
      return nullptr;
  }
  if (!isMovable(I) && !(AtHand && I.isIntDivRem()))
    return nullptr;
  SmallVector<Value *, 4> Operands;
  for (Value *Operand : I.operand_values())
    if (auto *Callee = dyn_cast<Function>(Operand); Callee && isa<CallBase>(I))
      Operands.push_back(Site.Before.getModule()
                             ->getOrInsertFunction(Callee->getName(), Callee->getFunctionType())
                             .getCallee());
    else
      Operands.push_back(fixed(Operand, Depth + 1));
  if (is_contained(Operands, nullptr))
    return nullptr;
  if (AtHand)
    return &I;
  Instruction *Copy = B.Insert(I.clone());
  Copy->dropUBImplyingAttrsAndMetadata();
  if (OnHost) {
    Copy->dropPoisonGeneratingAnnotations();
    Copy->setDebugLoc({});
  }
  for (const auto [Index, Operand] : enumerate(Operands))
    Copy->setOperand(Index, Operand);
  return Copy;
}

Value *FixedValues::extent(Coordinate Along, bool OnCpu) {
  const bool Grid = Along.What >= Coordinate::Block;
  if (!OnHost && !OnCpu)
    return emitCall(B,
                    (Grid ? "llvm.nvvm.read.ptx.sreg.nctaid." : "llvm.nvvm.read.ptx.sreg.ntid.") +
                        std::string(1, "xyz"[Along.Axis]),
                    B.getInt32Ty());
  Value *Shape = OnHost ? static_cast<Value *>(Site.Before.getFunction()->getArg(0))
                        : emitCall(B, "__cxo_context", B.getPtrTy());
  const std::size_t Offset =
      (Grid ? offsetof(abi::CpuBlock, GridDim) : offsetof(abi::CpuBlock, BlockDim)) +
      Along.Axis * sizeof(std::uint32_t);
  return B.CreateLoad(B.getInt32Ty(), B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Shape, Offset));
}

} // namespace cxo
