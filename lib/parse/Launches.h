// Guesses from the calls of `cxo::launch` in a file what each kernel will be launched with.
#pragma once

#include "ir/ExpectedLaunch.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

namespace clang {
class CallExpr;
class Decl;
class FunctionDecl;
class Stmt;
} // namespace clang

namespace cxo {

class LaunchReader {
public:
  /// Give it every statement of the program's own functions, and then ask.
  void note(const clang::Stmt &Next);

  /// Two at most.
  std::vector<ExpectedLaunch> launchesOf(const clang::FunctionDecl &Kernel);

private:
  class Guesser;

  void noteCall(const clang::CallExpr &Call);
  void excuse(const clang::Stmt *Use);

  /// By the kernel, or by the class of the closure.
  llvm::DenseMap<const clang::Decl *, llvm::SmallVector<const clang::CallExpr *, 1>> Launches;
  /// Null for a function that has several.
  llvm::DenseMap<const clang::Decl *, const clang::CallExpr *> OnlyCall;
  /// For each variable, its uses that may change it.
  llvm::DenseMap<const clang::Decl *, int> Changes;
};

} // namespace cxo
