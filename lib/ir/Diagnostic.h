// What the device stages have to say about the user's source. They collect these, and Clang's
// engine prints them.
#pragma once

#include <string>
#include <vector>

namespace cxo {

struct Place {
  /// As the user named it; relative to `Directory` unless absolute. Empty if unknown.
  std::string File;
  std::string Directory;
  unsigned Line = 0, Column = 0;

  bool operator==(const Place &) const = default;
};

struct Note {
  Place Where;
  std::string Message;
};

enum class Severity { Error, Warning, Remark };

struct Diagnostic {
  Severity Level = Severity::Error;
  Place Where;
  std::string Message;
  std::vector<Note> Notes;
};

} // namespace cxo
