// Running other programs. No command passes through a shell.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace cxo {

struct ProcessResult {
  int ExitCode = 0;
  /// The name of the signal that ended the program, or empty.
  std::string Signal;
  std::string Stdout, Stderr;

  bool succeeded() const { return ExitCode == 0 && Signal.empty(); }
};

/// Runs `Command`, whose first word is a path, with no input, and collects its output. Fails only
/// if the program cannot be started. Safe to call from several threads.
llvm::Expected<ProcessResult> runAndCapture(llvm::ArrayRef<std::string> Command);

/// `Command` as a POSIX shell reads it back.
std::string quoteCommand(llvm::ArrayRef<std::string> Command);

} // namespace cxo
