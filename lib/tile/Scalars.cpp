// A kernel's ordinary instructions become operations on tiles of rank 0. What has no such form is
// refused here, at the user's line.
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "tile/Translator.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace cxo::tile {
namespace {

struct Meaning {
  unsigned Number;
  Op Which;
  bool Signed = false;
};

constexpr Meaning Instructions[] = {{Instruction::Add, Op::add},
                                    {Instruction::FAdd, Op::add},
                                    {Instruction::Sub, Op::subtract},
                                    {Instruction::FSub, Op::subtract},
                                    {Instruction::Mul, Op::multiply},
                                    {Instruction::FMul, Op::multiply},
                                    {Instruction::UDiv, Op::divide},
                                    {Instruction::SDiv, Op::divide, true},
                                    {Instruction::FDiv, Op::divide},
                                    {Instruction::URem, Op::remainder},
                                    {Instruction::SRem, Op::remainder, true},
                                    {Instruction::FRem, Op::remainder},
                                    {Instruction::Shl, Op::shift_left},
                                    {Instruction::LShr, Op::shift_right},
                                    {Instruction::AShr, Op::shift_right, true},
                                    {Instruction::And, Op::bit_and},
                                    {Instruction::Or, Op::bit_or},
                                    {Instruction::Xor, Op::bit_xor},
                                    {Instruction::FNeg, Op::negate}};

constexpr Meaning Intrinsics[] = {
    {Intrinsic::smin, Op::min, true}, {Intrinsic::smax, Op::max, true},
    {Intrinsic::umin, Op::min},       {Intrinsic::umax, Op::max},
    {Intrinsic::minnum, Op::min},     {Intrinsic::maxnum, Op::max},
    {Intrinsic::minimumnum, Op::min}, {Intrinsic::maximumnum, Op::max},
    {Intrinsic::abs, Op::abs},        {Intrinsic::fabs, Op::abs},
    {Intrinsic::fma, Op::fma},        {Intrinsic::fmuladd, Op::fma},
    {Intrinsic::sqrt, Op::sqrt},      {Intrinsic::exp, Op::exp},
    {Intrinsic::exp2, Op::exp2},      {Intrinsic::log, Op::log},
    {Intrinsic::log2, Op::log2},      {Intrinsic::sin, Op::sin},
    {Intrinsic::cos, Op::cos},        {Intrinsic::tan, Op::tan},
    {Intrinsic::sinh, Op::sinh},      {Intrinsic::cosh, Op::cosh},
    {Intrinsic::tanh, Op::tanh},      {Intrinsic::pow, Op::pow},
    {Intrinsic::atan2, Op::atan2},    {Intrinsic::floor, Op::floor},
    {Intrinsic::ceil, Op::ceil}};

const Meaning *meaningOf(ArrayRef<Meaning> Table, unsigned Number) {
  const auto *Found = find_if(Table, [&](const Meaning &Each) { return Each.Number == Number; });
  return Found == Table.end() ? nullptr : Found;
}

Op relationOf(CmpInst::Predicate Predicate) {
  if (CmpInst::isFPPredicate(Predicate)) {
    // The low bits say whether it holds for equal, greater and less.
    static constexpr Op Relations[] = {Op::equal, Op::greater,    Op::greater_equal,
                                       Op::less,  Op::less_equal, Op::not_equal};
    return Relations[(Predicate & 7) - 1];
  }
  return ICmpInst::isGT(Predicate)       ? Op::greater
         : ICmpInst::isGE(Predicate)     ? Op::greater_equal
         : ICmpInst::isLT(Predicate)     ? Op::less
         : ICmpInst::isLE(Predicate)     ? Op::less_equal
         : Predicate == CmpInst::ICMP_EQ ? Op::equal
                                         : Op::not_equal;
}

Kind asUnsigned(Kind Element) {
  return isSigned(Element) ? static_cast<Kind>(to_underlying(Element) + 1) : Element;
}

} // namespace

Term Translator::scalar(Value &V) {
  return termOf(V, scalarTypeOf(*V.getType()).value_or(typeOf(V)));
}

