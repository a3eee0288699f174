// Which functions and variables refer to which.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SetVector.h"

#include <vector>

namespace llvm {
class BasicBlock;
class Constant;
class Function;
class GlobalValue;
class Instruction;
class Module;
class Value;
} // namespace llvm

namespace cxo {

using GlobalSet = llvm::SetVector<llvm::GlobalValue *>;

/// Adds the globals that `V` is or, as a constant, is built from.
void collectGlobals(llvm::Value &V, GlobalSet &Found);

/// Caches what it has seen, so it must not outlive a change to the module. Loads the bodies of a
/// lazily read module as it meets them.
class ReferenceGraph {
public:
  /// What the body, initial value or initialiser function of `From` names.
  const GlobalSet &referencesOf(llvm::GlobalValue &From);

  /// `Roots` and all that they reach. Does not look inside a global for which `Stop` holds.
  GlobalSet reachableFrom(llvm::ArrayRef<llvm::GlobalValue *> Roots,
                          llvm::function_ref<bool(llvm::GlobalValue &)> Stop = {});

  /// All that may run or be used in a launch. An indirect call may reach a function whose address
  /// an earlier kernel left in memory.
  GlobalSet reachableInLaunch(llvm::Function &Entry);

private:
  llvm::DenseMap<llvm::GlobalValue *, std::unique_ptr<GlobalSet>> References;
  llvm::DenseSet<llvm::GlobalValue *> IndirectCallers;
};

/// The functions from which an instruction for which `Holds` can be reached by direct calls.
llvm::DenseSet<const llvm::Function *>
functionsReaching(llvm::Module &M, llvm::function_ref<bool(const llvm::Instruction &)> Holds);

/// The blocks of `F` that may run more than once in a call.
llvm::DenseSet<const llvm::BasicBlock *> blocksInCycles(const llvm::Function &F);

/// Whether `F` is one of the device library's that passes call after optimisation has begun.
bool isKeptForLater(const llvm::Function &F);

/// Deletes what no entry point reaches, but for those.
void removeUnreached(llvm::Module &M);

/// Deletes every global that is not in `Keep`.
void keepOnly(llvm::Module &M, const GlobalSet &Keep);

} // namespace cxo
