// `cxo inspect`.
#include "BuildArguments.h"
#include "Watch.h"
#include "support/Error.h"

#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace cxo {
namespace {

struct CodeCollector : Observer {
  struct Module {
    std::string Origin, Text;
  };

  void stageFinished(const StageReport &Report) override {
    for (const Artifact &Next : Report.Artifacts)
      if (Next.language() == Artifact::Ptx)
        Modules.push_back({Report.File + ", " + Report.Target, Next.Content});
      else if (Next.language() == Artifact::TileIr)
        Modules.push_back({Report.File + ", " + Report.Target + ", " + Next.Title, Next.Content});
  }

  std::vector<Module> Modules;
};

class InspectCommand : public Subcommand {
public:
  InspectCommand() : Subcommand("inspect", "Print the PTX, or the Tile IR of tile kernels") {}

  void declare(OptionTable &Table) override {
    Table.text("--kernel", "NAME", Collector.OnlyKernel, KernelHelp);
    Arguments.declare(Table);
  }

  Error run() override {
    Expected<Project> Opened = Arguments.open();
    if (!Opened)
      return Opened.takeError();
    BuildOptions &Options = Arguments.Request.Options;
    ArchList Archs = Options.Archs.value_or(Opened->own().Archs);
    if (!Archs.Native && Archs.Gpus.empty())
      return usageError("the CPU device has no PTX\nhelp: name a GPU, as in '--arch sm_90'");
    Archs.Cpu = false;
    Options.Archs = Archs;
    if (Error Failure = watchBuild(*Opened, Options, Collector))
      return Failure;

    if (Collector.KernelsFound.empty())
      return failure("'" + Opened->own().Name + "' has no kernels\n" +
                     "note: a template is compiled only where something launches it");
    if (Collector.Modules.empty())
      return failure("these kernels call into other files, so they get their PTX at the link\n"
                     "help: name an executable or a shared library that has them");
    for (const auto &[Origin, Text] : Collector.Modules)
      outs() << (Collector.Modules.size() > 1 ? "// " + Origin + "\n" : "") << Text;
    return Error::success();
  }

private:
  BuildArguments Arguments;
  CodeCollector Collector;
};

} // namespace

SubcommandPtr makeInspect() { return std::make_unique<InspectCommand>(); }

} // namespace cxo
