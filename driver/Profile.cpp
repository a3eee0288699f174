// `cxo profile`. The program's own runtime measures and reports: see runtime/Profiler.h.
#include "ProgramArguments.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cstdlib>

using namespace llvm;

namespace cxo {
namespace {

class ProfileCommand : public Subcommand {
public:
  ProfileCommand() : Subcommand("profile", "Run a program and time its kernels and transfers") {}

  void declare(OptionTable &Table) override {
    Table.text("--trace", "FILE", Trace,
               "Where to write the trace for Perfetto; by default PROGRAM.trace.json");
    Table.flag("--ncu", Ncu, "Hand the program over to Nsight Compute");
    Arguments.declare(Table, "Arguments after '--' go to the program. With '--ncu -- OPTION... -- "
                             "ARGUMENT...', the options go to Nsight Compute.");
  }

  Error run() override {
    if (Ncu && !Trace.empty())
      return usageError("'--ncu' and '--trace' exclude each other\n"
                        "help: Nsight Compute writes its own report with '-- --export FILE --'");
    if (Error Failure = Arguments.open())
      return Failure;
    Expected<bool> OnGpu = Arguments.settleDevice();
    if (!OnGpu)
      return OnGpu.takeError();
    return Ncu ? handOver(*OnGpu) : measure();
  }

private:
  Error measure() {
    if (Trace.empty())
      Trace = Arguments.Program->Name + ".trace.json";
    // Said now, and not after a long run.
    if (sys::fs::is_directory(Trace))
      return fileError("write", Trace, std::make_error_code(std::errc::is_a_directory));
    const std::string Folder = sys::path::parent_path(absolutePath(Trace)).str();
    if (const std::error_code Code =
            sys::fs::access(nameExists(Trace) ? Trace : Folder, sys::fs::AccessMode::Write))
      return fileError("write", Trace, Code);
    // The names 0 and 1 would be taken for off and on.
    ::setenv("CXO_PROFILE", (Trace.size() == 1 ? "./" + Trace : Trace).c_str(), 1);
    return Arguments.buildAndBecome({}, "Profiling", describeDevice());
  }

  Error handOver(bool OnGpu) {
    if (!OnGpu)
      return failure("Nsight Compute needs a GPU, and kernels would run on the CPU device\n"
                     "help: leave '--ncu' out to profile them there");
    std::vector<std::string> Command;
    if (Error Failure = toolchain::nsightCompute().moveInto(Command.emplace_back()))
      return Failure;
    append_range(Command, Arguments.takeToolOptions());
    Arguments.Build.Request.Options.LineInfo = true;
    return Arguments.buildAndBecome(Command, "Profiling", " with Nsight Compute");
  }

  ProgramArguments Arguments;
  std::string Trace;
  bool Ncu = false;
};

} // namespace

SubcommandPtr makeProfile() { return std::make_unique<ProfileCommand>(); }

} // namespace cxo
