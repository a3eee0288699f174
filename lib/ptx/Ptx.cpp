#include "ptx/Ptx.h"

#include "ir/Marks.h"
#include "pipeline/Stage.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Process.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace cxo {
namespace {

/// The name that a line such as ".extern .global .align 8 .b8 name[16];" declares.
StringRef declaredName(StringRef Line) {
  return Line.take_front(Line.find_first_of("[=;")).rtrim().rsplit(' ').second;
}

/// Turns the stand-ins that `legalize-gpu` made into declarations of the constants themselves.
std::string declareForward(StringRef Ptx) {
  if (!Ptx.contains(mark::ForwardSuffix))
    return Ptx.str();
  StringMap<StringRef> Declarators;
  for (StringRef Line : split(Ptx, '\n'))
    if (Line.consume_front(".visible .global "))
      Declarators[declaredName(Line)] = Line.take_front(Line.find_first_of("=;")).rtrim();

  std::string Result;
  for (const StringRef Line : split(Ptx, '\n')) {
    if (StringRef Name = declaredName(Line);
        Line.starts_with(".extern ") && Name.consume_back(mark::ForwardSuffix))
      Result += (".extern .global " + Declarators[Name] + ";").str();
    else
      for (const StringRef Piece : split(Line, mark::ForwardSuffix))
        Result += Piece;
    Result += '\n';
  }
  return Result;
}

} // namespace

std::string bitcodeOf(const Module &M) {
  std::string Bytes;
  raw_string_ostream Out(Bytes);
  WriteBitcodeToFile(M, Out);
  return Bytes;
}

PtxJob makePtxJob(const Module &M, const Unit &U) {
  return {U.File, bitcodeOf(M), *U.Device.Gpu, U.Device.PtxVersion, U.Options};
}

bool raisePtxVersion(std::string &Ptx, VersionTuple Needed) {
  constexpr StringLiteral Directive = ".version ";
  const StringRef Written = StringRef(Ptx).split(Directive).second.split('\n').first;
  VersionTuple Present;
  if (Present.tryParse(Written) || Present >= Needed)
    return false;
  Ptx.replace(Written.data() - Ptx.data(), Written.size(), Needed.getAsString());
  return true;
}

std::string keepEvidence(StringRef Content, StringRef Extension) {
  SmallString<128> Path;
  if (sys::fs::createTemporaryFile("cxo-failed", Extension, Path) ||
      errorToBool(writeFile(Path, Content)))
    return "note: its input could not be saved";
  return ("note: its input is kept in '" + Path + "'").str();
}

Expected<std::string> emitPtx(const PtxJob &Job, Observer *Watcher) {
  Stage Emit(Watcher, Job.File, "ptx", Job.Arch.name());
  Expected<std::string> Llc = toolchain::llc();
  if (!Llc)
    return Llc.takeError();
  Expected<TempFolder> Scratch = TempFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  const std::string Input = joinPath(Scratch->path(), "module.bc");
  if (Error Failure = writeFile(Input, Job.Bitcode))
    return Failure;

  const std::vector<std::string> Command = {*Llc,
                                            "-mcpu=" + Job.Arch.name(),
                                            "-mattr=+ptx" + std::to_string(Job.PtxVersion),
                                            "-O" + std::to_string(Job.Options.OptLevel),
                                            "-asm-verbose=false",
                                            "-disable-verify",
                                            Input,
                                            "-o",
                                            "-"};
  Expected<ProcessResult> Result = runAndCapture(Command);
  if (!Result)
    return Result.takeError();
  if (!Result->succeeded()) {
    const StringRef Reason = StringRef(Result->Stderr).split('\n').first;
    return failure("'" + *Llc + "' " + Result->describeEnd() + " on the kernels of '" + Job.File +
                   "' for " + Job.Arch.name() + (Reason.empty() ? "" : "\nnote: it said: ") +
                   Reason + "\n" + keepEvidence(Job.Bitcode, "bc"));
  }
  std::string Ptx = repairPtx(declareForward(Result->Stdout));
  // `llc` uses 128-bit registers whatever version it was asked for.
  if (StringRef(Ptx).contains(".b128"))
    raisePtxVersion(Ptx, VersionTuple(8, 3));
  Emit.show("command", "command.txt", [&] { return quoteCommand(Command); });
  Emit.show("PTX", "module.ptx", [&] { return Ptx; });
  Emit.finish();
  return Ptx;
}

} // namespace cxo
