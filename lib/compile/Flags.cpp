#include "compile/Flags.h"

#include "support/Error.h"
#include "support/Suggest.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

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

/// Whether the next word is this option's value, which cxo must not take for an option.
bool passesNextWordOn(StringRef Arg) {
  return is_contained({"-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang", "-mllvm"}, Arg);
}

/// Clang would misread some of nvcc's options, as `-lineinfo` for a library. Empty for any other.
StringRef insteadOfNvccOption(StringRef Arg) {
  return StringSwitch<StringRef>(Arg.split('=').first)
      .Cases({"-arch", "-gencode", "--gpu-architecture", "--generate-code"},
             "name the architectures as in '--offload-arch=sm_90,cpu'")
      .Cases({"-use_fast_math", "--use_fast_math"}, "use '--fast-math'")
      .Cases({"-fmad", "--fmad"}, "use '--no-fmad', or nothing for 'true'")
      .Cases({"-lineinfo", "--generate-line-info"}, "use '--lineinfo'")
      .Case("-G", "use '--device-debug'")
      .Cases({"-rdc", "--expt-relaxed-constexpr", "--extended-lambda", "--expt-extended-lambda"},
             "leave it out; kernels need no option for that")
      .Case("-dc", "use '-c'")
      .Default("");
}

bool takeSwitch(StringRef Arg, OwnFlags &Own) {
  if (Arg == "--no-fmad") {
    Own.Device.Fmad = false;
    return true;
  }
  bool *const Switch = StringSwitch<bool *>(Arg)
                           .Case("--fast-math", &Own.Device.FastMath)
                           .Case("--lineinfo", &Own.Device.LineInfo)
                           .Case("--device-debug", &Own.Device.Debug)
                           .Case("--unchecked-indexing", &Own.Device.UncheckedIndexing)
                           .Case("--remarks", &Own.Device.Remarks)
                           .Case("--device-sanitize", &Own.Device.Sanitize)
                           .Case("--use-nvcc", &Own.UseNvcc)
                           .Case("--timings", &Own.Timings)
                           .Default(nullptr);
  if (Switch)
    *Switch = true;
  return Switch != nullptr;
}

/// Returns whether `Arg` is one of cxo's flags. Lists of architectures go to `Archs`.
Expected<bool> take(StringRef Arg, OwnFlags &Own, std::vector<StringRef> &Archs) {
  if (Arg == "--offload-arch" || Arg == "--device-opt" || Arg == "--emit")
    return usageError("'" + Arg + "' takes its value after '='");
  if (const StringRef Advice = insteadOfNvccOption(Arg); !Advice.empty())
    return usageError("'" + Arg + "' is an option of nvcc\nhelp: " + Advice);
  if (Arg.consume_front("--offload-arch=")) {
    Archs.push_back(Arg);
  } else if (Arg.consume_front("--device-opt=")) {
    if (Arg.getAsInteger(10, Own.Device.OptLevel) || Own.Device.OptLevel > 3)
      return usageError("'--device-opt' takes a number from 0 to 3, not '" + Arg + "'");
  } else if (Arg.consume_front("-Wno-cxo-")) {
    if (!is_contained(warningNames(), Arg))
      return usageError("cxo has no warning named '" + Arg + "'" +
                        suggest(Arg, warningNames(), "the warnings"));
    Own.Device.SilencedWarnings.push_back(Arg.str());
  } else if (Arg.consume_front("--write-lookups=")) {
    Own.LookupsFile = Arg;
  } else if (Arg.consume_front("--emit=")) {
    Own.Emit = parseEmitKind(Arg);
    if (!Own.Emit)
      return usageError("'--emit' takes llvm, ptx or cubin, not '" + Arg + "'");
  } else {
    return takeSwitch(Arg, Own);
  }
  return true;
}

Error checkCombination(const OwnFlags &Own, ArrayRef<const char *> Rest) {
  const ArchList &Archs = Own.Device.Archs;
  if (Own.Emit && Archs.Gpus.size() + Archs.Native != 1)
    return usageError("'--emit' writes code for one GPU architecture, not for '" + Archs.str() +
                      "'");
  if (Own.Emit && (hasOption(Rest, "-c") || hasOption(Rest, "-S")))
    return usageError("'--emit' takes the place of the link, so it excludes '-c' and '-S'");
  if (Own.Device.Sanitize && !Archs.Cpu)
    return usageError("'--device-sanitize' checks kernels on the CPU device\n"
                      "help: add 'cpu' to '--offload-arch', or use 'cxo sanitize' for a GPU");
  return Error::success();
}

} // namespace

bool hasOption(ArrayRef<const char *> Args, StringRef Option) {
  for (std::size_t At = 0; At < Args.size(); At += passesNextWordOn(Args[At]) ? 2 : 1)
    if (Args[At] == Option)
      return true;
  return false;
}

Expected<OwnFlags> takeOwnFlags(SmallVectorImpl<const char *> &Args) {
  OwnFlags Own;
  std::vector<StringRef> Archs;
  SmallVector<const char *> Rest;
  StringRef Previous;
  for (const char *Arg : Args) {
    if (Previous == "-x" && is_contained({"cu", "cuda"}, StringRef(Arg)))
      return usageError("cxo compiles kernels from C++, not from CUDA\nhelp: leave out '-x " +
                        Twine(Arg) + "', and mark kernels [[cxo::kernel]]");
    Expected<bool> Taken = passesNextWordOn(Previous) ? false : take(Arg, Own, Archs);
    if (!Taken)
      return Taken.takeError();
    if (!*Taken)
      Rest.push_back(Arg);
    Previous = Arg;
  }
  Args = Rest;
  if (Own.Device.Debug) {
    Own.Device.OptLevel = 0;
    // GPU code cannot look for a class's members in the host's objects. The user's own -g flags
    // come later, and win.
    Args.insert(Args.begin() + 1, {"-g", "-fstandalone-debug"});
  }
  if (!Archs.empty())
    if (Error Failure = parseArchList(join(Archs, ",")).moveInto(Own.Device.Archs))
      return Failure;
  if (Error Failure = checkCombination(Own, Args))
    return Failure;
  return Own;
}

} // namespace cxo
