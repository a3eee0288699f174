// Asks LLVM to unroll loops further than its thresholds for a GPU allow.
#pragma once

#include <cstddef>

namespace llvm {
class Loop;
class MDNode;
class ScalarEvolution;
} // namespace llvm

namespace cxo {

std::size_t instructionsIn(const llvm::Loop &L);

/// Whether neither the user nor a pass has said how to unroll `L`.
bool isOpenToUnrolling(const llvm::Loop &L);

/// New options for `L` or a copy of it: those of `L`, but that forbid unrolling.
llvm::MDNode *closedToUnrolling(const llvm::Loop &L);

void askToUnroll(llvm::Loop &L, unsigned Count);

/// An array lives in registers only if all its indices are constants. So a loop of a known length
/// that indexes a small local one is to be unrolled whole.
void unrollOverLocals(llvm::Loop &L, llvm::ScalarEvolution &Values);

} // namespace cxo
