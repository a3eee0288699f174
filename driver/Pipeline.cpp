// `cxo pipeline`.
#include "BuildArguments.h"
#include "Watch.h"
#include "page/Page.h"
#include "support/Console.h"
#include "support/Diff.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Suggest.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cxo {
namespace {

size_t stageNumber(StringRef Stage) { return find(StageNames, Stage) - StageNames.begin() + 1; }

/// Prints each stage as it finishes; with a folder, saves its products and prints their paths.
class StagePrinter : public Observer {
public:
  std::vector<std::string> Stages;
  /// As the user wrote it, and for use while the build runs in the project's folder.
  std::string Folder, AbsoluteFolder;

  void passChanged(StringRef Stage, StringRef Target, StringRef Pass, StringRef Before,
                   StringRef After) override {
    if (!isChosen(Stage))
      return;
    if (Expected<std::string> Changes = unifiedDiff(Before, After))
      PassLogs[(Stage + " " + Target).str()] +=
          ("--- before " + Pass + "\n+++ after " + Pass + "\n" + *Changes).str();
    else
      keep(Changes.takeError());
  }

  void stageFinished(const StageReport &Report) override {
    Seconds[stageNumber(Report.Stage) - 1] += Report.Seconds;
    if (!isChosen(Report.Stage))
      return;
    const std::string Target = Report.Target.empty() ? "" : ", " + Report.Target;
    printBold(outs(), raw_ostream::GREEN,
              formatv("{0}== {1} ({2}{3}) {4}\n", Shown++ ? "\n" : "", Report.Stage, Report.File,
                      Target, formatSeconds(Report.Seconds)));
    if (std::string Log = std::move(PassLogs[(Report.Stage + " " + Report.Target).str()]);
        !Log.empty())
      show(Report, {"passes", "passes.diff", std::move(Log)});
    for (const Artifact &Next : Report.Artifacts)
      show(Report, Next);
    outs().flush();
  }

  Error finish() {
    if (!Failure.empty())
      return failure(Failure);
    if (Shown == 0)
      return failure("no stage of that name ran\nnote: 'ptx' and 'cubin' need a GPU architecture, "
                     "and the stages from 'lower' to 'cubin' need a kernel");
    if (!Stages.empty())
      return Error::success();
    printBold(outs(), raw_ostream::GREEN, "\n== times\n");
    for (auto [Stage, Time] : zip_equal(StageNames, Seconds))
      outs() << formatv("{0,-10}{1,10}\n", Stage, Time > 0 ? formatSeconds(Time) : "-");
    return Error::success();
  }

private:
  bool isChosen(StringRef Stage) const { return Stages.empty() || is_contained(Stages, Stage); }

  void keep(Error Next) {
    if (std::string Message = toString(std::move(Next)); Failure.empty())
      Failure = std::move(Message);
  }

  /// FOLDER/SOURCE/N-STAGE[-TARGET]/FILE. Names that would clash get a number.
  std::string pathFor(const StageReport &Report, const Artifact &Next) {
    const std::string Stage = formatv("{0}-{1}{2}{3}", stageNumber(Report.Stage), Report.Stage,
                                      Report.Target.empty() ? "" : "-", Report.Target);
    std::string Source = sys::path::filename(Report.File).str();
    if (unsigned Uses = ++TimesSaved[joinPath(Source, Stage, Next.FileName)]; Uses > 1)
      Source += "-" + std::to_string(Uses);
    return joinPath(Source, Stage, Next.FileName);
  }

  void show(const StageReport &Report, const Artifact &Next) {
    if (!Folder.empty()) {
      const std::string Path = pathFor(Report, Next);
      keep(writeFile(joinPath(AbsoluteFolder, Path), Next.Content));
      outs() << Next.Title << ": " << joinPath(Folder, Path) << '\n';
    } else if (Next.Binary) {
      printBold(outs(), raw_ostream::CYAN, "-- " + Next.Title);
      outs() << " (" << countOf(Next.Content.size(), "byte") << ")\n";
    } else {
      printBold(outs(), raw_ostream::CYAN, "-- " + Next.Title + "\n");
      outs() << StringRef(Next.Content).rtrim('\n') << '\n';
    }
  }

  /// By stage and target, until that stage finishes.
  StringMap<std::string> PassLogs;
  StringMap<unsigned> TimesSaved;
  std::array<double, StageNames.size()> Seconds = {};
  unsigned Shown = 0;
  std::string Failure;
};

class PipelineCommand : public Subcommand {
public:
  PipelineCommand() : Subcommand("pipeline", "Show every stage of a compilation") {}

  void declare(OptionTable &Table) override {
    Table.list("--stage", "LIST", Printer.Stages,
               "Only these of parse, extract, lower, optimize, ptx, cubin and object");
    Table.offer({StageNames.begin(), StageNames.end()});
    Table.text("--kernel", "NAME", Printer.OnlyKernel, KernelHelp);
    Table.text("--out", "DIR", Folder, "Save what each stage made in DIR, and do not print it");
    Table.flag("--passes", Printer.WantsPasses, "Show what each pass changed");
    Table.flag("--html", Html, "Write one page with source, IR and PTX side by side");
    Arguments.declare(Table);
  }

  Error run() override {
    const std::vector<std::string> Known(StageNames.begin(), StageNames.end());
    for (const std::string &Stage : Printer.Stages)
      if (!is_contained(Known, Stage))
        return usageError("unknown stage '" + Stage + "'" + suggest(Stage, Known, "the stages"));
    if (Html && (Printer.WantsPasses || !Printer.Stages.empty()))
      return usageError("'--html' takes neither '--stage' nor '--passes'");
    Expected<Project> Opened = Arguments.open();
    if (!Opened)
      return Opened.takeError();
    if (Html)
      return writePage(*Opened);
    if (!Folder.empty()) {
      if (Error Failure = makeFolders(Folder))
        return Failure;
      Printer.Folder = Folder;
      Printer.AbsoluteFolder = absolutePath(Folder);
    }
    if (Error Failure = watchBuild(*Opened, Arguments.Request.Options, Printer))
      return Failure;
    if (Error Failure = Printer.finish())
      return Failure;
    outs().flush();
    if (!Folder.empty())
      printStatus("Saved", "in " + Folder);
    return Error::success();
  }

private:
  Error writePage(const Project &Opened) {
    PageWriter Writer;
    Writer.OnlyKernel = Printer.OnlyKernel;
    Arguments.Request.Options.LineInfo = true;
    if (Error Failure = watchBuild(Opened, Arguments.Request.Options, Writer))
      return Failure;
    const std::string &Name = Opened.ChosenTarget.empty() ? Opened.own().Name : Opened.ChosenTarget;
    Expected<std::string> Page = Writer.render(Name);
    if (!Page)
      return Page.takeError();
    const std::string Path = joinPath(Folder, Name + ".pipeline.html");
    if (Error Failure = writeFile(Path, *Page))
      return Failure;
    outs() << Path << '\n';
    return Error::success();
  }

  BuildArguments Arguments;
  StagePrinter Printer;
  std::string Folder;
  bool Html = false;
};

} // namespace

SubcommandPtr makePipeline() { return std::make_unique<PipelineCommand>(); }

} // namespace cxo
