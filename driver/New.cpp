// `cxo new`.
#include "CommandLine.h"
#include "project/Template.h"
#include "support/Console.h"
#include "support/Process.h"

using namespace llvm;

namespace cxo {
namespace {

class NewCommand : public Subcommand {
public:
  NewCommand() : Subcommand("new", "Make a project that runs") {}

  void declare(OptionTable &Table) override {
    Table.positional("NAME", Folder, /*Required=*/true, "A new or empty folder");
    Table.flag("--async", Async, "Start with lazy operations and a coroutine, and no streams");
  }

  Error run() override {
    if (Error Failure = createProject(Folder, Async ? ProjectKind::Async : ProjectKind::Plain))
      return Failure;
    printStatus("Created", Folder + "; try it: cd " + quoteWord(Folder) + " && cxo run");
    return Error::success();
  }

private:
  std::string Folder;
  bool Async = false;
};

} // namespace

SubcommandPtr makeNew() { return std::make_unique<NewCommand>(); }

} // namespace cxo