Term Translator::translateScalar(Instruction &I) {
  if (isa<AllocaInst>(I))
    return {};
  if (auto *Call = dyn_cast<CallBase>(&I); Call && !isa<MemIntrinsic>(I))
    return translateCall(*Call);
  if (I.mayReadOrWriteMemory())
    return refuseAccess(I);
  const TileType Type = typeOf(I);
  if (Failed)
    return {};
  if (isa<FreezeInst>(I))
    return termOf(*I.getOperand(0), Type);
  if (isa<SelectInst>(I)) {
    const Term Condition = B.broadcast(scalar(*I.getOperand(0)), Type.Extents);
    return B.emit(code::Select, Type,
                  {Condition, termOf(*I.getOperand(1), Type), termOf(*I.getOperand(2), Type)});
  }
  if (auto *Cast = dyn_cast<CastInst>(&I))
    return translateCast(*Cast);
  if (auto *Compare = dyn_cast<CmpInst>(&I))
    return translateComparison(*Compare);
  if (auto *Step = dyn_cast<GetElementPtrInst>(&I))
    return translateAddress(*Step);
  return translateArithmetic(I);
}

Term Translator::translateArithmetic(Instruction &I) {
  const Meaning *Known = meaningOf(Instructions, I.getOpcode());
  if (!Known)
    return refuse(Twine("use LLVM's '") + I.getOpcodeName() + "' instruction");
  Terms Operands;
  for (Value *Each : I.operand_values())
    Operands.push_back(scalar(*Each));
  return Failed ? Term() : B.compute(Known->Which, Known->Signed, Operands);
}

Term Translator::translateCast(CastInst &Cast) {
  const Term X = scalar(*Cast.getOperand(0));
  const TileType To = typeOf(Cast), Word(Kind::i64);
  const Kind From = X.Type.Element;
  switch (Cast.getOpcode()) {
  case Instruction::BitCast:
    return B.emit(code::Bitcast, To, X);
  case Instruction::PtrToInt:
  case Instruction::PtrToAddr:
    return B.convert(B.emit(code::PtrToInt, Word, X), Kind::u64, To.Element);
  case Instruction::IntToPtr:
    return B.emit(code::IntToPtr, To, B.convert(X, asUnsigned(From), Kind::u64));
  case Instruction::ZExt:
  case Instruction::UIToFP:
    return B.convert(X, asUnsigned(From), To.Element);
  case Instruction::FPToUI:
    return B.convert(X, From, asUnsigned(To.Element));
  case Instruction::AddrSpaceCast:
    return refuse("use another address space");
  default:
    if (From != Kind::boolean)
      return B.convert(X, From, To.Element);
    // As a signed number, true is -1.
    return B.compute(Op::subtract, true, {B.filler(To), B.convert(X, From, To.Element)});
  }
}

Term Translator::translateComparison(CmpInst &Compare) {
  Term X = scalar(*Compare.getOperand(0)), Y = scalar(*Compare.getOperand(1));
  const CmpInst::Predicate Predicate = Compare.getPredicate();
  if (Failed || Predicate == CmpInst::FCMP_FALSE || Predicate == CmpInst::FCMP_TRUE)
    return B.integer(TileType(Kind::boolean), Predicate == CmpInst::FCMP_TRUE);
  if (Predicate == CmpInst::FCMP_ORD || Predicate == CmpInst::FCMP_UNO) {
    // Of these two, both hold for a NaN if they are unordered, and otherwise exactly one.
    const bool Unordered = Predicate == CmpInst::FCMP_UNO;
    return B.compute(Unordered ? Op::bit_and : Op::bit_or, false,
                     {B.compareFloats(Op::less, Unordered, X, Y),
                      B.compareFloats(Op::greater_equal, Unordered, X, Y)});
  }
  if (Compare.isFPPredicate())
    return B.compareFloats(relationOf(Predicate), CmpInst::isUnordered(Predicate), X, Y);
  if (X.Type.Pointer)
    for (Term *Each : {&X, &Y})
      *Each = B.emit(code::PtrToInt, TileType(Kind::i64), *Each);
  return B.compute(relationOf(Predicate), Compare.isSigned(), {X, Y});
}

