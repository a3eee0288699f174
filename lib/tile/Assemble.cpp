// Runs `tileiras`, once for each entry, on as many cores as there are.
#include "cache/Cache.h"
#include "cubin/Cubin.h"
#include "pipeline/Stage.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Process.h"
#include "support/Timings.h"
#include "tile/Tiles.h"
#include "toolchain/TileTools.h"

#include "llvm/Support/Regex.h"
#include "llvm/Support/ThreadPool.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr unsigned MostLogLines = 12;

/// The seconds that one run may take, or 0 for any number. Some kernels keep `tileiras` for ever.
Expected<unsigned> timeLimit() {
  const StringRef Text = environment("CXO_TILEIRAS_TIMEOUT");
  unsigned Seconds = 600;
  if (!Text.empty() && Text.getAsInteger(10, Seconds))
    return usageError("CXO_TILEIRAS_TIMEOUT is '" + Text +
                      "', but must be a whole number of seconds, or 0 for no limit");
  return Seconds;
}

std::vector<std::string> commandFor(const TileJob &Job, const toolchain::TileAssembler &Tool) {
  std::vector<std::string> Command = {Tool.Path, "--gpu-name=sm_" + std::to_string(Job.Code.Arch),
                                      "-O" + std::to_string(Job.OptLevel)};
  if (Job.LineInfo)
    Command.emplace_back("--lineinfo");
  append_values(Command, "kernel.tilebc", "-o", "kernel.cubin");
  return Command;
}

Diagnostic explain(const TileJob &Job, const ProcessResult &Result) {
  Diagnostic Found{Severity::Error,
                   Job.Where,
                   "tileiras cannot compile kernel '" + Job.KernelName + "' for sm_" +
                       std::to_string(Job.Code.Arch) + ": it " + Result.describeEnd(),
                   {}};
  SmallVector<StringRef> Lines, Parts;
  StringRef(Result.Stderr).split(Lines, '\n', -1, false);
  const Regex Located(R"re(^loc\("(.*)":([0-9]+):([0-9]+)\): (.*))re");
  for (StringRef Line : ArrayRef(Lines).take_front(MostLogLines)) {
    if (Found.Where == Job.Where && Located.match(Line, &Parts)) {
      Found.Where = {Parts[1].str(), "", 0, 0};
      Parts[2].getAsInteger(10, Found.Where.Line);
      Parts[3].getAsInteger(10, Found.Where.Column);
      Line = Parts[4];
    }
    Found.Notes.push_back({{}, Line.str()});
  }
  return Found;
}

Diagnostic explainTimeOut(const TileJob &Job, unsigned Seconds) {
  return {Severity::Error,
          Job.Where,
          "tileiras did not finish kernel '" + Job.KernelName + "' for sm_" +
              std::to_string(Job.Code.Arch) + " in " + std::to_string(Seconds) + " s",
          {{{}, "use smaller tiles or simpler loops, or give CXO_TILEIRAS_TIMEOUT more seconds"}}};
}

Expected<std::string> runTileiras(const TileJob &Job, const toolchain::TileAssembler &Tool,
                                  unsigned Seconds) {
  Expected<TempFolder> Scratch = TempFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  const ProcessOptions Options = {
      Scratch->path(), {"CUDA_HOME=" + Tool.Root}, {}, static_cast<double>(Seconds)};
  ProcessResult Result;
  for (const std::string *Input : {&Job.Bytecode, &Job.Located}) {
    if (Error Failure = writeFile(joinPath(Scratch->path(), "kernel.tilebc"), *Input))
      return Failure;
    if (Error Failure = runAndCapture(commandFor(Job, Tool), Options).moveInto(Result))
      return Failure;
    if (Result.TimedOut)
      return make_error<RejectedPtx>(std::vector{explainTimeOut(Job, Seconds)});
    if (Result.succeeded())
      return readFile(joinPath(Scratch->path(), "kernel.cubin"));
  }
  return make_error<RejectedPtx>(std::vector{explain(Job, Result)});
}

Error assemble(TileJob &Job, const toolchain::TileAssembler &Tool, unsigned Seconds,
               Observer *Watcher) {
  Stage Assemble(Watcher, Job.File, "cubin", "sm_" + std::to_string(Job.Code.Arch));
  std::string Command = quoteCommand(commandFor(Job, Tool));
  cache::Key Key("tile");
  Key.tool(Tool.Path);
  Key.text(Command).text(Job.Bytecode);
  const bool Reuses = !Watcher && cache::isOn();
  if (const std::optional<cache::Entry> Saved = Reuses ? cache::load(Key) : std::nullopt) {
    recordReuse(Job.File, "cubin");
    Job.Code.Cubin = Saved->Content;
    return Error::success();
  }
  if (Error Failure = runTileiras(Job, Tool, Seconds).moveInto(Job.Code.Cubin))
    return Failure;
  if (Reuses)
    cache::store(Key, Job.Code.Cubin);
  Assemble.show("command for " + Job.KernelName, "command.txt", [&] { return Command; });
  Assemble.show("bytecode", "kernel.tilebc", [&] { return Job.Bytecode; }, /*Binary=*/true);
  Assemble.show("cubin", "kernel.cubin", [&] { return Job.Code.Cubin; }, /*Binary=*/true);
  Assemble.finish();
  return Error::success();
}

} // namespace

Expected<std::vector<TileCode>> assembleTiles(std::vector<TileJob> Jobs, Observer *Watcher) {
  Expected<toolchain::TileAssembler> Tool = toolchain::tileiras();
  if (!Tool) {
    const std::string Why = toString(Tool.takeError());
    const auto [Cause, Help] = StringRef(Why).split("\nhelp: ");
    return make_error<RejectedPtx>(std::vector<Diagnostic>{
        {Severity::Error,
         Jobs.front().Where,
         "tile kernel '" + Jobs.front().KernelName + "' cannot be built for a GPU: " + Cause.str(),
         {{{}, Help.str()}}}});
  }

  Expected<unsigned> Seconds = timeLimit();
  if (!Seconds)
    return Seconds.takeError();

  std::mutex Lock;
  Error Failures = Error::success();
  DefaultThreadPool Workers(hardware_concurrency(isFollowed(Watcher) ? 1 : 0));
  for (TileJob &Job : Jobs)
    Workers.async([&] {
      Error Outcome = assemble(Job, *Tool, *Seconds, Watcher);
      const std::scoped_lock Guard(Lock);
      Failures = joinErrors(std::move(Failures), std::move(Outcome));
    });
  Workers.wait();
  if (Failures)
    return Failures;
  std::vector<TileCode> Codes;
  for (TileJob &Job : Jobs)
    Codes.push_back(std::move(Job.Code));
  return Codes;
}

} // namespace cxo
