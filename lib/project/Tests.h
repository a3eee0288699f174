// Runs a test program, and says what came of it.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace cxo {

enum class Verdict { Passed, Failed, Skipped };

struct TestOutcome {
  std::string Name;
  Verdict Result;
  /// "exited with status 3", "was ended by SIGSEGV" or "did not end in 60 s".
  std::string End;
  /// Both outputs; of very much, the start and the end. Empty, or ends with a line break.
  std::string Output;
  double Seconds;
  /// The signal that asked us to stop meanwhile, or 0.
  int Interruption;
};

/// Runs `Command` in `Folder`, for `TimeLimit` seconds at most unless that is 0.
llvm::Expected<TestOutcome> runTest(const std::string &Name, llvm::ArrayRef<std::string> Command,
                                    const std::string &Folder, int TimeLimit);

size_t countVerdicts(llvm::ArrayRef<TestOutcome> Outcomes, Verdict Result);

} // namespace cxo
