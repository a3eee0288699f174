#include "compile/CudaSource.h"

#include "compile/MakeRule.h"
#include "support/Console.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Process.h"
#include "toolchain/Toolchain.h"
#include "toolchain/Toolkit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/xxhash.h"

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

Words clangCommand(const std::string &Toolkit, GpuArch Arch, const CudaJob &Job) {
  Words Command = {toolchain::cxoPath(), "c++", "-xcuda", "-U__CXO__", "-O3"};
  append_range(Command, toolchain::clangCudaFlags(Toolkit, Arch));
  append_range(Command, Job.PrefixMaps);
  if (Job.Options.FastMath)
    Command.emplace_back("-ffast-math");
  if (!Job.Options.Fmad)
    Command.emplace_back("-ffp-contract=off");
  return Command;
}

Words nvccCommand(const std::string &Toolkit, GpuArch Arch, const DeviceOptions &Options) {
  Words Command = {joinPath(Toolkit, "bin/nvcc"), "-rdc=true", "-arch=" + Arch.name(),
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

/// Clang maps no prefix in a module's own name.
Error rename(std::string &Bitcode, StringRef Name) {
  LLVMContext Context;
  Expected<std::unique_ptr<Module>> M = parseBitcodeFile({Bitcode, Name}, Context);
  if (!M)
    return M.takeError();
  (*M)->setSourceFileName(Name);
  Bitcode.clear();
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(**M, Out);
  return Error::success();
}

class CudaCompiler {
public:
  CudaCompiler(const CudaJob &Job, StringRef Source, const TempFolder &Scratch)
      : Job(Job), Path(Job.Path), Output(joinPath(Scratch.path(), "output")),
        Depfile(joinPath(Scratch.path(), "rule")),
        UnitId(utohexstr(xxh3_64bits(Job.Identity + Source.str()))) {}

  Error compile(const std::string &Toolkit, GpuArch Arch) {
    if (Job.UseNvcc)
      return compileWithNvcc(Toolkit, Arch);
    // The ID ends the names of static kernels and variables. Clang's own would depend on folders.
    Expected<ProcessResult> Clang =
        run(clangCommand(Toolkit, Arch, Job), {"-emit-llvm", "-c", "-cuid=" + UnitId});
    if (!Clang)
      return Clang.takeError();
    if (Clang->succeeded()) {
      errs() << Clang->Stderr;
      return keepBitcode(Arch);
    }
    const std::optional<ProcessResult> Nvcc =
        expectedToOptional(run(nvccCommand(Toolkit, Arch, Job.Options), {"-ptx"}));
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

  /// Only compiling shows whether the file is Clang's or nvcc's, so the text is that of both.
  Error preprocess(const std::string &Toolkit, GpuArch Arch) {
    const std::size_t Before = Made.File.Codes.size();
    std::string Log;
    for (const ForeignCode::Kind Form : {ForeignCode::Bitcode, ForeignCode::Ptx}) {
      if (Form == ForeignCode::Bitcode && Job.UseNvcc)
        continue;
      Expected<ProcessResult> Ran = Form == ForeignCode::Bitcode
                                        ? run(clangCommand(Toolkit, Arch, Job), {"-E"})
                                        : preprocessWithNvcc(Toolkit, Arch);
      if (!Ran)
        Log += toString(Ran.takeError()) + "\n";
      else if (!Ran->succeeded())
        Log += Ran->Stderr;
      else if (Error Failure = keep(Form, Arch))
        return Failure;
    }
    if (Made.File.Codes.size() > Before)
      return Error::success();
    errs() << Log;
    return failure("cannot preprocess '" + Path + "' for " + Arch.name());
  }

  CompiledForeign Made;

private:
  Error compileWithNvcc(const std::string &Toolkit, GpuArch Arch) {
    Expected<ProcessResult> Nvcc = run(nvccCommand(Toolkit, Arch, Job.Options), {"-ptx"});
    if (!Nvcc)
      return Nvcc.takeError();
    errs() << Nvcc->Stderr;
    if (!Nvcc->succeeded())
      return failure("nvcc cannot compile '" + Path + "' for " + Arch.name());
    return keep(ForeignCode::Ptx, Arch);
  }

  /// nvcc cannot write a rule while it preprocesses.
  Expected<ProcessResult> preprocessWithNvcc(const std::string &Toolkit, GpuArch Arch) const {
    const Words Nvcc = nvccCommand(Toolkit, Arch, Job.Options);
    Expected<ProcessResult> Ran = runOnSource(Nvcc, {"-E", "-o", Output});
    if (!Ran || !Ran->succeeded())
      return Ran;
    return runOnSource(Nvcc,
                       {Job.ListsSystemHeaders ? "-M" : "-MM", "-MT", "object", "-o", Depfile});
  }

  Expected<ProcessResult> run(Words Command, Words Goal) const {
    append_values(Goal, Job.ListsSystemHeaders ? "-MD" : "-MMD", "-MT", "object", "-MF", Depfile,
                  "-o", Output);
    return runOnSource(std::move(Command), Goal);
  }

  Expected<ProcessResult> runOnSource(Words Command, const Words &Goal) const {
    append_range(Command, Goal);
    for (const std::string &Flag : Job.Flags)
      Command.push_back(StringRef(Flag).starts_with("-std=gnu") ? "-std=c" + Flag.substr(8) : Flag);
    Command.push_back(Job.Path);
    return runAndCapture(Command);
  }

  Error keepBitcode(GpuArch Arch) {
    if (Error Failure = keep(ForeignCode::Bitcode, Arch))
      return Failure;
    std::string &Bitcode = Made.File.Codes.back().Bytes;
    if (!offersFunctions(Bitcode))
      return failure("'" + Path + "' has no device function for a kernel to call\n" +
                     "help: cxo takes only those from a .cu file; compile its kernels and host " +
                     "code with nvcc");
    return Job.RecordedName == Path ? Error::success() : rename(Bitcode, Job.RecordedName);
  }

  Error keep(ForeignCode::Kind Form, GpuArch Arch) {
    Expected<std::string> Bytes = readFile(Output);
    if (!Bytes)
      return Bytes.takeError();
    Made.File.Codes.push_back({Form, Arch, std::move(*Bytes)});
    Expected<std::string> Rule = readFile(Depfile);
    if (!Rule)
      return Rule.takeError();
    append_range(Made.Prerequisites, prerequisitesOf(*Rule));
    return Error::success();
  }

  const CudaJob &Job;
  StringRef Path;
  std::string Output, Depfile, UnitId;
};

Expected<CompiledForeign>
forEachArchitecture(const CudaJob &Job, Error (CudaCompiler::*Work)(const std::string &, GpuArch)) {
  Expected<std::string> Source = readFile(Job.Path);
  if (!Source)
    return Source.takeError();
  Expected<std::set<GpuArch>> Archs = architecturesOf(Job.Options.Archs);
  if (!Archs)
    return Archs.takeError();
  Expected<TempFolder> Scratch = TempFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  CudaCompiler Compiler(Job, *Source, *Scratch);
  Compiler.Made = {{Job.RecordedName, {}}, {escapeForMake(Job.Path)}};
  for (const GpuArch Arch : *Archs) {
    Expected<std::string> Toolkit = toolchain::cudaToolkit();
    if (!Toolkit)
      return Toolkit.takeError();
    if (Error Failure = (Compiler.*Work)(*Toolkit, Arch))
      return Failure;
  }
  return std::move(Compiler.Made);
}

} // namespace

Expected<CompiledForeign> compileCudaSource(const CudaJob &Job) {
  return forEachArchitecture(Job, &CudaCompiler::compile);
}

Expected<CompiledForeign> preprocessCudaSource(const CudaJob &Job) {
  return forEachArchitecture(Job, &CudaCompiler::preprocess);
}

} // namespace cxo
