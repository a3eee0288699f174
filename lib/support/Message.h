// Diagnostics for programs to read: one JSON object on each line. See docs/cli.md.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace cxo {

inline constexpr const char *MessageFormatVariable = "CXO_MESSAGE_FORMAT";

/// An error unless that variable is empty, "text" or "json".
llvm::Error checkMessageFormat();
bool wantsJsonMessages();

struct Message {
  Message(llvm::StringRef Level, llvm::StringRef Text) : Level(Level), Text(Text) {}

  /// Whether `Line` came from `asJsonLine`.
  static bool isJsonLine(llvm::StringRef Line);
  /// With its line end.
  std::string asJsonLine() const;

  /// "error", "warning", "remark", "note", "help", or "output" for a line from another tool.
  std::string Level;
  std::string Text;
  /// The rest is empty or 0 where it is not known.
  std::string File, Option;
  unsigned Line = 0, Column = 0;
};

} // namespace cxo
