// Small edits that many passes make.
#pragma once

#include "runtime/Abi.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

#include <optional>
#include <vector>

namespace cxo {

/// The module's instructions of one kind, in a list that outlasts changes to the module.
template <class Kind = llvm::Instruction> std::vector<Kind *> instructionsOf(llvm::Module &M) {
  std::vector<Kind *> Found;
  for (llvm::Function &F : M)
    for (llvm::Instruction &I : llvm::instructions(F))
      if (auto *Match = llvm::dyn_cast<Kind>(&I))
        Found.push_back(Match);
  return Found;
}

/// The direct calls of `F`, which may be null.
std::vector<llvm::CallBase *> callsOf(llvm::Function *F);
inline std::vector<llvm::CallBase *> callsOf(llvm::Module &M, llvm::StringRef Name) {
  return callsOf(M.getFunction(Name));
}

/// The name of the function that `I` calls directly, or empty.
llvm::StringRef calleeName(const llvm::Instruction &I);

/// The text of a constant C string.
std::optional<llvm::StringRef> constantText(const llvm::Value *Pointer);

/// Gives the users of `I` the value `New`, which may be null if there are none, and deletes `I`.
void replaceAndErase(llvm::Instruction &I, llvm::Value *New);

/// Calls the function `Name`, declaring it if need be.
llvm::CallInst *emitCall(llvm::IRBuilderBase &B, llvm::StringRef Name, llvm::Type *Result,
                         llvm::ArrayRef<llvm::Value *> Args = {});

/// Calls `__cxo_fault`. The caller ends the block.
llvm::CallInst *emitFault(llvm::IRBuilderBase &B, detail::site_kind Kind, llvm::StringRef Text,
                          llvm::Value *A = nullptr);

/// A fixed stack slot in the function that `B` is in.
llvm::AllocaInst *createSlot(llvm::IRBuilderBase &B, llvm::Type *Contents, llvm::Align Alignment);

/// Moves the fixed stack slots of `F` to its start, and returns the instruction after them.
llvm::Instruction &gatherSlots(llvm::Function &F);

/// For a function that has gained a stack slot which its callees may see.
void forbidTailCalls(llvm::Function &F);

/// The bits of `V` as another type: cut off or padded with zeros at the high end.
llvm::Value *reinterpret(llvm::IRBuilderBase &B, llvm::Value *V, llvm::Type *To);

/// Applies `Scalar` to `Operands`, or to each lane if the result is a vector.
llvm::Value *forEachLane(llvm::IRBuilderBase &B, llvm::Type *Result,
                         llvm::ArrayRef<llvm::Value *> Operands,
                         llvm::function_ref<llvm::Value *(llvm::ArrayRef<llvm::Value *>)> Scalar);

/// Moves the name, body and users of `F` to a new function with `Extra` parameters at the end and
/// no ellipsis, and deletes `F`. Calls are left for the caller to mend.
llvm::Function *appendParameters(llvm::Function &F, llvm::ArrayRef<llvm::Type *> Extra);

/// Replaces `Call` with one that passes its first `Kept` arguments and then `Extra`.
llvm::CallInst *appendArguments(llvm::CallBase &Call, unsigned Kept,
                                llvm::ArrayRef<llvm::Value *> Extra);

/// Makes any use of the declaration `G` that survives optimisation an error.
void markRefused(llvm::GlobalObject &G, const llvm::Twine &Message, const llvm::Twine &Help);

/// Replaces `I` with a call that is an error if it survives optimisation.
void refuse(llvm::Instruction &I, const llvm::Twine &Message, const llvm::Twine &Help);

/// The value of a mark on a function or variable; none if it is absent.
std::optional<llvm::StringRef> markOf(const llvm::GlobalValue &G, llvm::StringRef Mark);

/// If `G` stands for a host variable, its index in `Unit::Variables`.
std::optional<unsigned> mirrorIndex(const llvm::GlobalValue &G);

/// Moves the users, name and marks of `Old` to a variable in another address space, or with
/// another type or initial value, and deletes `Old`.
llvm::GlobalVariable *replaceVariable(llvm::GlobalVariable &Old, llvm::Type *Contents,
                                      llvm::Constant *Initial, unsigned AddressSpace);

/// Replaces each use of `Var` in a function with what `Address` computes at the function's start.
/// Returns false if constants also refer to it.
bool replaceWithComputedAddress(llvm::GlobalVariable &Var,
                                llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &)> Address);

} // namespace cxo
