// Small things done to text.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <chrono>
#include <string>

namespace cxo {

bool hasControlCharacter(llvm::StringRef Text);

/// `Text` with invalid UTF-8 replaced, as JSON and XML require.
std::string validUtf8(llvm::StringRef Text);

/// Sixteen hexadecimal digits that stand for `Text` in a file name.
std::string shortHash(llvm::StringRef Text);

/// "1 test" or "2 tests".
std::string countOf(size_t Count, llvm::StringRef Noun);

/// "12 ms" or "1.25 s".
std::string formatSeconds(double Seconds);

class Stopwatch {
public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - Start).count(); }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point Start = Clock::now();
};

} // namespace cxo
