// The kernels of a module that has not been lowered yet: choosing them, and listing them for
// people.
#pragma once

#include <string>
#include <vector>

namespace llvm {
class GlobalValue;
class Module;
} // namespace llvm

namespace cxo {

class Observer;
struct Unit;

/// Those that `Watcher`, which may be null, wants compiled. Gives every kernel its place in `U`.
std::vector<llvm::GlobalValue *> chooseKernels(llvm::Module &M, Unit &U, Observer *Watcher);

/// A line for each kernel, with its place and parameters.
std::string describeKernels(const llvm::Module &M);

/// The functions and variables that each kernel reaches.
std::string describeReach(llvm::Module &M);

} // namespace cxo
