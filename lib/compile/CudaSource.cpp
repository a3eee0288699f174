#include "compile/CudaSource.h"

#include "support/Console.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Process.h"
#include "toolchain/Toolchain.h"
#include "toolchain/Toolkit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"

#include <set>

using namespace llvm;

namespace cxo {
namespace {

using Words = std::vector<std::string>;

/// Code for an architecture also serves the later ones, among which the kernels' `native` is.
Expected<std::set<GpuArch>> architecturesOf(const ArchList &Archs) {
  std::set<GpuArch> Found(Archs.Gpus.begin(), Archs.Gpus.end());
  if (Archs.Native) {
    Expected<std::optional<GpuArch>> Local = localGpuArch();
    if (!Local)
      return Local.takeError();
    Found.insert(Local->value_or(GpuArch{80, 0}));
  }
  return Found;
}

Words clangCommand(const std::string &Toolkit, GpuArch Arch, const DeviceOptions &Options) {
  Words Command = {toolchain::cxoPath(),
                   "c++",
                   "-xcuda",
                   "--cuda-device-only",
                   "--cuda-path=" + Toolkit,
                   "--cuda-gpu-arch=" + Arch.name(),
                   "-fgpu-rdc",
                   "-Wno-unknown-cuda-version",
                   "-idirafter",
                   joinPath(Toolkit, "include/cccl"),
                   "-U__CXO__",
                   "-O3",
                   "-emit-llvm",
                   "-c"};
  if (Options.FastMath)
    Command.emplace_back("-ffast-math");
  if (!Options.Fmad)
    Command.emplace_back("-ffp-contract=off");
  return Command;
}

Words nvccCommand(const std::string &Toolkit, GpuArch Arch, const DeviceOptions &Options) {
  Words Command = {joinPath(Toolkit, "bin/nvcc"), "-ptx", "-rdc=true", "-arch=" + Arch.name(),
                   "--expt-relaxed-constexpr"};
  if (Options.FastMath)
    Command.emplace_back("--use_fast_math");
  if (!Options.Fmad)
    Command.emplace_back("--fmad=false");
  return Command;
}

/// Whether it defines a device function with a C name.
bool offersFunctions(StringRef Bitcode) {
  LLVMContext Context;
  const auto M = expectedToOptional(getLazyBitcodeModule({Bitcode, ""}, Context));
  return M && any_of(**M, [](const Function &F) {
           return !F.isDeclaration() && !F.hasLocalLinkage() &&
                  F.getCallingConv() == CallingConv::C &&
                  !(F.isWeakForLinker() && F.getName().starts_with("_Z"));
         });
}

StringRef firstError(StringRef Log) {
  for (const StringRef Line : split(Log, '\n'))
    if (Line.contains("error"))
      return Line;
  return Log.split('\n').first;
}

class CudaCompiler {
public:
  CudaCompiler(StringRef Path, ArrayRef<std::string> Flags, const TempFolder &Scratch)
      : Path(Path), Flags(Flags), Output(joinPath(Scratch.path(), "output")),
        Depfile(joinPath(Scratch.path(), "rule")) {}

  Error compile(const std::string &Toolkit, GpuArch Arch, const DeviceOptions &Options) {
    Expected<ProcessResult> Clang = run(clangCommand(Toolkit, Arch, Options));
    if (!Clang)
      return Clang.takeError();
    if (Clang->succeeded()) {
      errs() << Clang->Stderr;
      return keep(ForeignCode::Bitcode, Arch);
    }
    const std::optional<ProcessResult> Nvcc =
        expectedToOptional(run(nvccCommand(Toolkit, Arch, Options)));
    if (!Nvcc || !Nvcc->succeeded()) {
      errs() << Clang->Stderr;
      return failure("cannot compile '" + Path + "' for " + Arch.name() +
                     (Nvcc ? "\nnote: nor can nvcc: " + firstError(Nvcc->Stderr).str() : ""));
    }
    printWarning(
        "only nvcc can compile '" + Path + "' for " + Arch.name() +
        ", so its functions are not inlined\nnote: Clang said: " + firstError(Clang->Stderr));
    return keep(ForeignCode::Ptx, Arch);
  }

  Error compileWithNvcc(const std::string &Toolkit, GpuArch Arch, const DeviceOptions &Options) {
    Expected<ProcessResult> Nvcc = run(nvccCommand(Toolkit, Arch, Options));
    if (!Nvcc)
      return Nvcc.takeError();
    errs() << Nvcc->Stderr;
    if (!Nvcc->succeeded())
      return failure("nvcc cannot compile '" + Path + "' for " + Arch.name());
    return keep(ForeignCode::Ptx, Arch);
  }

  CompiledForeign Made;

private:
  Expected<ProcessResult> run(Words Command) const {
    for (const std::string &Flag : Flags)
      Command.push_back(StringRef(Flag).starts_with("-std=gnu") ? "-std=c" + Flag.substr(8) : Flag);
    append_values(Command, "-MD", "-MT", "object", "-MF", Depfile, Path.str(), "-o", Output);
    return runAndCapture(Command);
  }

  Error keep(ForeignCode::Kind Form, GpuArch Arch) {
    Expected<std::string> Bytes = readFile(Output);
    if (!Bytes)
      return Bytes.takeError();
    if (Form == ForeignCode::Bitcode && !offersFunctions(*Bytes))
      return failure("'" + Path + "' has no device function for a kernel to call\n" +
                     "help: cxo takes only those from a .cu file; compile its kernels and host " +
                     "code with nvcc");
    Made.File.Codes.push_back({Form, Arch, std::move(*Bytes)});
    Expected<std::string> Rule = readFile(Depfile);
    if (!Rule)
      return Rule.takeError();
    Made.Prerequisites += (Made.Prerequisites.empty() ? "" : " \\\n");
    Made.Prerequisites += StringRef(*Rule).split(':').second.rtrim();
    return Error::success();
  }

  StringRef Path;
  ArrayRef<std::string> Flags;
  std::string Output, Depfile;
};

} // namespace

Expected<CompiledForeign> compileCudaSource(StringRef Path, ArrayRef<std::string> Flags,
                                            const DeviceOptions &Options, bool UseNvcc) {
  if (Error Unreadable = readFile(Path).takeError())
    return Unreadable;
  Expected<std::set<GpuArch>> Archs = architecturesOf(Options.Archs);
  if (!Archs)
    return Archs.takeError();
  Expected<TempFolder> Scratch = TempFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  CudaCompiler Compiler(Path, Flags, *Scratch);
  for (const GpuArch Arch : *Archs) {
    Expected<std::string> Toolkit = toolchain::cudaToolkit();
    if (!Toolkit)
      return Toolkit.takeError();
    if (Error Failure = UseNvcc ? Compiler.compileWithNvcc(*Toolkit, Arch, Options)
                                : Compiler.compile(*Toolkit, Arch, Options))
      return Failure;
  }
  Compiler.Made.File.Name = Path;
  Compiler.Made.Prerequisites += '\n';
  return std::move(Compiler.Made);
}

} // namespace cxo
