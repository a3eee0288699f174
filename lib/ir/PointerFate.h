// Whether memory may be written through a pointer, followed across calls and through local
// variables, so that it also works on unoptimised IR.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm {
class Instruction;
class User;
class Value;
} // namespace llvm

namespace cxo {

struct PointerFate {
  /// An instruction that may write through the pointer.
  const llvm::Instruction *Write = nullptr;
  /// A volatile or atomic read, which expects someone else's writes.
  const llvm::Instruction *Poll = nullptr;
  /// A use beyond which the pointer could not be followed.
  const llvm::User *Escape = nullptr;

  bool onlyRead() const { return !Write && !Escape; }
};

/// Instructions for which `Harmless` holds are not looked at. With `Deep`, pointers that are loaded
/// through the pointer are followed too: an object owns what it points to.
PointerFate followPointer(const llvm::Value &Pointer,
                          llvm::function_ref<bool(const llvm::Instruction &)> Harmless = {},
                          bool Deep = false);

enum class Origin {
  Stack,
  /// A static variable, or memory that the launch passed.
  Outside,
  Unknown,
};

/// Where the memory at `Pointer` is, as far as its own function shows.
Origin originOf(const llvm::Value &Pointer);

} // namespace cxo
