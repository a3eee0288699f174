#include "optimize/RangeArithmetic.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {

bool Range::isPoint() const { return match(Span, m_Zero()); }

Constant *RangeArithmetic::number(Value *Like, std::int64_t N) {
  return ConstantInt::getSigned(Like->getType(), N);
}

Range RangeArithmetic::point(Value *V) { return {V, number(V, 0)}; }

Value *RangeArithmetic::atMost(Value *X, Value *Y, bool Signed) {
  return Signed ? B.CreateICmpSLE(X, Y) : B.CreateICmpULE(X, Y);
}

Value *RangeArithmetic::extreme(Value *X, Value *Y, bool Signed, bool Greatest) {
  const Intrinsic::ID Choices[2][2] = {{Intrinsic::umin, Intrinsic::umax},
                                       {Intrinsic::smin, Intrinsic::smax}};
  return B.CreateBinaryIntrinsic(Choices[Signed][Greatest], X, Y);
}

Value *RangeArithmetic::settled(Value *V) {
  return isGuaranteedNotToBePoison(V) ? V : B.CreateFreeze(V);
}

Value *RangeArithmetic::exactSum(Value *X, Value *Y, bool Signed) {
  Value *Sum = B.CreateAdd(X, Y);
  Needs.push_back(atMost(X, Sum, Signed));
  return Sum;
}

Value *RangeArithmetic::exactProduct(Value *X, Value *Y) {
  if (match(X, m_Zero()) || match(Y, m_Zero()) || match(X, m_One()) || match(Y, m_One()))
    return B.CreateMul(X, Y);
  Value *Both = B.CreateIntrinsic(Intrinsic::umul_with_overflow, X->getType(), {X, Y});
  Needs.push_back(B.CreateNot(B.CreateExtractValue(Both, 1)));
  return B.CreateExtractValue(Both, 0);
}

Ends RangeArithmetic::ends(Range R, bool Signed) {
  return {R.First, exactSum(R.First, R.Span, Signed)};
}

Range RangeArithmetic::between(Value *Least, Value *Greatest) {
  return {Least, B.CreateSub(Greatest, Least)};
}

Range RangeArithmetic::converted(Range R, Type *To, bool Signed) {
  if (!R)
    return {};
  Value *Span = B.CreateZExtOrTrunc(R.Span, To);
  if (To->getIntegerBitWidth() < R.First->getType()->getIntegerBitWidth())
    Needs.push_back(B.CreateICmpEQ(B.CreateZExt(Span, R.Span->getType()), R.Span));
  else
    ends(R, Signed);
  return {B.CreateIntCast(R.First, To, Signed), Span};
}

Range RangeArithmetic::negated(Range R) {
  return {B.CreateNeg(B.CreateAdd(R.First, R.Span)), R.Span};
}

Range RangeArithmetic::flipped(Range R) {
  return {B.CreateNot(B.CreateAdd(R.First, R.Span)), R.Span};
}

Range RangeArithmetic::sum(Range X, Range Y) {
  return {B.CreateAdd(X.First, Y.First), exactSum(X.Span, Y.Span)};
}

Range RangeArithmetic::product(Range X, Range Y) {
  if (X.isPoint())
    std::swap(X, Y);
  if (!Y.isPoint())
    return between(B.CreateMul(X.First, Y.First),
                   exactProduct(ends(X, false).Greatest, ends(Y, false).Greatest));
  if (match(Y.First, m_Negative())) {
    X = negated(X);
    Y.First = B.CreateNeg(Y.First);
  }
  return {B.CreateMul(X.First, Y.First), exactProduct(X.Span, Y.First)};
}

} // namespace cxo
