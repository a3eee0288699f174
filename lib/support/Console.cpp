#include "support/Console.h"

#include "support/Message.h"
#include "support/Path.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

#include <utility>

using namespace llvm;

namespace cxo {

static bool QuietStatus = false;
static bool ProgressShown = false;

bool wantsColor(const raw_ostream &Stream) {
  return environment("NO_COLOR").empty() && Stream.has_colors();
}

void printBold(raw_ostream &Stream, raw_ostream::Colors Color, const Twine &Text) {
  if (!wantsColor(Stream)) {
    Stream << Text;
    return;
  }
  Stream.enable_colors(true);
  Stream.changeColor(Color, /*Bold=*/true) << Text;
  Stream.resetColor();
}

void setQuiet(bool Quiet) { QuietStatus = Quiet; }

bool isQuiet() { return QuietStatus || wantsJsonMessages(); }

static void printVerb(StringRef Verb, raw_ostream::Colors Color) {
  constexpr size_t VerbWidth = 12;
  errs().indent(VerbWidth - std::min(VerbWidth, Verb.size()));
  printBold(errs(), Color, Verb);
}

void printStatus(StringRef Verb, const Twine &Detail, raw_ostream::Colors Color) {
  if (isQuiet())
    return;
  clearProgress();
  printVerb(Verb, Color);
  errs() << (" " + Detail + "\n").str();
}

void showProgress(StringRef Verb, const Twine &Detail) {
  if (isQuiet() || !errs().has_colors())
    return;
  clearProgress();
  printVerb(Verb, raw_ostream::CYAN);
  // The cursor returns at once, so that whatever follows an interruption overwrites the line.
  errs() << (" " + Detail + "\r").str();
  ProgressShown = true;
}

void clearProgress() {
  if (std::exchange(ProgressShown, false))
    errs() << "\r\x1b[K";
}

static void printAsJson(StringRef Level, StringRef Text) {
  std::vector<Message> Messages;
  for (StringRef Line : split(Text.rtrim('\n'), '\n')) {
    if (Messages.empty())
      Messages.emplace_back(Level, Line);
    else if (Line.starts_with("help: ") || Line.starts_with("note: "))
      Messages.emplace_back(Line.split(": ").first, Line.split(": ").second);
    else
      Messages.back().Text += ("\n" + Line).str();
  }
  // A message about a manifest starts with its place, and goes on to quote that line.
  Message &First = Messages.front();
  const std::string Line = First.Text.substr(0, First.Text.find('\n'));
  if (SmallVector<StringRef, 4> Parts; Regex(":([0-9]+):([0-9]+): ").match(Line, &Parts)) {
    const auto [File, Rest] = StringRef(Line).split(Parts[0]);
    if (sys::fs::exists(File)) {
      First.File = absolutePath(File);
      to_integer(Parts[1], First.Line, 10);
      to_integer(Parts[2], First.Column, 10);
      First.Text = Rest;
    }
  }
  for (const Message &Each : Messages)
    errs() << Each.asJsonLine();
}

static void printMessage(StringRef Label, raw_ostream::Colors Color, StringRef Message) {
  outs().flush();
  if (wantsJsonMessages())
    return printAsJson(Label, Message);
  clearProgress();
  printBold(errs(), Color, Label + ": ");
  for (StringRef Line : split(Message.rtrim('\n'), '\n')) {
    if (Line.starts_with("help: ") || Line.starts_with("note: ")) {
      auto [Kind, Text] = Line.split(' ');
      printBold(errs(), raw_ostream::CYAN, Kind + " ");
      Line = Text;
    }
    errs() << Line << '\n';
  }
}

void printWarning(const Twine &Message) {
  printMessage("warning", raw_ostream::YELLOW, Message.str());
}

int reportError(Error Failure) {
  int ExitCode = 0;
  handleAllErrors(std::move(Failure), [&](const ErrorInfoBase &Info) {
    if (std::string Message = Info.message(); !Message.empty())
      printMessage("error", raw_ostream::RED, Message);
    bool WrongCall = Info.convertToErrorCode() == std::errc::argument_out_of_domain;
    ExitCode = std::max(ExitCode, WrongCall ? 2 : 1);
  });
  return ExitCode;
}

} // namespace cxo
