// Makes the generated code depend on the finished AST alone, and not on when each part of it
// arrived. A file then gives the same bytes whether its headers were parsed or precompiled.
//
// Clang generates code as it parses, and what it has seen by then decides the order of functions,
// the numbers in names and the debug information. Here, its generator gets nothing until the file
// has ended. Then come the definitions that it emits only on demand, whose order means nothing, and
// then all the others, in the order of the source.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <memory>
#include <vector>

namespace clang {
class CodeGenAction;
class CompilerInstance;
class CXXRecordDecl;
class Decl;
class Sema;
} // namespace clang

namespace cxo {

/// What the parser has handed over.
struct HeldCode {
  std::vector<clang::Decl *> Declarations;
  std::vector<clang::CXXRecordDecl *> VTables;
};

/// Takes part in parsing, to save precompiled headers or to use them.
class ParseListener {
public:
  virtual ~ParseListener() = default;

  /// Returns whether to parse at all.
  virtual bool beforeParsing() = 0;
  virtual void semaCreated(clang::Sema &) {}
  /// Whether a failed compilation will be repeated, and so may end at its first error.
  virtual bool isAttempt() const { return false; }
  /// `Held` still grows if templates are instantiated.
  virtual void afterParsing(const HeldCode & /*Held*/) {}
  /// Adds those of `whereOrderMatters` that were not parsed here.
  virtual void complete(std::vector<clang::Decl *> & /*Ordered*/) {}
};

std::vector<clang::Decl *> whereOrderMatters(llvm::ArrayRef<clang::Decl *> Declarations,
                                             clang::CompilerInstance &Compiler);

/// False for the options, such as OpenMP and modules, that need code generated during the parse.
bool canOrderCode(const clang::CompilerInstance &Compiler, llvm::ArrayRef<std::string> Args);

/// `Listener` may be null.
std::unique_ptr<clang::CodeGenAction> makeOrderedAction(const clang::CompilerInstance &Compiler,
                                                        ParseListener *Listener);

} // namespace cxo
