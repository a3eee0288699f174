// Running other programs. No command passes through a shell.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <functional>
#include <string>
#include <vector>

namespace cxo {

struct ProcessResult {
  int ExitCode = 0;
  /// The name of the signal that ended the program, or empty.
  std::string Signal;
  std::string Stdout, Stderr;
  /// Whether the time limit ended the program.
  bool TimedOut = false;
  /// From `supervise`: the signal that asked us to stop, or 0. Tidy up, then `endBySignal`.
  int Interruption = 0;

  bool succeeded() const { return ExitCode == 0 && Signal.empty(); }
  /// "exited with status 3" or "was ended by SIGSEGV".
  std::string describeEnd() const;
};

struct ProcessOptions {
  /// The program's working folder, if not ours.
  std::string Folder;
  /// NAME=VALUE, on top of our environment.
  std::vector<std::string> Environment;
  /// Gets both outputs as they come, in place of our stderr. Not for `runAndCapture`.
  std::function<void(llvm::StringRef)> OnOutput;
  /// The seconds after which the program is killed, or 0 for no limit.
  double TimeLimit = 0;
};

/// Runs `Command`, whose first word is a path, with no input, and collects its output. Fails only
/// if the program cannot be started. Safe to call from several threads.
llvm::Expected<ProcessResult> runAndCapture(llvm::ArrayRef<std::string> Command,
                                            const ProcessOptions &Options = {});

/// Runs `Command` with no input and sends both of its outputs to our stderr. It does not wait for
/// processes that the program leaves behind. If we are asked to stop meanwhile, the program is
/// asked too, and killed if it has not gone in five seconds.
llvm::Expected<ProcessResult> supervise(llvm::ArrayRef<std::string> Command,
                                        const ProcessOptions &Options);

/// As `supervise`, but after a request to stop it ends this process too.
llvm::Expected<ProcessResult> runOnStderr(llvm::ArrayRef<std::string> Command,
                                          const ProcessOptions &Options = {});

/// Turns this process into `Command`, so that its status and signals are ours. Returns only if the
/// program cannot be started.
llvm::Error replaceProcess(llvm::ArrayRef<std::string> Command);

/// `Word` as a POSIX shell reads it back.
std::string quoteWord(llvm::StringRef Word);

/// `Command` as a POSIX shell reads it back.
std::string quoteCommand(llvm::ArrayRef<std::string> Command);

} // namespace cxo
