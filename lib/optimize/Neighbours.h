// What differs between a thread and the same thread of the neighbouring blocks, if they all run a
// kernel in step.
#pragma once

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <optional>
#include <string>

namespace llvm {
class BasicBlock;
class Function;
class GlobalVariable;
class Instruction;
class Value;
} // namespace llvm

namespace cxo {

/// The name of the intrinsic that reads a special register, such as "ctaid", along an axis.
std::string registerName(llvm::StringRef Register, unsigned Axis);

/// What follows a branch on which neighbours may disagree, up to where they meet again.
struct Parting {
  llvm::BasicBlock *Meeting = nullptr;
  llvm::SetVector<llvm::BasicBlock *> Blocks;
  /// Whether the branch depends on what each block loads, so that they may often disagree.
  bool OnData = false;
};

struct Neighbours {
  /// Instructions and shared variables that each of the blocks needs its own of.
  llvm::DenseSet<const llvm::Value *> Differing;
  /// The blocks from which the kernel can return. The others lead to faults.
  llvm::DenseSet<const llvm::BasicBlock *> Returning;
  /// By the block that the branch ends.
  llvm::MapVector<llvm::BasicBlock *, Parting> Partings;
  /// All that the kernel uses, in order.
  llvm::SetVector<llvm::GlobalVariable *> Shared;
};

/// Whether nothing in `Entry` lets blocks wait for one another, or tell how they are run.
bool hasIndependentBlocks(llvm::Function &Entry);

/// None if neighbours along `Axis` cannot keep in step: they may leave a loop at different times,
/// or disagree about reaching a barrier. `Entry` must have one `ret`, no unreachable blocks, and no
/// shared variable inside a constant.
std::optional<Neighbours> compareNeighbours(llvm::Function &Entry, unsigned Axis);

} // namespace cxo
