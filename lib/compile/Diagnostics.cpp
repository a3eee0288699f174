#include "compile/Diagnostics.h"

#include "compile/JsonDiagnostics.h"
#include "support/Path.h"

#include "clang/Basic/Diagnostic.h"
#include "clang/Basic/FileManager.h"
#include "clang/Basic/LangOptions.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"

using namespace clang;

namespace cxo {
namespace {

/// Invalid if the file is gone, or has become too short.
SourceLocation locate(SourceManager &Sources, const Place &Where) {
  if (Where.File.empty() || Where.Line == 0)
    return {};
  const bool Here = Where.Directory.empty() || realPath(Where.Directory) == realPath(".");
  const OptionalFileEntryRef File = Sources.getFileManager().getOptionalFileRef(
      Here ? Where.File : absolutePath(Where.File, Where.Directory));
  if (!File)
    return {};
  const SourceLocation Found = Sources.translateLineCol(
      Sources.getOrCreateFileID(*File, SrcMgr::C_User), Where.Line, std::max(Where.Column, 1U));
  return Found.isValid() && Sources.getSpellingLineNumber(Found) == Where.Line ? Found
                                                                               : SourceLocation();
}

void emit(DiagnosticsEngine &Engine, DiagnosticsEngine::Level Level, const Place &Where,
          std::string Message) {
  const SourceLocation Location = locate(Engine.getSourceManager(), Where);
  if (Location.isInvalid() && !Where.File.empty())
    Message = Where.File + (Where.Line ? ":" + std::to_string(Where.Line) : "") + ": " + Message;
  Engine.Report(Location, Engine.getCustomDiagID(Level, "%0")) << Message;
}

DiagnosticsEngine::Level levelOf(Severity Level, const DiagnosticsEngine &Engine) {
  if (Level == Severity::Remark)
    return DiagnosticsEngine::Remark;
  return Level == Severity::Error || Engine.getWarningsAsErrors() ? DiagnosticsEngine::Error
                                                                  : DiagnosticsEngine::Warning;
}

} // namespace

void reportThrough(DiagnosticsEngine &Engine, ArrayRef<Diagnostic> Found) {
  // Unlike a parser's errors, none of these follows from another.
  Engine.setErrorLimit(0);
  for (const Diagnostic &Each : Found) {
    if (Each.Level == Severity::Warning && Engine.getIgnoreAllWarnings())
      continue;
    emit(Engine, levelOf(Each.Level, Engine), Each.Where, Each.Message);
    for (const Note &Further : Each.Notes)
      emit(Engine, DiagnosticsEngine::Note, Further.Where, Further.Message);
  }
}

bool reportAtLink(const DiagnosticsEngine &Driver, ArrayRef<Diagnostic> Found) {
  DiagnosticOptions Options = Driver.getDiagnosticOptions();
  TextDiagnosticPrinter Printer(llvm::errs(), Options);
  DiagnosticsEngine Engine(DiagnosticIDs::create(), Options, &Printer, /*ShouldOwnClient=*/false);
  useMessageFormat(Engine, llvm::errs());
  Engine.setIgnoreAllWarnings(Driver.getIgnoreAllWarnings());
  Engine.setWarningsAsErrors(Driver.getWarningsAsErrors());
  FileManager Files({});
  const SourceManager Sources(Engine, Files);
  const LangOptions Language;
  Printer.BeginSourceFile(Language, nullptr);
  reportThrough(Engine, Found);
  Printer.EndSourceFile();
  return !Engine.hasErrorOccurred();
}

} // namespace cxo
