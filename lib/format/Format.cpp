#include "format/Format.h"

#include "support/Error.h"
#include "support/Path.h"

#include "clang/Format/Format.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using clang::format::FormatStyle;
using clang::tooling::Range;

namespace cxo {
namespace {

constexpr std::size_t LargestSource = std::size_t{16} << 20;
/// Clang's formatter recurses on brackets, and takes more than linear time in their depth.
constexpr unsigned DeepestNesting = 256;

bool hasStyleFile(StringRef Path) {
  for (StringRef Folder = sys::path::parent_path(Path); !Folder.empty();
       Folder = sys::path::parent_path(Folder))
    for (const char *Name : {".clang-format", "_clang-format"})
      if (sys::fs::is_regular_file(joinPath(Folder, Name)))
        return true;
  return false;
}

Expected<FormatStyle> styleFor(const std::string &Path, StringRef Code) {
  // The handler has no context of ours.
  static std::string Complaint;
  Complaint.clear();
  Expected<FormatStyle> Style = clang::format::getStyle(
      hasStyleFile(Path) ? "file" : "{BasedOnStyle: LLVM, ColumnLimit: 100}", Path, "LLVM", Code,
      nullptr, /*AllowUnknownOptions=*/false, [](const SMDiagnostic &Found, void *) {
        if (Complaint.empty())
          Complaint = (displayPath(Found.getFilename()) + ":" + Twine(Found.getLineNo()) + ":" +
                       Twine(Found.getColumnNo() + 1) + ": " + Found.getMessage())
                          .str();
      });
  if (Style)
    return Style;
  const std::string Reason = toString(Style.takeError());
  return failure(Complaint.empty()
                     ? "cannot read the style for '" + displayPath(Path) + "': " + Reason
                     : Complaint);
}

/// Why the formatter cannot be given `Code`, or null.
const char *problemWith(StringRef Code) {
  if (Code.size() > LargestSource)
    return "it is larger than 16 MiB";
  if (Code.contains('\0'))
    return "it is not text in UTF-8 or another encoding that extends ASCII";
  unsigned Depth = 0;
  for (const char Letter : Code) {
    if (StringRef("([{").contains(Letter) && ++Depth > DeepestNesting)
      return "its brackets nest more than 256 deep";
    if (StringRef(")]}").contains(Letter) && Depth > 0)
      --Depth;
  }
  return nullptr;
}

} // namespace

Expected<std::string> formatSource(StringRef Path, StringRef Code) {
  if (const char *Problem = problemWith(Code))
    return failure("cannot format '" + displayPath(Path) + "': " + Problem);
  Expected<FormatStyle> Style = styleFor(absolutePath(Path), Code);
  if (!Style)
    return Style.takeError();
  if (Style->DisableFormat)
    return Code.str();
  Expected<std::string> Sorted = applyAllReplacements(
      Code, clang::format::sortIncludes(*Style, Code, Range(0, Code.size()), Path));
  if (!Sorted)
    return Sorted;
  return applyAllReplacements(
      *Sorted, clang::format::reformat(*Style, *Sorted, Range(0, Sorted->size()), Path));
}

} // namespace cxo
