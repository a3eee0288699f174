// What cxo says on stderr: progress and errors. Colour follows the terminal and NO_COLOR.
#pragma once

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

namespace cxo {

bool wantsColor(const llvm::raw_ostream &Stream);

/// Writes `Text` in bold and in `Color`, if the stream wants that.
void printBold(llvm::raw_ostream &Stream, llvm::raw_ostream::Colors Color, const llvm::Twine &Text);

/// Silences `printStatus`.
void setQuiet(bool Quiet);
bool isQuiet();

/// One line of progress, such as "    Finished vecadd in 0.3 s".
void printStatus(llvm::StringRef Verb, const llvm::Twine &Detail,
                 llvm::raw_ostream::Colors Color = llvm::raw_ostream::GREEN);

/// On a terminal, a status line that stays until `clearProgress`; elsewhere, nothing.
void showProgress(llvm::StringRef Verb, const llvm::Twine &Detail);
void clearProgress();

void printWarning(const llvm::Twine &Message);

/// Prints `Failure` and returns its exit code: 0 for success, 2 for a `usageError`, otherwise 1.
int reportError(llvm::Error Failure);

} // namespace cxo
