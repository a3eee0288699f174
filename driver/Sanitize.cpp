// `cxo sanitize`.
#include "ProgramArguments.h"
#include "support/Console.h"
#include "support/Error.h"
#include "support/Process.h"
#include "support/Suggest.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/STLExtras.h"

#include <cstdlib>

using namespace llvm;

namespace cxo {
namespace {

using Words = std::vector<std::string>;

Words toolNames() { return {"memcheck", "racecheck", "initcheck", "synccheck"}; }

class SanitizeCommand : public Subcommand {
public:
  SanitizeCommand()
      : Subcommand("sanitize", "Run a program and find its kernels' races and bad accesses") {}

  void declare(OptionTable &Table) override {
    Table.text("--tool", "NAME", Tool,
               "memcheck, racecheck, initcheck or synccheck; by default memcheck on a GPU, and "
               "all four on the CPU device");
    Table.offer(toolNames());
    Arguments.declare(Table, "Arguments after '--' go to the program. With '-- OPTION... -- "
                             "ARGUMENT...', the options go to compute-sanitizer.");
  }

  Error run() override {
    if (!Tool.empty() && !is_contained(toolNames(), Tool))
      return usageError("unknown tool '" + Tool + "'" + suggest(Tool, toolNames(), "the tools"));
    ToolOptions = Arguments.takeToolOptions();
    if (Error Failure = Arguments.open())
      return Failure;
    Expected<bool> OnGpu = Arguments.settleDevice();
    if (!OnGpu)
      return OnGpu.takeError();
    Expected<Words> Launcher = *OnGpu ? prepareForGpu() : prepareForCpu();
    if (!Launcher)
      return Launcher.takeError();
    return Arguments.buildAndBecome(
        *Launcher, "Checking", " with " + (Tool.empty() ? "all tools" : Tool) + describeDevice());
  }

private:
  /// Both return what comes before the program in the command.
  Expected<Words> prepareForGpu() {
    Expected<std::string> Sanitizer = toolchain::computeSanitizer();
    if (!Sanitizer)
      return Sanitizer.takeError();
    Arguments.Build.Request.Options.LineInfo = true;
    if (Tool.empty())
      Tool = "memcheck";
    Words Launcher = {*Sanitizer, "--tool=" + Tool};
    // It refuses an option that is given twice.
    if (none_of(ToolOptions, [](StringRef Word) { return Word.starts_with("--error-exitcode"); }))
      Launcher.emplace_back("--error-exitcode=1");
    append_range(Launcher, ToolOptions);
    return Launcher;
  }

  Expected<Words> prepareForCpu() {
    if (!ToolOptions.empty())
      printWarning("the CPU device ignores compute-sanitizer's options: " +
                   quoteCommand(ToolOptions));
    BuildOptions &Options = Arguments.Build.Request.Options;
    Options.Sanitize = true;
    Options.Archs = ArchList{.Gpus = {}, .Native = false, .Cpu = true};
    ::setenv("CXO_SANITIZE", Tool.c_str(), 1);
    return Words();
  }

  ProgramArguments Arguments;
  std::string Tool;
  Words ToolOptions;
};

} // namespace

SubcommandPtr makeSanitize() { return std::make_unique<SanitizeCommand>(); }

} // namespace cxo
