// `cxo run`.
#include "BuildArguments.h"
#include "support/Console.h"
#include "support/Process.h"

using namespace llvm;

namespace cxo {
namespace {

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
