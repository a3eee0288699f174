#include "support/Console.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

#include <cstdlib>

using namespace llvm;

namespace cxo {

static bool QuietStatus = false;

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

void printStatus(StringRef Verb, const Twine &Detail) {
  constexpr size_t VerbWidth = 12;
  if (QuietStatus)
    return;
  errs().indent(VerbWidth - std::min(VerbWidth, Verb.size()));
  printBold(errs(), raw_ostream::GREEN, Verb);
  errs() << (" " + Detail + "\n").str();
}

static void printMessage(StringRef Label, raw_ostream::Colors Color, StringRef Message) {
  outs().flush();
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
