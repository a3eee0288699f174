// Clang has already expanded `va_arg` to read the host's `va_list`. So callers lay their extra
// arguments out as the host's stack would hold them, and `va_start` says that no register has any.
//
//   call @f(i32 %n, ...) (%a, %b)   =>   call @f(i32 %n, ptr &{%a, %b})
#include "ir/Host.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cxo {
namespace {

/// Their calls are translated as they stand.
constexpr StringLiteral TilePrimitives = "__cxo_tile";

void packArguments(CallBase &Call) {
  const DataLayout &Layout = Call.getDataLayout();
  const unsigned Fixed = Call.getFunctionType()->getNumParams();
  IRBuilder<> B(&Call);
  AllocaInst *Area = createSlot(B, B.getInt8Ty(), Align(16));
  std::uint64_t Offset = 0;
  for (unsigned Index = Fixed; Index < Call.arg_size(); ++Index) {
    Value *Arg = Call.getArgOperand(Index);
    Type *Copied = Call.getParamByValType(Index);
    const Align Own =
        Copied ? Call.getParamAlign(Index).valueOrOne() : Layout.getABITypeAlign(Arg->getType());
    const Align Alignment = std::max(Own, Align(host::VaSlot));
    const std::uint64_t Size = Layout.getTypeAllocSize(Copied ? Copied : Arg->getType());
    Area->setAlignment(std::max(Area->getAlign(), Alignment));
    Offset = alignTo(Offset, Alignment);
    Value *Slot = B.CreateConstGEP1_64(B.getInt8Ty(), Area, Offset);
    if (Copied)
      B.CreateMemCpy(Slot, Alignment, Arg, Own, Size);
    else
      B.CreateAlignedStore(Arg, Slot, Alignment);
    Offset += Size;
  }
  Area->setAllocatedType(ArrayType::get(B.getInt8Ty(), alignTo(Offset + 1, host::VaSlot)));
  appendArguments(Call, Fixed, {Area});
}

void startList(IntrinsicInst &Start) {
  IRBuilder<> B(&Start);
  const auto Set = [&](std::size_t Offset, Value *Field) {
    B.CreateStore(Field, B.CreateConstGEP1_64(B.getInt8Ty(), Start.getArgOperand(0), Offset));
  };
  Function &F = *Start.getFunction();
  Set(offsetof(host::VaList, IntegerOffset), B.getInt32(host::VaIntegersSpent));
  Set(offsetof(host::VaList, FloatOffset), B.getInt32(host::VaFloatsSpent));
  Set(offsetof(host::VaList, OverflowArea), F.getArg(F.arg_size() - 1));
  Set(offsetof(host::VaList, RegisterArea), ConstantPointerNull::get(B.getPtrTy()));
}

} // namespace

void lowerVariadics(Module &M, Unit &) {
  for (Function &F : make_early_inc_range(M))
    if (F.isVarArg() && !F.isIntrinsic() && !F.getName().starts_with(TilePrimitives))
      appendParameters(F, {PointerType::getUnqual(M.getContext())});

  for (CallBase *Call : instructionsOf<CallBase>(M)) {
    switch (Call->getIntrinsicID()) {
    case Intrinsic::not_intrinsic:
      if (Call->isMustTailCall() && Call->getFunctionType()->isVarArg())
        appendArguments(*Call, Call->arg_size(), {std::prev(Call->getFunction()->arg_end())});
      else if (Call->getFunctionType()->isVarArg() &&
               !calleeName(*Call).starts_with(TilePrimitives))
        packArguments(*Call);
      continue;
    case Intrinsic::vastart:
      startList(*cast<IntrinsicInst>(Call));
      break;
    case Intrinsic::vacopy:
      IRBuilder<>(Call).CreateMemCpy(Call->getArgOperand(0), Align(8), Call->getArgOperand(1),
                                     Align(8), sizeof(host::VaList));
      break;
    case Intrinsic::vaend:
      break;
    default:
      continue;
    }
    Call->eraseFromParent();
  }
}

} // namespace cxo
