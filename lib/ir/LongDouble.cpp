#include "ir/LongDouble.h"

#include "ir/Rewrite.h"

#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/InstructionSimplify.h"

#include <cmath>
#include <cstring>

using namespace llvm;

namespace cxo {
namespace {

constexpr unsigned Bits = 80;
constexpr auto Nearest = APFloat::rmNearestTiesToEven;

using HostFunction = long double (*)(long double);

HostFunction hostFunction(StringRef Name) {
  return StringSwitch<HostFunction>(Name)
      .Case("expl", ::expl)
      .Case("logl", ::logl)
      .Case("log2l", ::log2l)
      .Case("log10l", ::log10l)
      .Case("sqrtl", ::sqrtl)
      .Default(nullptr);
}

APFloat unpack(const Value *Carrier) {
  return {APFloat::x87DoubleExtended(), cast<ConstantInt>(Carrier)->getValue().trunc(Bits)};
}

Constant *pack(const APFloat &Number, Type *Carrier) {
  return ConstantInt::get(Carrier, Number.bitcastToAPInt().zext(128));
}

Constant *applyOnHost(HostFunction Apply, const CallBase &Call) {
  static_assert(std::numeric_limits<long double>::digits == 64 && sizeof(long double) == 16);
  long double Number = 0;
  std::memcpy(&Number, cast<ConstantInt>(Call.getArgOperand(0))->getValue().getRawData(), 16);
  Number = Apply(Number);
  std::uint64_t Words[2] = {};
  std::memcpy(Words, &Number, Bits / 8);
  return ConstantInt::get(Call.getType(), APInt(128, Words));
}

Constant *convertFrom(const CallBase &Call, bool Signed) {
  APFloat Number(APFloat::x87DoubleExtended());
  bool Inexact = false;
  if (const auto *Float = dyn_cast<ConstantFP>(Call.getArgOperand(0))) {
    Number = Float->getValue();
    Number.convert(APFloat::x87DoubleExtended(), Nearest, &Inexact);
  } else {
    Number.convertFromAPInt(cast<ConstantInt>(Call.getArgOperand(0))->getValue(), Signed, Nearest);
  }
  return pack(Number, Call.getType());
}

Constant *convertTo(const CallBase &Call, bool Signed) {
  APFloat Number = unpack(Call.getArgOperand(0));
  bool Flag = false;
  if (Call.getType()->isFloatingPointTy()) {
    Number.convert(Call.getType()->getFltSemantics(), Nearest, &Flag);
    return ConstantFP::get(Call.getType(), Number);
  }
  APSInt Whole(Call.getType()->getIntegerBitWidth(), !Signed);
  if (Number.convertToInteger(Whole, APFloat::rmTowardZero, &Flag) & APFloat::opInvalidOp)
    return nullptr;
  return ConstantInt::get(Call.getType(), Whole);
}

LongDoubleOrder compare(const APFloat &A, const APFloat &B) {
  if (A.isNaN() || B.isNaN())
    return LongDoubleOrder::Unordered;
  if (A == B)
    return LongDoubleOrder::Equal;
  return A < B ? LongDoubleOrder::Less : LongDoubleOrder::Greater;
}

Constant *evaluate(const CallBase &Call) {
  if (Call.getType()->isAggregateType() ||
      !all_of(Call.args(), [](const Value *Arg) { return isa<ConstantInt, ConstantFP>(Arg); }))
    return nullptr;
  StringRef Name = calleeName(Call);
  if (const HostFunction Apply = hostFunction(Name))
    return Call.getType()->isIntegerTy(128) ? applyOnHost(Apply, Call) : nullptr;

  Name.consume_front(LongDoublePrefix);
  if (Name.consume_front("from_"))
    return convertFrom(Call, Name.starts_with("i"));
  if (Name.consume_front("to_"))
    return convertTo(Call, Name.starts_with("i"));
  if (Call.arg_size() != 2)
    return nullptr;
  const APFloat A = unpack(Call.getArgOperand(0));
  const APFloat B = unpack(Call.getArgOperand(1));
  if (Name == "compare")
    return ConstantInt::get(Call.getType(), static_cast<unsigned>(compare(A, B)));
  const auto Result = StringSwitch<std::optional<APFloat>>(Name)
                          .Case("add", A + B)
                          .Case("sub", A - B)
                          .Case("mul", A * B)
                          .Case("div", A / B)
                          .Default(std::nullopt);
  // The processor's choice of NaN is not APFloat's.
  return Result && !Result->isNaN() ? pack(*Result, Call.getType()) : nullptr;
}

} // namespace

bool isLongDoubleHelper(const Function &F) {
  return F.getName().starts_with(LongDoublePrefix) || hostFunction(F.getName());
}

bool foldLongDoubleCalls(Function &F) {
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    const auto *Call = dyn_cast<CallBase>(&I);
    Constant *Result = nullptr;
    if (Call && Call->getCalledFunction() && isLongDoubleHelper(*Call->getCalledFunction()))
      Result = evaluate(*Call);
    else if (Changed && !I.mayHaveSideEffects())
      Result = ConstantFoldInstruction(&I, F.getDataLayout());
    if (Result) {
      replaceAndErase(I, Result);
      Changed = true;
    }
  }
  return Changed;
}

} // namespace cxo
