// The directives at the top of a source file, up to its last `#include` before any code.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace clang {
class LangOptions;
} // namespace clang

namespace cxo {

struct LeadingIncludes {
  /// The file up to the end of the last directive's line. Empty if there is no `#include`.
  std::string Text;
  /// Where each directive's `#` is.
  std::vector<unsigned> Offsets;
  /// The same for files that differ only in the comments and empty lines between the directives.
  std::string Essence;
  /// Whether a header may be looked for beside the file.
  bool LooksBeside = false;
  bool DefinesMacros = false;
};

LeadingIncludes findLeadingIncludes(const std::string &Source, const clang::LangOptions &Language);

} // namespace cxo
