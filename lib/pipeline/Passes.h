// Declares every pass. A pass reports what it cannot do through its `Unit`.
#pragma once

#include "ir/Unit.h"

namespace cxo {

#define CXO_PASS(Name, Function) void Function(llvm::Module &M, Unit &U);
#include "pipeline/Passes.def"

using PassFunction = void (*)(llvm::Module &, Unit &);

struct Pass {
  llvm::StringLiteral Name;
  PassFunction Run;
};

inline constexpr Pass AllPasses[] = {
#define CXO_PASS(Name, Function) {Name, Function},
#include "pipeline/Passes.def"
};

} // namespace cxo
