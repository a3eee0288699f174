#include "support/Path.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cstdlib>
#include <filesystem>

using namespace llvm;

namespace cxo {

std::string joinPath(const Twine &A, const Twine &B, const Twine &C, const Twine &D) {
  SmallString<256> Path;
  sys::path::append(Path, A, B, C, D);
  return Path.str().str();
}

std::string absolutePath(StringRef Path, StringRef Base) {
  SmallString<256> Result = Path;
  if (!Base.empty())
    sys::path::make_absolute(Base, Result);
  else if (sys::fs::make_absolute(Result))
    return Path.str(); // The working folder is gone; whoever opens the path will say so.
  sys::path::remove_dots(Result);
  return Result.str().str();
}

std::string realPath(StringRef Path) {
  SmallString<256> Result;
  return sys::fs::real_path(Path, Result) ? absolutePath(Path) : Result.str().str();
}

std::string relativePath(StringRef Path, StringRef Base) {
  return std::filesystem::path(Path.str()).lexically_relative(Base.str());
}

std::string displayPath(StringRef Path) {
  StringRef Relative = Path;
  return (Relative.consume_front(realPath(".") + "/") ? Relative : Path).str();
}

StringRef environment(const char *Name) { return std::getenv(Name); }

} // namespace cxo
