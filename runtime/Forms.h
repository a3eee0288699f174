// The part of the contract in Abi.h that lists the specialised forms in a cubin.
#pragma once

#include "runtime/Abi.h"

namespace cxo::abi {

/// A `Code` of this kind holds an array of `Form`, for the cubin of the same architecture.
inline constexpr CodeKind FormList{2};

struct FixedField {
  IntegerField Field;
  std::uint64_t Value;
};

/// A copy of an entry, in the cubin alone, for the runtime to try. It serves those of a variant's
/// launches that have these values.
struct Form {
  std::uint64_t KernelIndex;
  Variant Entry;
  /// The launch's, before any merging. Zeros if it takes any.
  Dim3 Grid, Block;
  /// Some of `Kernel::Special`.
  Table<FixedField> Fields;
};

} // namespace cxo::abi
