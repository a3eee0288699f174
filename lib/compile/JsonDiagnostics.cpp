#include "compile/JsonDiagnostics.h"

#include "support/Message.h"
#include "support/Path.h"

#include "clang/Basic/Diagnostic.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace cxo {
namespace {

llvm::StringRef nameOf(DiagnosticsEngine::Level Level) {
  switch (Level) {
  case DiagnosticsEngine::Ignored:
  case DiagnosticsEngine::Note:
    return "note";
  case DiagnosticsEngine::Remark:
    return "remark";
  case DiagnosticsEngine::Warning:
    return "warning";
  case DiagnosticsEngine::Error:
  case DiagnosticsEngine::Fatal:
    return "error";
  }
  llvm_unreachable("every level has a case");
}

class JsonPrinter : public DiagnosticConsumer {
public:
  explicit JsonPrinter(raw_ostream &Out) : Out(Out) {}

  void HandleDiagnostic(DiagnosticsEngine::Level Level, const Diagnostic &Info) override {
    DiagnosticConsumer::HandleDiagnostic(Level, Info);
    SmallString<128> Text;
    Info.FormatDiagnostic(Text);
    Message Said(nameOf(Level), Text);
    if (const StringRef Option =
            Info.getDiags()->getDiagnosticIDs()->getWarningOptionForDiag(Info.getID());
        !Option.empty())
      Said.Option = ((Level == DiagnosticsEngine::Remark ? "-R" : "-W") + Option).str();
    if (Info.getLocation().isValid() && Info.hasSourceManager()) {
      const SourceManager &Sources = Info.getSourceManager();
      if (const PresumedLoc Where = Sources.getPresumedLoc(Sources.getFileLoc(Info.getLocation()));
          Where.isValid()) {
        const StringRef File = Where.getFilename();
        Said.File = File.starts_with('<') ? File.str() : absolutePath(File);
        Said.Line = Where.getLine();
        Said.Column = Where.getColumn();
      }
    }
    Out << Said.asJsonLine();
  }

private:
  raw_ostream &Out;
};

} // namespace

void useMessageFormat(DiagnosticsEngine &Engine, raw_ostream &Out) {
  if (!wantsJsonMessages())
    return;
  Engine.setClient(new JsonPrinter(Out));
  // It also stands for the count of errors at the end.
  Engine.getDiagnosticOptions().ShowCarets = false;
}

} // namespace cxo
