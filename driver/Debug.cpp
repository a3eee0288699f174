// `cxo debug`.
#include "ProgramArguments.h"
#include "support/Error.h"
#include "support/Text.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace cxo {
namespace {

class DebugCommand : public Subcommand {
public:
  DebugCommand() : Subcommand("debug", "Open a program in cuda-gdb, or in gdb on the CPU device") {}

  void declare(OptionTable &Table) override {
    Table.repeated("-b,--break", "WHERE", Breakpoints,
                   "Set a breakpoint, as gdb's 'break' takes it, and start the program");
    Arguments.declare(Table, "Arguments after '--' go to the program. With '-- OPTION... -- "
                             "ARGUMENT...', the options go to the debugger.");
  }

  Error run() override {
    if (any_of(Breakpoints, hasControlCharacter))
      return usageError("a breakpoint cannot hold a control character");
    const std::vector<std::string> Own = Arguments.takeToolOptions();
    if (Error Failure = Arguments.open())
      return Failure;
    Expected<bool> OnGpu = Arguments.settleDevice();
    if (!OnGpu)
      return OnGpu.takeError();
    Expected<std::string> Debugger = *OnGpu ? toolchain::cudaGdb() : toolchain::gdb();
    if (!Debugger)
      return Debugger.takeError();

    BuildOptions &Options = Arguments.Build.Request.Options;
    Options.Debug = !Arguments.Build.asksForRelease();
    Options.DeviceDebug = true;
    if (!*OnGpu)
      Options.Archs = ArchList{.Gpus = {}, .Native = false, .Cpu = true};

    // A GPU's code is loaded at its first launch, so its breakpoints start out pending.
    std::vector<std::string> Command = {*Debugger, "-q", "-ex", "set breakpoint pending on"};
    if (!*OnGpu) {
      Expected<std::string> Printers = toolchain::gdbPrinters();
      if (!Printers)
        return Printers.takeError();
      // A gdb with no Python would otherwise read the script as its own commands.
      append_values(Command, "-ex", "set script-extension strict", "-x", *Printers, "-ex",
                    "set script-extension soft");
    }
    // A fault ends its thread in good order, so no signal would stop the debugger there.
    append_values(Command, "-ex",
                  *OnGpu ? "break __cxo_fault_on_gpu" : "break cxo::rt::cpu::Scheduler::report");
    for (std::string Where : Breakpoints) {
      // Until then, the variables in a condition are unknown too.
      if (const size_t Condition = Where.find(" if "); *OnGpu && Condition != std::string::npos)
        Where.insert(Condition, " -force-condition");
      append_values(Command, "-ex", "break " + Where);
    }
    if (!Breakpoints.empty())
      append_values(Command, "-ex", "run");
    append_range(Command, Own);
    Command.emplace_back("--args");
    return Arguments.buildAndBecome(Command, "Debugging", describeDevice());
  }

private:
  ProgramArguments Arguments;
  std::vector<std::string> Breakpoints;
};

} // namespace

SubcommandPtr makeDebug() { return std::make_unique<DebugCommand>(); }

} // namespace cxo
