#include "link/LinkLine.h"

#include "support/Path.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace cxo {
namespace {

/// Empty if there is none.
std::string findLibrary(StringRef Name, ArrayRef<std::string> Folders, bool Static) {
  const bool Exact = Name.consume_front(":");
  for (const std::string &Folder : Folders) {
    if (std::string Path = joinPath(Folder, "lib" + Name + ".so");
        !Exact && !Static && sys::fs::exists(Path))
      return Path;
    if (std::string Path = joinPath(Folder, Exact ? Name.str() : ("lib" + Name + ".a").str());
        sys::fs::exists(Path))
      return Path;
  }
  return "";
}

/// Whether the word after this option may name an object or a library that is no input. A soname
/// often names the output of the last link.
bool namesOtherFile(StringRef Flag) {
  return is_contained({"o", "output", "h", "soname", "exclude-libs", "plugin", "dynamic-linker",
                       "f", "auxiliary", "F", "filter"},
                      Flag);
}

} // namespace

LinkLine readLinkLine(ArrayRef<std::string> Given) {
  BumpPtrAllocator Memory;
  SmallVector<const char *> Args(
      map_range(Given, [](const std::string &Arg) { return Arg.c_str(); }));
  consumeError(cl::ExpansionContext(Memory, cl::TokenizeGNUCommandLine).expandResponseFiles(Args));

  std::size_t At = 0;
  // The value of an option such as -L, joined to it or after it.
  const auto Value = [&](StringRef Short, StringRef Long) -> std::optional<StringRef> {
    StringRef Arg = Args[At];
    if ((Arg == Short || Arg == Long) && At + 1 < Args.size())
      return Args[++At];
    if (Arg.consume_front((Long + "=").str()) || Arg.consume_front(Short))
      return Arg;
    return std::nullopt;
  };
  std::vector<std::string> Folders;
  for (At = 0; At < Args.size(); ++At)
    if (const auto Folder = Value("-L", "--library-path"))
      Folders.push_back(Folder->str());

  LinkLine Line;
  bool Static = false;
  bool Whole = false;
  std::vector<std::pair<bool, bool>> States;
  for (At = 0; At < Args.size(); ++At) {
    const StringRef Flag = StringRef(Args[At]).ltrim('-');
    if (Args[At][0] != '-') {
      Line.Files.push_back({Args[At], Whole});
    } else if (is_contained({"static", "Bstatic", "dn", "non_shared"}, Flag)) {
      Static = true;
    } else if (is_contained({"Bdynamic", "dy", "call_shared"}, Flag)) {
      Static = false;
    } else if (Flag == "whole-archive" || Flag == "no-whole-archive") {
      Whole = Flag == "whole-archive";
    } else if (Flag == "push-state") {
      States.emplace_back(Static, Whole);
    } else if (Flag == "pop-state" && !States.empty()) {
      std::tie(Static, Whole) = States.back();
      States.pop_back();
    } else if (const auto Library = Value("-l", "--library")) {
      Line.Files.push_back({findLibrary(*Library, Folders, Static), Whole});
    } else if (const auto Symbol = Value("-u", "--undefined")) {
      Line.Required.push_back(Symbol->str());
    } else if (const auto Wrapped = Value("-wrap", "--wrap")) {
      Line.Wrapped.push_back(Wrapped->ltrim('=').str());
    } else if (namesOtherFile(Flag)) {
      ++At;
    }
  }
  return Line;
}

} // namespace cxo
