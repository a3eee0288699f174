// Builds a test that is true only if a check passes every time that it runs.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class DominatorTree;
class Instruction;
class Loop;
class LoopInfo;
class Value;
} // namespace llvm

namespace cxo {

struct Check;

/// The threads for which one answer must hold.
enum class Scope { Thread, Block, Launch };

struct TestSite {
  TestSite(llvm::Instruction &Before, const llvm::Loop *Ahead, Scope Covers,
           const llvm::LoopInfo &Loops, const llvm::DominatorTree &Tree)
      : Before(Before), Ahead(Ahead), Covers(Covers), Loops(Loops), Tree(Tree) {}

  bool isInLoop(const llvm::Instruction &I) const;

  /// Where tests go: the end of the preheader of `Ahead`, or for a launch, into an `abi::Proof`.
  llvm::Instruction &Before;
  const llvm::Loop *Ahead;
  Scope Covers;
  const llvm::LoopInfo &Loops;
  const llvm::DominatorTree &Tree;
  /// What each of the kernel's values is there; null for one that varies.
  llvm::DenseMap<llvm::Value *, llvm::Value *> Fixed;
};

struct RangeTest {
  /// Null if there is no such test.
  llvm::Value *Passes = nullptr;
  /// If so, the reason, for the user.
  llvm::StringRef Obstacle;
};

/// May leave unused instructions at the site.
RangeTest buildRangeTest(TestSite &Site, const Check &Guarded);

} // namespace cxo
