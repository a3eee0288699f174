// Interval arithmetic, carried out by a thread before a loop or by the host before a launch.
//
// A range is a first value and a span: all of First + t for t from 0 to Span, modulo 2^width. Sums
// and products may thus wrap exactly as the loop's own do, and nothing relies on `nsw` or `nuw`.
// Where a step holds only without overflow, as when a span grows or a range is read as ordered,
// that condition joins the test.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace cxo {

struct Range {
  llvm::Value *First = nullptr, *Span = nullptr;

  explicit operator bool() const { return First; }
  bool isPoint() const;
};

/// The least and the greatest value of a range.
struct Ends {
  llvm::Value *Least, *Greatest;
};

/// Writes the instructions that compute ranges. Its copies write to the same place.
struct RangeArithmetic {
  static llvm::Constant *number(llvm::Value *Like, std::int64_t N);
  static Range point(llvm::Value *V);
  llvm::Value *atMost(llvm::Value *X, llvm::Value *Y, bool Signed);
  llvm::Value *extreme(llvm::Value *X, llvm::Value *Y, bool Signed, bool Greatest);
  /// The arm that a `select` does not take may be poison.
  llvm::Value *settled(llvm::Value *V);
  /// Reads `Y` as unsigned.
  llvm::Value *exactSum(llvm::Value *X, llvm::Value *Y, bool Signed = false);
  llvm::Value *exactProduct(llvm::Value *X, llvm::Value *Y);
  Ends ends(Range R, bool Signed);
  Range between(llvm::Value *Least, llvm::Value *Greatest);
  /// Truncated or extended.
  Range converted(Range R, llvm::Type *To, bool Signed);
  Range negated(Range R);
  /// The range of `~x`, which reverses both the signed and the unsigned order.
  Range flipped(Range R);
  Range sum(Range X, Range Y);
  Range product(Range X, Range Y);

  /// It must simplify, or no range would be seen to be a point.
  llvm::IRBuilderBase &B;
  /// The conditions under which the ranges are right.
  llvm::SmallVectorImpl<llvm::Value *> &Needs;
};

} // namespace cxo
