#include "ir/Arguments.h"

#include "ir/Checks.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace cxo {

Value *loadArgument(IRBuilderBase &B, Value *List, const Argument &Arg, const KernelParam &Param) {
  Value *Address =
      B.CreateLoad(B.getPtrTy(), B.CreateConstGEP1_64(B.getPtrTy(), List, Arg.getArgNo()));
  return Param.Scalar ? B.CreateAlignedLoad(Arg.getType(), Address, Align(Param.Align)) : Address;
}

std::optional<unsigned> sliceAt(const Value &V, const KernelInfo &Info) {
  const auto *Load = dyn_cast<LoadInst>(&V);
  if (!Load || !Load->getType()->isPointerTy() || !loadsLaunchConstant(*Load))
    return std::nullopt;
  std::int64_t Offset = 0;
  const auto *Param = dyn_cast<Argument>(
      GetPointerBaseWithConstantOffset(Load->getPointerOperand(), Offset, Load->getDataLayout()));
  for (const auto [Index, Slice] : enumerate(Info.Slices))
    if (Param && Slice.Param == Param->getArgNo() && Slice.Offset == Offset)
      return Index;
  return std::nullopt;
}

} // namespace cxo
