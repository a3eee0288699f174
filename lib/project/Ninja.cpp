#include "project/Ninja.h"

#include "support/Console.h"
#include "support/Error.h"
#include "support/Message.h"
#include "support/Path.h"
#include "support/Process.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cxo {
namespace {

/// Ninja hands a command to the shell as one argument, which Linux limits to 128 KiB.
constexpr size_t MaxInputBytes = 64 * 1024;

/// Starts each of Ninja's status lines, to tell them from what the steps print.
constexpr StringLiteral StatusMark = "\x1f";

class NinjaWriter {
public:
  explicit NinjaWriter(const NinjaInputs &Inputs) : Inputs(Inputs) {}

  Expected<std::string> run() {
    Text = "# Written by cxo, anew for each build.\n"
           "ninja_required_version = 1.10\n"
           "pipe = |\n";
    variable("builddir", Inputs.WorkFolder, "");
    Text += "\nrule step\n  command = $run\n";
    for (const Step *Next : Inputs.Steps)
      edge(*Next);
    if (!Unwritable.empty())
      return failure("Ninja cannot take a line break, as in '" + Unwritable + "'");
    return std::move(Text);
  }

private:
  void escape(StringRef Value, bool IsPath) {
    if (Value.find_first_of("\r\n") != StringRef::npos && Unwritable.empty())
      Unwritable = Value;
    for (char C : Value) {
      if (C == '$' || (IsPath && (C == ' ' || C == ':')))
        Text += '$';
      // Ninja has no escape for this one, but expands variables after it has split the line.
      if (IsPath && C == '|')
        Text += "${pipe}";
      else
        Text += C;
    }
  }

  void paths(ArrayRef<std::string> Paths) {
    for (const std::string &Path : Paths) {
      Text += ' ';
      escape(Path, /*IsPath=*/true);
    }
  }

  void variable(StringRef Name, StringRef Value, StringRef Indent = "  ") {
    Text += (Indent + Name + " = ").str();
    escape(Value, /*IsPath=*/false);
    Text += '\n';
  }

  std::string compilerCommand(const Step &Next) const {
    // Ninja strips the colours where they are not wanted, so a terminal changes no command.
    return quoteCommand({Inputs.Cxo, "c++", "-fcolor-diagnostics"}) + " " +
           quoteCommand(Next.compilerArguments());
  }

  void compile(const Step &Next) {
    const std::string Depfile = Next.Output + ".d", Start = quoteWord(Next.Output + ".start");
    // The object gets the time at which its compilation began. Otherwise a file that is saved
    // meanwhile would look older than the object, and Ninja before 1.12 would never read it.
    variable("run", ": >" + Start + " && " + compilerCommand(Next) + " " +
                        quoteCommand({"-MD", "-MT", "object", "-MF", Depfile,
                                      "--write-lookups=" + Next.lookupsFile()}) +
                        " && touch -r " + Start + " " + quoteWord(Next.Output));
    variable("depfile", Depfile);
    variable("deps", "gcc");
    variable("description", "Compiling " + Next.Subject);
  }

  /// The file is made in cxo's own folder, so that no accident leaves part of it among the user's.
  void product(Step Next) {
    const std::string Final = Next.Output;
    Next.Output = joinPath(Inputs.WorkFolder, "new-" + shortHash(Final));
    if (const std::string List = quoteCommand(Next.Inputs); List.size() > MaxInputBytes) {
      variable("rspfile", Next.Output + ".rsp");
      variable("rspfile_content", List);
      Next.Inputs = {"@" + Next.Output + ".rsp"};
    }
    const std::string Make = Next.Kind == Step::Link
                                 ? compilerCommand(Next)
                                 : quoteCommand({"rm", "-f", Next.Output}) + " && " +
                                       quoteCommand({Inputs.Archiver, "qcsD", Next.Output}) + " " +
                                       quoteCommand(Next.Inputs);
    variable("run", Make + " && " + quoteCommand({"mv", "-fT", Next.Output, Final}));
    variable("description", (Next.Kind == Step::Link ? "Linking " : "Archiving ") + Next.Subject);
  }

