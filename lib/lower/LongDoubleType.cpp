// Replaces `x86_fp80`, which `llc` cannot even move, with `i128`, which has its size and alignment.
// By now no instruction computes with it.
//
//   phi x86_fp80, {i32, x86_fp80}   =>   phi i128, {i32, i128}
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace cxo {
namespace {

class Replacer final : public ValueMapTypeRemapper, public ValueMaterializer {
public:
  Type *remapType(Type *Old) override {
    if (Type *Known = Types.lookup(Old))
      return Known;
    Type *New = rebuild(Old);
    return Types[Old] = New;
  }

  Value *materialize(Value *Old) override {
    const auto *Number = dyn_cast<ConstantFP>(Old);
    if (!Number || !Old->getType()->isX86_FP80Ty())
      return nullptr;
    return ConstantInt::get(Old->getContext(), Number->getValue().bitcastToAPInt().zext(128));
  }

  bool changes(Type *Old) { return remapType(Old) != Old; }

private:
  Type *rebuild(Type *Old) {
    if (Old->isX86_FP80Ty())
      return Type::getInt128Ty(Old->getContext());
    SmallVector<Type *> Parts;
    for (Type *Part : Old->subtypes())
      Parts.push_back(remapType(Part));
    if (equal(Parts, Old->subtypes()))
      return Old;
    if (Old->isArrayTy())
      return ArrayType::get(Parts.front(), Old->getArrayNumElements());
    if (auto *Vector = dyn_cast<VectorType>(Old))
      return VectorType::get(Parts.front(), Vector);
    if (Old->isFunctionTy())
      return FunctionType::get(Parts.front(), ArrayRef(Parts).drop_front(),
                               Old->isFunctionVarArg());
    return StructType::get(Old->getContext(), Parts, cast<StructType>(Old)->isPacked());
  }

  DenseMap<Type *, Type *> Types;
};

/// `nofpclass` is not valid on an integer.
AttributeList withoutFloatAttributes(AttributeList Attributes, LLVMContext &Context) {
  for (const unsigned Index : Attributes.indexes())
    Attributes = Attributes.removeAttributeAtIndex(Context, Index, Attribute::NoFPClass);
  return Attributes;
}

void retype(Function &F, FunctionType *Signature) {
  Function *New = Function::Create(Signature, F.getLinkage());
  F.getParent()->getFunctionList().insert(F.getIterator(), New);
  New->copyAttributesFrom(&F);
  New->setAttributes(withoutFloatAttributes(F.getAttributes(), F.getContext()));
  New->copyMetadata(&F, 0);
  New->takeName(&F);
  New->splice(New->begin(), &F);
  for (auto [Old, Moved] : zip_equal(F.args(), New->args())) {
    Old.mutateType(Moved.getType());
    Old.replaceAllUsesWith(&Moved);
  }
  F.replaceAllUsesWith(New);
  F.eraseFromParent();
}

} // namespace

void replaceLongDoubleType(Module &M, Unit &) {
  Replacer Types;
  for (Function &F : make_early_inc_range(M))
    if (F.use_empty() && F.isIntrinsic())
      F.eraseFromParent();
    else if (Types.changes(F.getFunctionType()))
      retype(F, cast<FunctionType>(Types.remapType(F.getFunctionType())));

  ValueToValueMapTy Mapped;
  ValueMapper Mapper(Mapped, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges, &Types, &Types);
  for (GlobalVariable &Var : make_early_inc_range(M.globals()))
    if (Types.changes(Var.getValueType()))
      replaceVariable(Var, Types.remapType(Var.getValueType()),
                      Var.hasInitializer() ? Mapper.mapConstant(*Var.getInitializer()) : nullptr,
                      0);
  Mapped.clear();

  for (Instruction *I : instructionsOf(M)) {
    const bool WasFloat = isa<FPMathOperator>(I);
    if (auto *Call = dyn_cast<CallBase>(I); Call && Types.changes(Call->getFunctionType()))
      Call->setAttributes(withoutFloatAttributes(Call->getAttributes(), M.getContext()));
    if (WasFloat && Types.changes(I->getType()))
      I->copyFastMathFlags(FastMathFlags());
    Mapper.remapInstruction(*I);
  }
  for (BitCastInst *Cast : instructionsOf<BitCastInst>(M))
    if (Cast->getSrcTy()->isIntegerTy() && Cast->getDestTy()->isIntegerTy())
      replaceAndErase(*Cast,
                      IRBuilder<>(Cast).CreateZExtOrTrunc(Cast->getOperand(0), Cast->getType()));
}

} // namespace cxo
