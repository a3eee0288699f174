#include "compile/Flags.h"

#include "support/Error.h"
#include "support/Suggest.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace cxo {

const char *const CompilerHelp = R"(Compile and link with Clang's options

Usage: cxo c++ [OPTIONS] FILE...

Takes every option of clang++, which '--help-hidden' lists, and these:
  --offload-arch=LIST   sm_NN, sm_NNa, sm_NNf, native or cpu (default: native,cpu)
  --device-opt=N        Optimise kernels at level 0 to 3 (default: 3); -O is for host code
  --no-fmad             Never fuse a multiplication with an addition in kernels
  --fast-math           Allow approximate math in kernels
  --lineinfo            Put source lines in GPU code, for profilers and sanitizers
  --device-debug        Leave kernels unoptimised, with their variables, for debuggers
  --unchecked-indexing  Leave out the bounds checks of slices
  --remarks             Say which bounds checks remain in loops
  --device-sanitize     Check kernels on the CPU device, as 'cxo sanitize' does
  --emit=KIND           In place of linking, write device code as llvm, ptx or cubin
  --use-nvcc            Compile .cu files with nvcc, and not with Clang
  --timings             Say where the time went
  -Wno-cxo-NAME         Silence the warning of that name
)";

namespace {

const std::vector<std::string> &warningNames() {
  static const std::vector<std::string> Names = {"catch", "foreign-launch", "long-double"};
  return Names;
}

bool takeSwitch(StringRef Arg, DeviceOptions &Options) {
  if (Arg == "--no-fmad")
    Options.Fmad = false;
  else if (Arg == "--fast-math")
    Options.FastMath = true;
  else if (Arg == "--lineinfo")
    Options.LineInfo = true;
  else if (Arg == "--device-debug")
    Options.Debug = true;
  else if (Arg == "--unchecked-indexing")
    Options.UncheckedIndexing = true;
  else if (Arg == "--remarks")
    Options.Remarks = true;
  else if (Arg == "--device-sanitize")
    Options.Sanitize = true;
  else
    return false;
  return true;
}

} // namespace

Expected<OwnFlags> takeOwnFlags(SmallVectorImpl<const char *> &Args) {
  OwnFlags Own;
  DeviceOptions &Options = Own.Device;
  std::optional<std::string> Archs;
  SmallVector<const char *> Rest;
  for (const char *Given : Args) {
    StringRef Arg = Given;
    if (Arg == "--offload-arch" || Arg == "--device-opt" || Arg == "--emit")
      return usageError("'" + Arg + "' takes its value after '='");
    if (Arg.consume_front("--offload-arch=")) {
      Archs = Archs ? *Archs + "," + Arg.str() : Arg.str();
    } else if (Arg.consume_front("--device-opt=")) {
      if (Arg.getAsInteger(10, Options.OptLevel) || Options.OptLevel > 3)
        return usageError("'--device-opt' takes a number from 0 to 3, not '" + Arg + "'");
    } else if (Arg.consume_front("-Wno-cxo-")) {
      if (!is_contained(warningNames(), Arg))
        return usageError("cxo has no warning named '" + Arg + "'" +
                          suggest(Arg, warningNames(), "the warnings"));
      Options.SilencedWarnings.push_back(Arg.str());
    } else if (Arg.consume_front("--write-lookups=")) {
      Own.LookupsFile = Arg;
    } else if (Arg.consume_front("--emit=")) {
      Own.Emit = parseEmitKind(Arg);
      if (!Own.Emit)
        return usageError("'--emit' takes llvm, ptx or cubin, not '" + Arg + "'");
    } else if (Arg == "--use-nvcc") {
      Own.UseNvcc = true;
    } else if (Arg == "--timings") {
      Own.Timings = true;
    } else if (!takeSwitch(Arg, Options)) {
      Rest.push_back(Given);
    }
  }
  Args = Rest;
  if (Options.Debug) {
    Options.OptLevel = 0;
    // GPU code cannot look for a class's members in the host's objects. The user's own -g flags
    // come later, and win.
    Args.insert(Args.begin() + 1, {"-g", "-fstandalone-debug"});
  }
  if (Archs)
    if (Error Failure = parseArchList(*Archs).moveInto(Options.Archs))
      return Failure;
  if (Own.Emit && Options.Archs.Gpus.size() + Options.Archs.Native != 1)
    return usageError("'--emit' writes code for one GPU architecture, not for '" +
                      Options.Archs.str() + "'");
  if (Own.Emit && any_of(Args, [](StringRef Arg) { return Arg == "-c" || Arg == "-S"; }))
    return usageError("'--emit' takes the place of the link, so it excludes '-c' and '-S'");
  if (Options.Sanitize && !Options.Archs.Cpu)
    return usageError("'--device-sanitize' checks kernels on the CPU device\n"
                      "help: add 'cpu' to '--offload-arch', or use 'cxo sanitize' for a GPU");
  return Own;
}

} // namespace cxo
