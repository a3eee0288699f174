// Makes a copy of an entry in which what a launch fixes is constant. The compiler uses it too.
#pragma once

#include "runtime/Forms.h"
#include "runtime/cuda/PtxText.h"

#include <cxo/dim3.hpp>

namespace cxo::rt::cuda::ptx {

/// What holds for every launch of the result.
struct Facts {
  std::vector<abi::FixedField> Fields;
  std::optional<dim3> Grid, Block;
  std::optional<std::uint32_t> SharedBytes;
  /// The tag's bits from `abi::ProofShift` on.
  std::optional<std::uint32_t> TagBits;
};

/// A variable in constant memory: a zero, and then the address of each `Specialized::Globals`.
inline constexpr const char *TableName = "__cxo_addresses";
std::string declareTable(std::size_t Globals);

struct Specialized {
  std::string Text;
  /// The variables that stay in the original module, so that both see the same ones.
  std::vector<std::string> Globals;
  /// The variables in constant memory, which cannot be shared. It has copies of its own.
  std::vector<std::string> Constants;
};

/// A module of its own, where the entry keeps its name. Throws `Unsuitable` if results could
/// change.
Specialized specialize(const Module &Original, std::string_view Entry, const Facts &Known);

/// The entry alone, as `Name`, for the end of the original module. It may need the table.
std::string copyEntry(const Module &Original, std::string_view Entry, std::string_view Name,
                      const Facts &Known);

} // namespace cxo::rt::cuda::ptx
