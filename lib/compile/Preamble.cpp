#include "compile/Preamble.h"

#include "support/File.h"
#include "support/Path.h"

#include "clang/Basic/DiagnosticLex.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace cxo {
namespace {

bool startsWithAny(StringRef Arg, std::initializer_list<StringRef> Starts) {
  return llvm::any_of(Starts, [&](StringRef Start) { return Arg.starts_with(Start); });
}

/// These report on headers as they are read, find them in other ways, or send diagnostics to places
/// from which they cannot be taken back.
bool needsHeaders(StringRef Arg) {
  return llvm::is_contained({"-H", "-v", "-MG"}, Arg) ||
         startsWithAny(Arg,
                       {"-R", "-header-include-", "--show-includes", "-dependency-dot", "-verify",
                        "-serialize-diagnostic", "-diagnostic-log", "-ivfsoverlay", "-remap-file",
                        "-working-directory", "-ftime-", "-print-stats", "-fmax-tokens"});
}

/// Any other option may shape what is parsed.
void addOptions(cache::Key &Key, ArrayRef<std::string> Args) {
  for (std::size_t At = 0; At < Args.size(); ++At)
    if (llvm::is_contained({"-o", "-main-file-name", "-dependency-file", "-MT", "-dumpdir",
                            "-split-dwarf-file", "-split-dwarf-output", "-dwarf-debug-flags",
                            "-record-command-line", "-stack-usage-file"},
                           StringRef(Args[At])))
      ++At;
    else if (!startsWithAny(
                 Args[At], {"-fdebug-compilation-dir=", "-fcoverage-compilation-dir=",
                            "-object-file-name=", "-coverage-notes-file=", "-coverage-data-file=",
                            "-fmessage-length=", "-fcolor-diagnostics", "-sys-header-deps", "-MP"}))
      Key.text(Args[At]);
}

bool searchesWorkingFolder(const CompilerInstance &Compiler) {
  const auto IsRelative = [](StringRef Path) { return !Path.starts_with('/'); };
  const PreprocessorOptions &Forced = Compiler.getPreprocessorOpts();
  return llvm::any_of(Compiler.getHeaderSearchOpts().UserEntries,
                      [&](const auto &Entry) { return IsRelative(Entry.Path); }) ||
         IsRelative(Compiler.getHeaderSearchOpts().Sysroot) ||
         llvm::any_of(Forced.Includes, IsRelative) || !Forced.MacroIncludes.empty() ||
         !Forced.EmbedEntries.empty();
}

} // namespace

std::optional<Preamble> findPreamble(const CompilerInstance &Compiler, ArrayRef<std::string> Args) {
  const FrontendOptions &Job = Compiler.getFrontendOpts();
  const StringRef File = Job.Inputs.front().getFile();
  const DiagnosticsEngine &Engine = Compiler.getDiagnostics();
  // IR would show Clang's numbers for places in the source, which loading changes.
  if (!cache::isOn() ||
      (Job.ProgramAction != frontend::EmitObj && Job.ProgramAction != frontend::EmitAssembly) ||
      Job.DashX.isPreprocessed() || File == "-" || Args.back() != File ||
      !llvm::sys::fs::is_regular_file(File) || llvm::any_of(Args, needsHeaders) ||
      Engine.getNumWarnings() > 0 ||
      Compiler.getDiagnosticOpts().getFormat() == DiagnosticOptions::SARIF)
    return std::nullopt;

  Preamble Found = {findLeadingIncludes(llvm::expectedToOptional(readFile(File)).value_or(""),
                                        Compiler.getLangOpts()),
                    cache::Key("preamble")};
  if (Found.Leading.Text.empty() ||
      (Found.Leading.DefinesMacros && !Engine.isIgnored(diag::pp_macro_not_used, {})))
    return std::nullopt;
  Found.Key.text(Found.Leading.Essence)
      .text(Found.Leading.LooksBeside ? llvm::sys::path::parent_path(File) : "")
      .text(Found.Leading.LooksBeside || searchesWorkingFolder(Compiler) ? absolutePath(".") : "");
  addOptions(Found.Key, Args.drop_back());
  return Found;
}

std::string SavedPreamble::encode() const {
  RecordWriter Out;
  Inputs.write(Out.text(Ast).number(Counter));
  Out.number(Headers.size());
  for (const auto &[Path, IsSystem] : Headers)
    Out.text(Path).number(IsSystem);
  Out.number(Spellings.size());
  for (const std::string &Path : Spellings)
    Out.text(Path);
  for (const auto *List : {&Offsets, &Ordered, &Instantiated, &UnusedFields}) {
    Out.number(List->size());
    for (const std::uint64_t Each : *List)
      Out.number(Each);
  }
  return std::move(Out).take();
}

SavedPreamble SavedPreamble::decode(StringRef Bytes) {
  RecordReader In(Bytes);
  SavedPreamble Saved;
  Saved.Ast = In.text();
  Saved.Counter = In.number();
  Saved.Inputs = cache::Lookups::read(In);
  Saved.Headers.resize(In.count());
  for (auto &[Path, IsSystem] : Saved.Headers) {
    Path = In.text();
    IsSystem = In.number() != 0;
  }
  Saved.Spellings.resize(In.count());
  for (std::string &Path : Saved.Spellings)
    Path = In.text();
  for (auto *List : {&Saved.Offsets, &Saved.Ordered, &Saved.Instantiated, &Saved.UnusedFields}) {
    List->resize(In.count());
    for (std::uint64_t &Each : *List)
      Each = In.number();
  }
  return Saved;
}

} // namespace cxo
