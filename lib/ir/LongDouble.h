// Calls into the device library's `long double` arithmetic, whose values travel as 128-bit
// integers.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Function;
} // namespace llvm

namespace cxo {

inline constexpr llvm::StringLiteral LongDoublePrefix = "__cxo_f80_";

/// What `__cxo_f80_compare` returns. Each is also the bit of an `fcmp` predicate that accepts it.
enum class LongDoubleOrder { Equal, Greater, Less, Unordered };

/// Whether `F` is a helper, or a math function, that `foldLongDoubleCalls` knows.
bool isLongDoubleHelper(const llvm::Function &F);

/// Evaluates those whose arguments are constants. Libraries compute many constants in `long double`
/// that no thread should compute again. Returns whether anything changed.
bool foldLongDoubleCalls(llvm::Function &F);

} // namespace cxo
