// `cxo sanitize`.
#include "BuildArguments.h"
#include "support/Console.h"
#include "support/Error.h"
#include "support/Path.h"
#include "support/Process.h"
#include "support/Suggest.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/STLExtras.h"

#include <cstdlib>

using namespace llvm;

namespace cxo {
namespace {

using Words = std::vector<std::string>;

/// Where the program's kernels would run, were it built for `Archs`.
Expected<bool> runsOnGpu(const ArchList &Archs) {
  if (const StringRef Device = environment("CXO_DEVICE"); !Device.empty()) {
    if (Device != "cpu" && Device.split(':').first != "cuda")
      return failure("CXO_DEVICE is '" + Device + "', and must be 'cpu', 'cuda' or 'cuda:N'");
    return Device != "cpu";
  }
  if (!Archs.Native && Archs.Gpus.empty())
    return false;
  Expected<std::optional<GpuArch>> Local = localGpuArch();
  if (!Local)
    return Local.takeError();
  return Local->has_value();
}

class SanitizeCommand : public Subcommand {
public:
  SanitizeCommand()
      : Subcommand("sanitize", "Run a program and find its kernels' races and bad accesses") {}

  void declare(OptionTable &Table) override {
    Table.trailing(Command, "Arguments after '--' go to the program. With '-- OPTION... -- "
                            "ARGUMENT...', the options go to compute-sanitizer.");
    Table.text("--tool", "NAME", Tool,
               "memcheck, racecheck, initcheck or synccheck; by default memcheck on a GPU, and "
               "all four on the CPU device");
    Arguments.declareWithJobs(Table);
  }

  Error run() override {
    if (const Words Tools = {"memcheck", "racecheck", "initcheck", "synccheck"};
        !Tool.empty() && !is_contained(Tools, Tool))
      return usageError("unknown tool '" + Tool + "'" + suggest(Tool, Tools, "the tools"));
    if (const auto Dashes = find(Command, "--"); Dashes != Command.end()) {
      ToolOptions.assign(Command.begin(), Dashes);
      Command.erase(Command.begin(), Dashes + 1);
    }

    Expected<Project> Opened = Arguments.open();
    if (!Opened)
      return Opened.takeError();
    Expected<const Target *> Program = chooseProgram(*Opened);
    if (!Program)
      return Program.takeError();
    Expected<bool> OnGpu = runsOnGpu(Arguments.Request.Options.Archs.value_or(Opened->own().Archs));
    if (!OnGpu)
      return OnGpu.takeError();
    Expected<Words> Launcher = *OnGpu ? prepareForGpu() : prepareForCpu();
    if (!Launcher)
      return Launcher.takeError();
    Expected<BuildResult> Built = build(*Opened, *Program, Arguments.Request);
    if (!Built)
      return Built.takeError();

    Command.insert(Command.begin(), (*Program)->Name);
    printStatus("Checking", quoteCommand(Command) + " with " + (Tool.empty() ? "all tools" : Tool) +
                                (*OnGpu ? " on the GPU" : " on the CPU device"));
    Command.front() = Built->Products.front();
    Command.insert(Command.begin(), Launcher->begin(), Launcher->end());
    return replaceProcess(Command);
  }

private:
  /// Both return what comes before the program in the command.
  Expected<Words> prepareForGpu() {
    Expected<std::string> Sanitizer = toolchain::computeSanitizer();
    if (!Sanitizer)
      return Sanitizer.takeError();
    Arguments.Request.Options.LineInfo = true;
    // Kernels that fell back to the CPU would pass unchecked.
    if (environment("CXO_DEVICE").empty())
      ::setenv("CXO_DEVICE", "cuda", 1);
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
    Arguments.Request.Options.Sanitize = true;
    Arguments.Request.Options.Archs = ArchList{.Gpus = {}, .Native = false, .Cpu = true};
    ::setenv("CXO_DEVICE", "cpu", 1);
    ::setenv("CXO_SANITIZE", Tool.c_str(), 1);
    return Words();
  }

  BuildArguments Arguments;
  std::string Tool;
  Words ToolOptions, Command;
};

} // namespace

SubcommandPtr makeSanitize() { return std::make_unique<SanitizeCommand>(); }

} // namespace cxo