Term Translator::translateAddress(GetElementPtrInst &Step) {
  // An access through it will be refused, unless it reads a parameter.
  if (const Value *Object = getUnderlyingObject(&Step);
      isa<AllocaInst>(Object) || (isa<Argument>(Object) && !Bound.contains(Object)))
    return {};
  SmallMapVector<Value *, APInt, 4> Indices;
  APInt Fixed(64, 0);
  if (!Step.collectOffset(Step.getDataLayout(), 64, Indices, Fixed))
    return refuse("compute this address");
  const TileType Word(Kind::i64);
  const Term Base = scalar(*Step.getPointerOperand());
  Term Bytes = B.integer(Word, Fixed.getSExtValue());
  for (const auto &[Index, Scale] : Indices) {
    const Term Count = scalar(*Index);
    const Term Part = B.compute(
        Op::multiply, true,
        {B.convert(Count, Count.Type.Element, Kind::i64), B.integer(Word, Scale.getSExtValue())});
    Bytes = B.compute(Op::add, true, {Bytes, Part});
  }
  Term Result = B.emit(code::Offset, Base.Type, {Base, Bytes});
  Result.Zeros = std::min(Base.Zeros, Bytes.Zeros);
  return Result;
}

Term Translator::translateCall(CallBase &Call) {
  const StringRef Name = calleeName(Call);
  if (const auto Found = Hidden.find(Name); Found != Hidden.end())
    return Found->second;
  const auto *Builtin = dyn_cast<IntrinsicInst>(&Call);
  if (Name == StorageName || (Builtin && Builtin->isAssumeLikeIntrinsic() && Call.use_empty()))
    return {};
  const Meaning *Known = meaningOf(Intrinsics, Call.getIntrinsicID());
  if (Name == "__cxo_math.fmod" || Name == "__cxo_math.fmodf")
    Known = meaningOf(Instructions, Instruction::FRem);
  if (!Known)
    return refuseCall(Call);
  Terms Operands;
  for (Value *Each : Call.args())
    if (Each->getType() == Call.getType())
      Operands.push_back(scalar(*Each));
  return Failed ? Term() : B.compute(Known->Which, Known->Signed, Operands);
}

Term Translator::refuseCall(CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee)
    return refuse("call a function that is chosen at run time",
                  "choose with 'if' or 'switch', or with a template argument");
  StringRef Name = Callee->getName();
  if (!Callee->isDeclaration())
    return refuse("call '" + readableName(Name) + "', which cannot be inlined",
                  "a recursive function must become a loop, or a template with a fixed depth");
  if (Name == UnprintableName)
    return refuse("print this", "use cxo::tiles::print, or printf with a literal format that has "
                                "no '*', 'h', 'L' or '%p', and leave its result unused");
  if (Name.consume_front(mark::MathPrefix) || Name.consume_front("llvm."))
    return refuse("call '" + Name.split('.').first + "', which Tile IR lacks");
  if (Name == "__cxo_fault" || Name.starts_with(PureName))
    return refuse("do this in the operation of a reduction or a scan",
                  "that takes two scalars, and only computes a third");
  if (Name.starts_with(mark::PrimitivePrefix))
    return refuse("use threads, warps, barriers, the heap or inline PTX",
                  "its block is one thread of control; work on tiles, or launch a [[cxo::kernel]]");
  return refuse("call '" + readableName(Name) + "'");
}

Term Translator::refuseAccess(Instruction &I) {
  for (Value *Operand : I.operand_values()) {
    if (!Operand->getType()->isPointerTy() || isa<Function>(Operand))
      continue;
    Value *Object = getUnderlyingObject(Operand);
    if (const auto *Call = dyn_cast<CallBase>(Object); Call && calleeName(*Call) == StorageName)
      return refuseStorage();
    if (auto *Var = dyn_cast<GlobalVariable>(Object))
      return constantTerm(*Var);
  }
  if (I.isAtomic() || I.isVolatile())
    return refuse("use scalar atomics, fences or volatile accesses",
                  "use cxo::tiles::atomic_add and its kin");
  const bool Local = any_of(I.operand_values(), [](const Value *Operand) {
    SmallVector<const Value *> Objects;
    if (Operand->getType()->isPointerTy())
      getUnderlyingObjects(Operand, Objects);
    return any_of(Objects, [](const Value *Object) {
      const auto *Param = dyn_cast<Argument>(Object);
      return isa<AllocaInst>(Object) || (Param && Param->hasByValAttr());
    });
  });
  return Local ? refuseLocalMemory()
               : refuse("move this much memory at once, or at this alignment",
                        "read and write one number at a time, or use a tile");
}

} // namespace cxo::tile
