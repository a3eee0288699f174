#include "support/Console.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

#include <cstdlib>
#include <utility>

using namespace llvm;

namespace cxo {

static bool QuietStatus = false;
static bool ProgressShown = false;

bool wantsColor(const raw_ostream &Stream) {
  const char *NoColor = std::getenv("NO_COLOR");
  return !(NoColor && *NoColor) && Stream.has_colors();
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

bool isQuiet() { return QuietStatus; }

static void printVerb(StringRef Verb, raw_ostream::Colors Color) {
  constexpr size_t VerbWidth = 12;
  errs().indent(VerbWidth - std::min(VerbWidth, Verb.size()));
  printBold(errs(), Color, Verb);
}

void printStatus(StringRef Verb, const Twine &Detail, raw_ostream::Colors Color) {
  if (QuietStatus)
    return;
  clearProgress();
  printVerb(Verb, Color);
  errs() << (" " + Detail + "\n").str();
}

void showProgress(StringRef Verb, const Twine &Detail) {
  if (QuietStatus || !errs().has_colors())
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

static void printMessage(StringRef Label, raw_ostream::Colors Color, StringRef Message) {
  outs().flush();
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
