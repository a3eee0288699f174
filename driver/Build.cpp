// `cxo build`.
#include "BuildArguments.h"
#include "foreign/Exports.h"
#include "support/Console.h"
#include "support/Error.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace cxo {
namespace {

class BuildCommand : public Subcommand {
public:
  BuildCommand() : Subcommand("build", "Compile a project, an example or a file") {}

  void declare(OptionTable &Table) override {
    Table.flag("--tests", WithTests, "Build the tests too");
    Table.text("--emit", "KIND", Arguments.Request.Options.Emit,
               "Write the device code for other compilers, as llvm, ptx or cubin");
    Table.offer({"llvm", "ptx", "cubin"});
    Arguments.declareWithJobs(Table);
  }

  Error run() override {
    if (const std::string &Kind = Arguments.Request.Options.Emit;
        !Kind.empty() && !parseEmitKind(Kind))
      return usageError("'--emit' takes llvm, ptx or cubin, not '" + Kind + "'");
    Expected<Project> Opened = Arguments.open();
    if (!Opened)
      return Opened.takeError();
    std::vector<const Target *> Goals = Opened->chosenOr(/*Tests=*/false);
    for (const Target &Other : Opened->own().Targets)
      if (WithTests && Other.Kind == TargetKind::Test && !is_contained(Goals, &Other))
        Goals.push_back(&Other);
    if (!Goals.empty())
      return build(*Opened, Goals, Arguments.Request).takeError();

    if (Opened->own().Common.Include.empty())
      return noTargets(*Opened);
    printStatus("Finished", Opened->own().Name + ", which has only headers");
    return Error::success();
  }

private:
  BuildArguments Arguments;
  bool WithTests = false;
};

} // namespace

SubcommandPtr makeBuild() { return std::make_unique<BuildCommand>(); }

} // namespace cxo
