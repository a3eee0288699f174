// Wraps the work of each stage: times it, verifies its passes, and tells the observer.
//
// With CXO_VERIFY set, LLVM's verifier runs after each pass.
#pragma once

#include "compile/Observer.h"
#include "pipeline/Passes.h"
#include "support/Text.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace cxo {

/// Whether anyone is following the stages, which must then run one at a time.
bool isFollowed(const Observer *Watcher);

class Stage {
public:
  /// `Watcher` may be null.
  Stage(Observer *Watcher, llvm::StringRef File, llvm::StringRef Name, llvm::StringRef Target = "");

  /// Runs them all, and returns whether compilation can go on: none failed or deferred to the link.
  bool run(llvm::Module &M, Unit &U, std::initializer_list<PassFunction> Passes);

  /// `Content` is called only if there is an observer, and is not timed.
  void show(llvm::StringRef Title, llvm::StringRef FileName,
            llvm::function_ref<std::string()> Content, bool Binary = false);
  void show(const llvm::Module &M);

  void finish();

private:
  Observer *Watcher;
  StageReport Report;
  Stopwatch Clock;
  double Untimed = 0;
};

/// Aborts if `M` is not valid IR, naming `Culprit`.
void verify(const llvm::Module &M, llvm::StringRef Culprit);

} // namespace cxo
