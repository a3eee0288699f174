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
  }

  Error run() override {
    if (Error Failure = createProject(Folder))
      return Failure;
    printStatus("Created", Folder + "; try it: cd " + quoteWord(Folder) + " && cxo run");
    return Error::success();
  }

private:
  std::string Folder;
};

} // namespace

SubcommandPtr makeNew() { return std::make_unique<NewCommand>(); }

} // namespace cxo
