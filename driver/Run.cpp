// `cxo run`.
#include "BuildArguments.h"
#include "support/Console.h"
#include "support/Error.h"
#include "support/Process.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cxo {
namespace {

/// The one named; else the only executable; else the one named after the package.
Expected<const Target *> chooseProgram(const Project &Opened) {
  std::vector<const Target *> Programs = Opened.chosenOr(/*Tests=*/false);
  if (Programs.empty())
    return noTargets(Opened);
  const std::string Library = Programs.front()->Name;
  llvm::erase_if(Programs, [](const Target *Next) { return Next->isLibrary(); });
  if (Programs.empty())
    return failure("'" + Library + "' is a library, and cannot be run\n" +
                   "help: try 'cxo build' or 'cxo test'");
  for (const Target *Next : Programs)
    if (Programs.size() == 1 || Next->Name == Opened.own().Name)
      return Next;
  auto Names = map_range(Programs, [](const Target *Next) { return Next->Name; });
  return usageError("'" + Opened.own().Name + "' has several executables\n" +
                    "help: name one, as in 'cxo run NAME': " + join(Names, ", "));
}

class RunCommand : public Subcommand {
public:
  RunCommand() : Subcommand("run", "Build a program and run it") {}

  void declare(OptionTable &Table) override {
    Table.trailing(Command, "Arguments after '--' go to the program.");
    Arguments.declareWithJobs(Table);
  }

  Error run() override {
    Expected<Project> Opened = Arguments.open();
    if (!Opened)
      return Opened.takeError();
    Expected<const Target *> Program = chooseProgram(*Opened);
    if (!Program)
      return Program.takeError();
    Expected<BuildResult> Built = build(*Opened, *Program, Arguments.Request);
    if (!Built)
      return Built.takeError();

    Command.insert(Command.begin(), (*Program)->Name);
    printStatus("Running", quoteCommand(Command));
    Command.front() = Built->Products.front();
    // The lock lasts until the program is loaded, so no other build can swap it first.
    return replaceProcess(Command);
  }

private:
  BuildArguments Arguments;
  std::vector<std::string> Command;
};

} // namespace

SubcommandPtr makeRun() { return std::make_unique<RunCommand>(); }

} // namespace cxo
