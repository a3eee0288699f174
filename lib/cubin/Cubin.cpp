#include "cubin/Cubin.h"

#include "cache/Cache.h"
#include "cubin/AsmPlaces.h"
#include "ir/Marks.h"
#include "ir/Source.h"
#include "pipeline/Stage.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Process.h"
#include "support/Timings.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr unsigned MostErrorsShown = 10;

/// What `ptxas -v` said of each function.
struct Usage {
  std::string Text;
  unsigned LargestFrame = 0;
};

Usage readUsage(StringRef Log) {
  Usage Found;
  for (StringRef Line : split(Log, '\n')) {
    if (Line.starts_with("ptxas"))
      Line = Line.split(':').second;
    Line = Line.trim();
    unsigned Frame = 0;
    if (Line.consume_front("Function properties for ")) {
      Found.Text += readableName(Line.split("_$_").first) + "\n";
    } else if (Line.contains("bytes stack frame") && to_integer(Line.split(' ').first, Frame)) {
      Found.LargestFrame = std::max(Found.LargestFrame, Frame);
      Found.Text += ("  " + Line + "\n").str();
    } else if (Line.consume_front("Used ")) {
      Found.Text += ("  " + Line + "\n").str();
    }
  }
  return Found;
}

/// Inline PTX does not say which version it needs, but `ptxas` does.
VersionTuple versionAskedFor(StringRef Log) {
  const Regex Complaint(R"(requires PTX ISA \.version ([0-9]+\.[0-9]+))");
  VersionTuple Needed;
  for (const StringRef Line : split(Log, '\n')) {
    SmallVector<StringRef, 2> Parts;
    if (VersionTuple Named; Complaint.match(Line, &Parts) && !Named.tryParse(Parts[1]))
      Needed = std::max(Needed, Named);
  }
  return Needed;
}

/// Blanks the entries that only the runtime assembles. The other lines keep their numbers.
std::string withoutTrials(StringRef Ptx) {
  const std::string Trial = (mark::TrialSuffix + "(").str();
  if (!Ptx.contains(Trial))
    return Ptx.str();
  std::string Kept;
  int Depth = 0;
  bool Skipping = false;
  for (const StringRef Line : split(Ptx, '\n')) {
    Skipping |= Line.starts_with(".visible .entry ") && Line.ends_with(Trial);
    if (Skipping) {
      Depth += static_cast<int>(Line.count('{') - Line.count('}'));
      Skipping = Depth > 0 || !Line.contains('}');
    } else {
      Kept += Line;
    }
    Kept += '\n';
  }
  return Kept;
}

struct Complaint {
  /// 0 if it names none.
  unsigned Line;
  std::string Text;
};

std::vector<Complaint> readComplaints(StringRef Log) {
  std::vector<Complaint> Found;
  for (const StringRef Line : split(Log, '\n')) {
    if ((!Line.contains("error") && !Line.contains("fatal")) || Line.contains("aborted due to") ||
        Found.size() == MostErrorsShown)
      continue;
    const auto [Origin, Text] = Line.split(" : ");
    Found.push_back({0, (Text.empty() ? Line : Text).str()});
    to_integer(Origin.split(", line ").second.split(';').first, Found.back().Line);
  }
  return Found;
}

/// Errors at the user's lines, if all that `ptxas` refuses is inline PTX.
std::vector<Diagnostic> blameInlinePtx(const PtxJob &Job, ArrayRef<Complaint> Complaints,
                                       StringRef Ptx) {
  const AsmPlaces Places(Job, Ptx);
  std::vector<Diagnostic> Found;
  for (const Complaint &Each : Complaints) {
    const AsmPlaces::Statement *Blamed = Places.at(Each.Line);
    if (!Blamed)
      return {};
    const std::string Message = "ptxas refuses this PTX for " + Job.Arch.name() + ": " + Each.Text;
    // Unrolling and inlining repeat a statement.
    if (none_of(Found, [&](const Diagnostic &Old) {
          return Old.Where == Blamed->Where && Old.Message == Message;
        }))
      Found.push_back({Severity::Error,
                       Blamed->Where,
                       Message,
                       {{{}, "with its operands, it reads: " + Blamed->Text}}});
  }
  return Found;
}

Error describeFailure(const PtxJob &Job, const std::string &Ptxas, const ProcessResult &Result,
                      StringRef Ptx) {
  if (Error Unfit = toolchain::usablePtxas().takeError())
    return Unfit;
  if (StringRef(Result.Stderr).contains("is not defined for option 'gpu-name'"))
    return failure("'" + Ptxas + "' does not know " + Job.Arch.name() + "\nhelp: " +
                   (Job.Arch.Number < 75
                        ? "CUDA 13 starts at sm_75, so set CUDA_HOME to a CUDA 12 toolkit"
                        : "set CUDA_HOME to a CUDA toolkit that has it"));
  const std::vector<Complaint> Complaints = readComplaints(Result.Stderr);
  if (std::vector<Diagnostic> Blamed = blameInlinePtx(Job, Complaints, Ptx); !Blamed.empty())
    return make_error<RejectedPtx>(std::move(Blamed));
  std::string Message = "'" + Ptxas + "' " + Result.describeEnd() + " on the kernels of '" +
                        Job.File + "' for " + Job.Arch.name() + "\n";
  for (const Complaint &Each : Complaints)
    Message +=
        "note: " + (Each.Line ? "line " + std::to_string(Each.Line) + ": " : "") + Each.Text + "\n";
  return failure(Message + keepEvidence(Ptx, "ptx"));
}

