// `cxo fmt`.
#include "CommandLine.h"
#include "format/Format.h"
#include "project/Project.h"
#include "project/Sources.h"
#include "support/Console.h"
#include "support/Diff.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Text.h"

#include "llvm/Support/FileSystem.h"

#include <set>

using namespace llvm;

namespace cxo {
namespace {

class FmtCommand : public Subcommand {
public:
  FmtCommand() : Subcommand("fmt", "Format a project's sources and headers") {}

  void declare(OptionTable &Table) override {
    Table.flag("--check", Check, "Change nothing; show what would change, and fail if anything");
    Table.positionals("WHAT", Named,
                      "Files, targets or projects' folders; by default, the enclosing project");
  }

  Error run() override {
    if (Named.empty())
      Named.emplace_back();
    std::set<std::string> Files;
    for (const std::string &What : Named)
      if (Error Failure = addFiles(What, Files))
        return Failure;

    // One file that cannot be formatted does not hold up the others.
    std::set<std::string> Problems;
    for (const std::string &Path : Files)
      if (Error Failure = format(Path))
        Problems.insert(toString(std::move(Failure)));
    Error Outcome = Error::success();
    for (const std::string &Problem : Problems)
      Outcome = joinErrors(std::move(Outcome), failure(Problem));
    if (Check && Changed > 0)
      return joinErrors(std::move(Outcome),
                        failure(countOf(Changed, "file") + " would change\nhelp: run 'cxo fmt'"));
    if (Problems.empty())
      printStatus("Finished", countOf(Files.size(), "file") + ", " + Twine(Changed) + " changed");
    return Outcome;
  }

private:
  Error addFiles(const std::string &What, std::set<std::string> &Files) const {
    if (isSourceName(What) || isHeaderName(What)) {
      if (!sys::fs::is_regular_file(What))
        return failure("there is no file '" + What + "'");
      Files.insert(realPath(What));
      return Error::success();
    }
    Expected<Project> Opened = openProject(What);
    if (!Opened)
      return Opened.takeError();
    if (!Opened->InPlace && !Check)
      return usageError("'" + What + "' is a bundled example, which is not yours to change\n" +
                        "help: add '--check', or name its folder");
    Expected<std::vector<std::string>> Found = findOwnCode(Opened->own(), Opened->ChosenTarget);
    if (!Found)
      return Found.takeError();
    Files.insert(Found->begin(), Found->end());
    return Error::success();
  }

  Error format(const std::string &Path) {
    Expected<std::string> Before = readFile(Path);
    if (!Before)
      return Before.takeError();
    Expected<std::string> After = formatSource(Path, *Before);
    if (!After || *After == *Before)
      return After.takeError();
    ++Changed;
    return Check ? showChanges(Path, *Before, *After) : replace(Path, *After);
  }

  static Error showChanges(const std::string &Path, StringRef Before, StringRef After) {
    Expected<std::string> Changes = unifiedDiff(Before, After);
    if (!Changes)
      return Changes.takeError();
    outs() << "--- " << displayPath(Path) << "\n+++ " << displayPath(Path) << '\n' << *Changes;
    return Error::success();
  }

  static Error replace(const std::string &Path, StringRef Content) {
    const ErrorOr<sys::fs::perms> Mode = sys::fs::getPermissions(Path);
    if (const std::error_code Code =
            Mode ? sys::fs::access(Path, sys::fs::AccessMode::Write) : Mode.getError())
      return fileError("write", displayPath(Path), Code);
    if (Error Failure = writeFile(Path, Content))
      return Failure;
    if (const std::error_code Code = sys::fs::setPermissions(Path, *Mode))
      return fileError("keep the permissions of", displayPath(Path), Code);
    printStatus("Formatted", displayPath(Path));
    return Error::success();
  }

  std::vector<std::string> Named;
  bool Check = false;
  size_t Changed = 0;
};

} // namespace

SubcommandPtr makeFmt() { return std::make_unique<FmtCommand>(); }

} // namespace cxo