  void edge(const Step &Next) {
    Text += "\nbuild";
    paths(Next.Output);
    Text += ": step";
    paths(Next.Inputs);
    Text += " |";
    paths(Inputs.ToolchainStamp);
    if (Next.Kind != Step::Compile)
      paths(Inputs.LinkStamp);
    paths(Next.ForeignInputs);
    Text += '\n';
    if (Next.Kind == Step::Compile)
      compile(Next);
    else
      product(Next);
  }

  const NinjaInputs &Inputs;
  std::string Text, Unwritable;
};

/// Turns Ninja's output into cxo's. After the status line of a step that failed, Ninja prints a
/// "FAILED:" line and the whole command, which would bury the diagnostics that follow.
class OutputFilter {
public:
  explicit OutputFilter(bool Verbose) : Verbose(Verbose) {}

  void take(StringRef Output) {
    for (size_t End = 0; (End = Output.find('\n')) != StringRef::npos;) {
      takeLine(std::exchange(Unfinished, "").append(Output.take_front(End)));
      Output = Output.drop_front(End + 1);
    }
    Unfinished += Output;
  }

  void finish() { take(Unfinished.empty() ? "" : "\n"); }

  bool StepFailed = false;

private:
  void takeLine(StringRef Line) {
    clearProgress();
    const Place Was = std::exchange(Now, Elsewhere);
    if (Line.consume_front(StatusMark)) {
      status(Line);
    } else if (Was == AfterStatus && Line.take_front(16).contains("FAILED: ")) {
      StepFailed = true;
      Now = AtCommand;
    } else if (Was != AtCommand && !Line.starts_with("ninja: no work to do") &&
               !Line.starts_with("ninja: build stopped: subcommand") &&
               !Line.starts_with("ninja: build stopped: interrupted")) {
      const bool Wraps = wantsJsonMessages() && !Message::isJsonLine(Line);
      errs() << (Wraps ? Message("output", Line).asJsonLine() : (Line + "\n").str());
    }
    showProgress("Building", Progress);
  }

  void status(StringRef Line) {
    auto [Count, Description] = Line.split(' ');
    auto [Verb, Subject] = Description.split(' ');
    if (Verbose)
      printStatus("Running", Description);
    else
      printStatus(Verb, Subject + " " + Count);
    Progress = Count;
    Now = AfterStatus;
  }

  enum Place { Elsewhere, AfterStatus, AtCommand } Now = Elsewhere;
  std::string Unfinished, Progress;
  bool Verbose;
};

} // namespace

Expected<std::string> renderNinjaFile(const NinjaInputs &Inputs) {
  return NinjaWriter(Inputs).run();
}

Expected<bool> runNinja(const NinjaRun &Run) {
  std::vector<std::string> Command = {Run.Program, "-f", Run.File};
  if (Run.Jobs != 0)
    append_values(Command, "-j", std::to_string(Run.Jobs));
  if (Run.Verbose)
    append_values(Command, "-v", "-d", "explain");

  OutputFilter Filter(Run.Verbose);
  ProcessOptions Options = {Run.Folder, Run.Environment,
                            [&](StringRef Output) { Filter.take(Output); }};
  append_values(Options.Environment, ("NINJA_STATUS=" + StatusMark + "[%f/%t] ").str(),
                wantsColor(errs()) ? "CLICOLOR_FORCE=1" : "CLICOLOR_FORCE=0");
  showProgress("Building", "");
  Expected<ProcessResult> Result = runOnStderr(Command, Options);
  Filter.finish();
  clearProgress();
  if (!Result)
    return Result.takeError();
  if (!Result->succeeded() && !Filter.StepFailed)
    return failure("'" + quoteCommand(Command) + "' " + Result->describeEnd());
  return Result->succeeded();
}

} // namespace cxo
