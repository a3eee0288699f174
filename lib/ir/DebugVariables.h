// What passes do, with --device-debug, so that a debugger still finds the user's variables.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm {
class DILocation;
class DIType;
class GlobalVariable;
class Instruction;
class Module;
class StringRef;
} // namespace llvm

namespace cxo {

/// Makes the object at `Address` a variable of each function that `At` has been inlined through.
/// `Address` must be in its function's first block. Doing the same again adds nothing.
void declareInFrames(llvm::StringRef Name, llvm::DIType *Type, llvm::Instruction &Address,
                     const llvm::DILocation *At);

/// The same for a static variable that `Reader` now finds at `Address`, if it has debug
/// information.
void declareAtAddress(const llvm::GlobalVariable &Var, llvm::Instruction &Address,
                      const llvm::Instruction &Reader);

/// Runs `Simplify` such that it deletes no value that only a variable holds.
void keepingVariables(llvm::Module &M, llvm::function_ref<void()> Simplify);

} // namespace cxo