struct Assembled {
  /// With its version raised, if `ptxas` asked for that.
  std::string Ptx;
  std::string Cubin, Log;
};

Expected<Assembled> runPtxas(const PtxJob &Job, ArrayRef<std::string> Command, std::string Ptx) {
  Expected<TempFolder> Scratch = TempFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  ProcessResult Result;
  do {
    if (Error Failure = writeFile(joinPath(Scratch->path(), "module.ptx"), withoutTrials(Ptx)))
      return Failure;
    if (Error Failure = runAndCapture(Command, {Scratch->path(), {}, {}}).moveInto(Result))
      return Failure;
  } while (!Result.succeeded() && raisePtxVersion(Ptx, versionAskedFor(Result.Stderr)));
  if (!Result.succeeded())
    return describeFailure(Job, Command.front(), Result, Ptx);

  Expected<std::string> Cubin = readFile(joinPath(Scratch->path(), "module.cubin"));
  if (!Cubin)
    return Cubin.takeError();
  return Assembled{std::move(Ptx), std::move(*Cubin), Result.Stdout + Result.Stderr};
}

/// The PTX often outlasts an edit that changes the image: one that only moves lines, for example.
Expected<Assembled> runPtxasOrReuse(const PtxJob &Job, ArrayRef<std::string> Command,
                                    std::string Ptx, bool MayReuse) {
  if (!MayReuse || !cache::isOn())
    return runPtxas(Job, Command, std::move(Ptx));
  cache::Key Key("cubin");
  Key.tool(Command.front());
  Key.text(quoteCommand(Command)).text(Ptx);
  if (const std::optional<cache::Entry> Saved = cache::load(Key)) {
    recordReuse(Job.File, "cubin");
    RecordReader In(Saved->Content);
    return Assembled{In.text().str(), In.text().str(), In.text().str()};
  }
  Expected<Assembled> Made = runPtxas(Job, Command, std::move(Ptx));
  if (Made)
    cache::store(Key, RecordWriter().text(Made->Ptx).text(Made->Cubin).text(Made->Log).bytes());
  return Made;
}

Expected<GpuCode> makeCubin(const PtxJob &Job, std::string Ptx, bool Relocatable,
                            Observer *Watcher) {
  Stage Assemble(Watcher, Job.File, "cubin", Job.Arch.name());
  Expected<std::string> Ptxas = toolchain::ptxas();
  if (!Ptxas)
    return Ptxas.takeError();

  // Unoptimised, ptxas fails to allocate registers around this instruction.
  const unsigned Level = Job.Options.OptLevel == 0 && StringRef(Ptx).contains("setmaxnreg.")
                             ? 1
                             : Job.Options.OptLevel;
  // A cubin records its command, so the names are the same in every build.
  std::vector<std::string> Command = {absolutePath(*Ptxas), "-arch=" + Job.Arch.name(),
                                      "-O" + std::to_string(Level), "-v"};
  if (Job.Options.Debug)
    append_values(Command, "-g", "--dont-merge-basicblocks", "--return-at-end");
  else if (Job.Options.LineInfo)
    Command.emplace_back("-lineinfo");
  if (Relocatable)
    Command.emplace_back("-c");
  append_values(Command, "module.ptx", "-o", "module.cubin");

  Expected<Assembled> Made = runPtxasOrReuse(Job, Command, std::move(Ptx), !Watcher);
  if (!Made)
    return Made.takeError();
  const Usage Used = readUsage(Made->Log);
  Assemble.show("command", "command.txt", [&] { return quoteCommand(Command); });
  Assemble.show("resources", "resources.txt", [&] { return Used.Text; });
  Assemble.show("cubin", "module.cubin", [&] { return Made->Cubin; }, /*Binary=*/true);
  Assemble.finish();
  return GpuCode{Job.Arch, std::move(Made->Ptx), std::move(Made->Cubin), Used.LargestFrame};
}

} // namespace

char RejectedPtx::ID = 0;

void RejectedPtx::log(raw_ostream &Out) const { Out << Diagnostics.front().Message; }

Expected<GpuCode> assemble(const PtxJob &Job, std::string Ptx, Observer *Watcher) {
  return makeCubin(Job, std::move(Ptx), /*Relocatable=*/false, Watcher);
}

Expected<GpuCode> assembleRelocatable(const PtxJob &Job, std::string Ptx, Observer *Watcher) {
  return makeCubin(Job, std::move(Ptx), /*Relocatable=*/true, Watcher);
}

} // namespace cxo
