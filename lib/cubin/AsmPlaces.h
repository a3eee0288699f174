// From a line of PTX back to the inline PTX that it came from.
#pragma once

#include "ir/Diagnostic.h"
#include "ptx/Ptx.h"

#include <string>
#include <vector>

namespace cxo {

/// Notes the user's line on each piece of inline PTX, in a form that outlasts the line tables and
/// stays out of the PTX.
void keepAsmPlaces(llvm::Module &M);

class AsmPlaces {
public:
  struct Statement {
    /// Its lines of PTX, and the one after them, at which a missing semicolon is noticed.
    unsigned First, Last;
    Place Where;
    std::string Text;
  };

  /// `Ptx` is the job's. This runs `llc` again, so it is for failures. It knows nothing if that
  /// fails.
  AsmPlaces(const PtxJob &Job, llvm::StringRef Ptx);

  /// Null for a line of the compiler's own.
  const Statement *at(unsigned Line) const;

private:
  std::vector<Statement> Statements;
};

} // namespace cxo
