// A file's leading includes, precompiled. The first compilation saves them in the cache; later ones
// of any file with the same directives and options load them, and skip that part of the file.
#pragma once

#include "cache/Cache.h"
#include "cache/Lookups.h"
#include "compile/CodeOrder.h"
#include "compile/LeadingIncludes.h"

namespace cxo {

class WatchedFiles;

struct Preamble {
  LeadingIncludes Leading;
  cache::Key Key;
};

/// None if the file has no leading includes, or an option needs to see the headers being read.
std::optional<Preamble> findPreamble(const clang::CompilerInstance &Compiler,
                                     llvm::ArrayRef<std::string> Args);

/// A cache entry: Clang's precompiled header, and what that leaves out.
struct SavedPreamble {
  llvm::StringRef Ast;
  cache::Lookups Inputs;
  /// For the dependency file: each header, and whether it is the system's.
  std::vector<std::pair<std::string, bool>> Headers;
  /// The paths as they were first written, of the files that Clang stores under another.
  std::vector<std::string> Spellings;
  /// Of the directives, in the file that this was saved from.
  std::vector<std::uint64_t> Offsets;
  /// The ids of declarations: those of `whereOrderMatters`, from the headers and from the templates
  /// that were instantiated early; and the private fields that nothing has used yet.
  std::vector<std::uint64_t> Ordered, Instantiated, UnusedFields;
  /// The next value of `__COUNTER__`.
  std::uint64_t Counter = 0;

  std::string encode() const;
  static SavedPreamble decode(llvm::StringRef Bytes);
};

/// Saves the preamble, if it is fit for that, without holding the compilation up. Its destructor
/// waits until that is done.
std::unique_ptr<ParseListener> savePreamble(const Preamble &Wanted,
                                            clang::CompilerInstance &Compiler, WatchedFiles &Files);

/// Sets `Compiler` up to load the preamble, and to print to `Messages`. Null, with nothing changed,
/// if it is not in the cache or any file that it came from would now be different.
std::unique_ptr<ParseListener> usePreamble(const Preamble &Wanted,
                                           clang::CompilerInstance &Compiler, WatchedFiles &Files,
                                           llvm::raw_ostream &Messages);

} // namespace cxo
