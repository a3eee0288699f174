// Bounds the values that loops carry, from the conditions under which they go round again.
#pragma once

#include "optimize/ValueRanges.h"

namespace cxo {

/// Empty unless `Phi` is a counter of a loop whose end is known.
Range counterRange(ValueRanges &Values, llvm::PHINode &Phi);

/// The range of `Carried`, plus `Offset` if that is given, where a loop repeats only if the next
/// such value is below a bound. A grid-stride loop has this form.
Range belowBound(ValueRanges &Values, llvm::Value &Carried, llvm::Value *Offset);

/// Whether `V` is a loop's counter that each iteration divides, as in a reduction by halves, or
/// the result of that division.
bool shrinks(llvm::Value *V, const llvm::LoopInfo &Loops);

} // namespace cxo
