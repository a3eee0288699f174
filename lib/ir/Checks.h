// Run-time checks: branches that either go on or fault.
#pragma once

#include <cstddef>
#include <optional>

namespace llvm {
class BasicBlock;
class BranchInst;
class CallBase;
class IRBuilderBase;
class Instruction;
class Loop;
class Module;
class Value;
} // namespace llvm

namespace cxo {

/// Whether `I` reports a fault, in its form before or after the `sites` pass.
bool isFault(const llvm::Instruction &I);
/// Whether it does so for an index. Only known before the `sites` pass.
bool isBoundsFault(const llvm::Instruction &I);

struct Check {
  llvm::BranchInst *Branch;
  /// The value of the branch's condition with which the thread goes on.
  bool Passes;
  /// Follows the failing edge, with no choice and no effect on the way.
  llvm::CallBase *Fault;

  llvm::BasicBlock *passing() const;
  llvm::BasicBlock *failing() const;
  /// The comparison that decides, without its excuse.
  llvm::Value *condition() const;
  /// Null, or a value that is the same in all threads, and if true says that the check will pass.
  llvm::Value *excuse() const;
  /// Notes such a value, in a way that outlasts optimisation.
  void setExcuse(llvm::Value &Proved) const;
  /// Makes the check always pass, and leaves the edges as they are.
  void disarm() const;
};

/// The check that ends `Block`, if one does.
std::optional<Check> checkAt(llvm::BasicBlock &Block);

/// Adds a branch, at `B`, that is seldom taken and never returns. Leaves `B` there, with its line,
/// for the call of `emitFault`.
void branchToFault(llvm::IRBuilderBase &B, llvm::Value *Condition);

/// Leaves each check that has an excuse as it was before.
void dropExcuses(llvm::Module &M);

/// If `V` is loaded from the CPU device's `abi::CpuBlock`, the offset.
std::optional<std::size_t> cpuBlockOffset(const llvm::Value &V);

/// Whether `L` is a grid-stride loop on the CPU device, with no loop inside or around it.
bool stridesOverCpuGrid(const llvm::Loop &L);

/// Whether `I` loads what is constant throughout a block's life and is safe to load anywhere: a
/// parameter that the kernel never writes, or the CPU device's description of the block.
bool loadsLaunchConstant(const llvm::Instruction &I);

/// Whether `I` may run anywhere that its operands are known, and gives the same value there.
bool isMovable(const llvm::Instruction &I);

} // namespace cxo
