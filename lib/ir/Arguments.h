// How code finds the arguments of a launch.
#pragma once

#include "ir/KernelInfo.h"

namespace llvm {
class Argument;
class IRBuilderBase;
class Value;
} // namespace llvm

namespace cxo {

/// In host code, what `Arg` of an entry point stands for: a scalar's value, and otherwise an
/// address. `List` has the address of each of the launch's arguments.
llvm::Value *loadArgument(llvm::IRBuilderBase &B, llvm::Value *List, const llvm::Argument &Arg,
                          const KernelParam &Param);

/// If `V` is the pointer that the launch put in one of the kernel's slices, that slice's index.
std::optional<unsigned> sliceAt(const llvm::Value &V, const KernelInfo &Info);

} // namespace cxo
