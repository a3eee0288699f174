// Gives libm's functions a form that the optimiser can fold and move, since devices have no `errno`
// to set. `math-library` later binds them for the target.
//
//   declare @sinf   =>   define @sinf { llvm.sin.f32 }
//   declare @erf    =>   define @erf { call @__cxo_math.erf, which touches no memory }
//   llvm.frexp      =>   call @frexp, from the device library
#include "ir/Marks.h"
#include "ir/MathFunctions.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cxo {
namespace {

void define(Function &F, const MathFunction &Math) {
  F.deleteBody();
  F.setAttributes({});
  F.addFnAttr(Attribute::AlwaysInline);
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  const SmallVector<Value *> Args(make_pointer_range(F.args()));
  if (Math.Intrinsic != Intrinsic::not_intrinsic) {
    B.CreateRet(B.CreateIntrinsic(F.getReturnType(), Math.Intrinsic, Args));
    return;
  }
  CallInst *Call = emitCall(B, (mark::MathPrefix + F.getName()).str(), F.getReturnType(), Args);
  Call->getCalledFunction()->setDoesNotAccessMemory();
  Call->getCalledFunction()->setWillReturn();
  B.CreateRet(Call);
}

/// Kernels round to nearest and raise no exceptions, whatever -ffp-model says.
Value *unconstrain(IRBuilderBase &B, ConstrainedFPIntrinsic &Call) {
  const SmallVector<Value *> Args(Call.arg_begin(),
                                  Call.arg_begin() + Call.getNonMetadataArgCount());
  if (const auto *Compare = dyn_cast<ConstrainedFPCmpIntrinsic>(&Call))
    return B.CreateFCmp(Compare->getPredicate(), Args[0], Args[1]);
  const auto Operate = [&](unsigned Opcode) {
    return Instruction::isCast(Opcode)
               ? B.CreateCast(static_cast<Instruction::CastOps>(Opcode), Args[0], Call.getType())
               : B.CreateNAryOp(Opcode, Args);
  };
  switch (Call.getIntrinsicID()) {
#define INSTRUCTION(Name, Operands, Rounds, Constrained)                                           \
  case Intrinsic::Constrained:                                                                     \
    return Operate(Instruction::Name);
#define FUNCTION(Name, Operands, Rounds, Constrained)                                              \
  case Intrinsic::Constrained:                                                                     \
    return B.CreateIntrinsic(Call.getType(), Intrinsic::Name, Args);
#include "llvm/IR/ConstrainedOps.def"
  default:
    llvm_unreachable("ConstrainedOps.def lists them all");
  }
}

/// Calls the C function that returns the intrinsic's results, or some of them, through pointers.
Value *callWithSlots(IRBuilderBase &B, IntrinsicInst &Call, StringRef Name, bool ReturnsFirst) {
  auto *Results = cast<StructType>(Call.getType());
  Value *Number = Call.getArgOperand(0);
  const Type *Float = Number->getType();
  if (!Float->isFloatTy() && !Float->isDoubleTy() && !Float->isX86_FP80Ty())
    return nullptr;
  SmallVector<Value *> Args = {Number};
  for (Type *Result : Results->elements().drop_front(ReturnsFirst))
    Args.push_back(createSlot(B, Result, Align(16)));
  const std::string Symbol = Name.str() + (Float->isFloatTy()    ? "f"
                                           : Float->isDoubleTy() ? ""
                                                                 : "l");
  Value *First = emitCall(B, Symbol, ReturnsFirst ? Number->getType() : B.getVoidTy(), Args);
  if (!ReturnsFirst)
    First = B.CreateLoad(Number->getType(), Args[1]);
  return B.CreateInsertValue(B.CreateInsertValue(PoisonValue::get(Results), First, 0),
                             B.CreateLoad(Results->getElementType(1), Args.back()), 1);
}

} // namespace

void lowerMathCalls(Module &M, Unit &) {
  for (const MathFunction &Math : MathFunctions)
    for (const char *Suffix : {"", "f"})
      if (Function *F = M.getFunction(Math.Name.str() + Suffix);
          F && F->isDeclarationForLinker() &&
          any_of(F->getFunctionType()->params(), [](Type *T) { return T->isFloatingPointTy(); }))
        define(*F, Math);

  for (IntrinsicInst *Call : instructionsOf<IntrinsicInst>(M)) {
    IRBuilder<> B(Call);
    Value *New = nullptr;
    if (auto *Constrained = dyn_cast<ConstrainedFPIntrinsic>(Call))
      New = unconstrain(B, *Constrained);
    else if (Call->getIntrinsicID() == Intrinsic::get_rounding)
      New = B.getInt32(static_cast<unsigned>(RoundingMode::NearestTiesToEven));
    else if (Call->getIntrinsicID() == Intrinsic::frexp)
      New = callWithSlots(B, *Call, "frexp", true);
    else if (Call->getIntrinsicID() == Intrinsic::modf)
      New = callWithSlots(B, *Call, "modf", true);
    else if (Call->getIntrinsicID() == Intrinsic::sincos)
      New = callWithSlots(B, *Call, "sincos", false);
    if (New)
      replaceAndErase(*Call, New);
  }
}

} // namespace cxo
