// Finds the values that are the same wherever a range test must hold, and computes them at its
// site.
#pragma once

#include "optimize/RangeTest.h"

#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace cxo {

/// One axis of a thread's place or of the launch's shape.
struct Coordinate {
  enum Kind : unsigned { Thread, BlockSize, Block, GridSize } What;
  unsigned Axis;
};

std::optional<Coordinate> coordinateOf(const llvm::Instruction &I);

class FixedValues {
public:
  /// `B` writes at the site.
  FixedValues(TestSite &Site, llvm::IRBuilderBase &B)
      : Site(Site), B(B), OnHost(Site.Covers == Scope::Launch) {}

  /// `V` at the site, if it is the same wherever the test must hold.
  llvm::Value *fixed(llvm::Value *V, unsigned Depth = 0);

  /// The size of the block or the grid, along the axis of a place in it or of its size.
  llvm::Value *extent(Coordinate Along, bool OnCpu);

private:
  llvm::Value *recomputed(llvm::Instruction &I, bool AtHand, unsigned Depth);

  TestSite &Site;
  llvm::IRBuilderBase &B;
  bool OnHost;
};

} // namespace cxo
