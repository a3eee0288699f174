// Loads a saved preamble, and restores what Clang's precompiled headers lose: the dependency file's
// entries, the spelling of paths, the lines of the `#include`s, and warnings that are still due.
#include "compile/JsonDiagnostics.h"
#include "compile/Preamble.h"
#include "compile/WatchedFiles.h"
#include "support/Trace.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Sema/MultiplexExternalSemaSource.h"
#include "clang/Sema/Sema.h"
#include "clang/Serialization/ASTReader.h"

using namespace clang;

namespace cxo {
namespace {

constexpr llvm::StringLiteral AstPath = "/<leading includes>.pch";

/// Lists the preamble's headers where reading them would have: straight after the source file.
class DependencyFile : public DependencyFileGenerator {
public:
  DependencyFile(const DependencyOutputOptions &Options, const SavedPreamble &Saved)
      : DependencyFileGenerator(Options), Unlisted(Saved.Headers) {}

  void attachToASTReader(ASTReader &) override {}

  void maybeAddDependency(StringRef Path, bool FromModule, bool IsSystem, bool IsModule,
                          bool IsMissing) override {
    DependencyFileGenerator::maybeAddDependency(Path, FromModule, IsSystem, IsModule, IsMissing);
    for (const auto &[Header, OfSystem] : std::exchange(Unlisted, {}))
      DependencyFileGenerator::maybeAddDependency(Header, false, OfSystem, false, false);
  }

private:
  ArrayRef<std::pair<std::string, bool>> Unlisted;
};

/// Clang does not colour the keywords in quoted source if its preprocessor reads precompiled
/// identifiers, so the printer gets a preprocessor of its own.
class Printer : public TextDiagnosticPrinter {
public:
  Printer(raw_ostream &Out, CompilerInstance &Compiler)
      : TextDiagnosticPrinter(Out, Compiler.getDiagnosticOpts()), Compiler(Compiler) {}

  void HandleDiagnostic(DiagnosticsEngine::Level Level, const Diagnostic &Info) override {
    if (!Colours && Compiler.getDiagnosticOpts().ShowColors && Compiler.hasPreprocessor()) {
      // It is never destroyed, since it may outlive all that it refers to.
      Colours = new Preprocessor(Compiler.getPreprocessorOpts(), Compiler.getDiagnostics(),
                                 Compiler.getLangOpts(), Compiler.getSourceManager(),
                                 Compiler.getPreprocessor().getHeaderSearchInfo(), Compiler);
      Colours->Initialize(Compiler.getTarget());
      BeginSourceFile(Compiler.getLangOpts(), Colours);
    }
    TextDiagnosticPrinter::HandleDiagnostic(Level, Info);
  }

private:
  CompilerInstance &Compiler;
  Preprocessor *Colours = nullptr;
};

/// Clang loads a class's fields apart from its other members, which changes their order in debug
/// information. This loads them together.
class WholeClasses : public MultiplexExternalSemaSource {
public:
  static void install(CompilerInstance &Compiler) {
    const auto Source = llvm::makeIntrusiveRefCnt<WholeClasses>(Compiler);
    Compiler.getASTContext().setExternalSource(Source);
    // In generation zero, nothing counts as loaded.
    Source->incrementGeneration(Compiler.getASTContext());
  }

  explicit WholeClasses(CompilerInstance &Compiler)
      : MultiplexExternalSemaSource(Compiler.getASTReader(),
                                    llvm::makeIntrusiveRefCnt<ExternalSemaSource>()),
        Reader(*Compiler.getASTReader()) {}

  void updateOutOfDateIdentifier(const IdentifierInfo &Name) override {
    Reader.updateOutOfDateIdentifier(Name);
  }

  void FindExternalLexicalDecls(const DeclContext *Owner,
                                llvm::function_ref<bool(Decl::Kind)> IsWanted,
                                SmallVectorImpl<Decl *> &Found) override {
    const bool IsClass = isa<RecordDecl>(Owner);
    if (IsClass)
      Owner->setHasExternalLexicalStorage(false);
    MultiplexExternalSemaSource::FindExternalLexicalDecls(
        Owner, [&](Decl::Kind Kind) { return IsClass || IsWanted(Kind); }, Found);
  }

private:
  ASTReader &Reader;
};

bool isImplicitInstance(const Decl *D) {
  if (const auto *Var = dyn_cast<VarDecl>(D))
    return Var->getTemplateSpecializationKind() == TSK_ImplicitInstantiation;
  const FunctionDecl *Function = D->getAsFunction();
  return Function && Function->getTemplateSpecializationKind() == TSK_ImplicitInstantiation;
}

class Loader : public ParseListener {
public:
  Loader(const LeadingIncludes &Leading, CompilerInstance &Compiler, cache::Entry Entry,
         SavedPreamble Saved)
      : Leading(Leading), Compiler(Compiler), Entry(std::move(Entry)), Saved(std::move(Saved)) {}

  void setUp(WatchedFiles &Files, raw_ostream &Messages) {
    Compiler.getDiagnostics().setClient(new Printer(Messages, Compiler));
    useMessageFormat(Compiler.getDiagnostics(), Messages);
    Compiler.setVerboseOutputStream(Messages);
    Files.Seen.add(Saved.Inputs);
    Files.provide(AstPath, Saved.Ast);
    PreprocessorOptions &Options = Compiler.getPreprocessorOpts();
    Options.ImplicitPCHInclude = AstPath;
    Options.PrecompiledPreambleBytes = {Leading.Text.size(), /*AtStartOfLine=*/true};
    Options.DisablePCHOrModuleValidation = DisableValidationForModuleKind::PCH;
    // These have had their effect.
    Options.Macros.clear();
    Options.Includes.clear();
    Options.MacroIncludes.clear();

    if (DependencyOutputOptions &Wanted = Compiler.getDependencyOutputOpts();
        !Wanted.OutputFile.empty()) {
      Compiler.addDependencyCollector(std::make_shared<DependencyFile>(Wanted, Saved));
      Wanted.OutputFile.clear();
    }

    // A file keeps the name under which the source manager first hears of it.
    Compiler.createFileManager();
    Compiler.createSourceManager();
    for (const std::string &Path : Saved.Spellings)
      if (const OptionalFileEntryRef File = Compiler.getFileManager().getOptionalFileRef(Path))
        Compiler.getSourceManager().setFileIsTransient(*File);
  }

  bool beforeParsing() override {
    SourceManager &Sources = Compiler.getSourceManager();
    const FileID Main = Sources.getMainFileID();
    if (!Sources.getBufferData(Main).starts_with(Leading.Text))
      return false;
    Compiler.getPreprocessor().setCounterValue(Saved.Counter);
    if (Compiler.getCodeGenOpts().hasReducedDebugInfo())
      WholeClasses::install(Compiler);
    const int Name = static_cast<int>(
        Sources.getLineTableFilenameID(Sources.getFileEntryRefForID(Main)->getName()));
    // As `#line` does, a note gives the number of the line after its own.
    for (const auto [Then, Now] : llvm::zip_equal(Saved.Offsets, Leading.Offsets))
      Sources.AddLineNote(Sources.getComposedLoc(Sources.getPreambleFileID(), Then),
                          Sources.getLineNumber(Main, Now) + 1, Name, false, false, SrcMgr::C_User);
    return true;
  }

  bool isAttempt() const override { return true; }

  void semaCreated(Sema &S) override {
    for (const Decl *Field : load(Saved.UnusedFields))
      S.UnusedPrivateFields.insert(cast<NamedDecl>(Field));
  }

  void complete(std::vector<Decl *> &Ordered) override {
    // With no preamble, they would have been the first to be instantiated at the end of the file.
    const std::vector<Decl *> Early = load(Saved.Instantiated), Parsed = load(Saved.Ordered);
    Ordered.insert(llvm::find_if_not(llvm::reverse(Ordered), isImplicitInstance).base(),
                   Early.begin(), Early.end());
    Ordered.insert(Ordered.begin(), Parsed.begin(), Parsed.end());
  }

private:
  std::vector<Decl *> load(ArrayRef<std::uint64_t> Ids) const {
    ASTReader &Reader = *Compiler.getASTReader();
    serialization::ModuleFile &File = Reader.getModuleManager().getPrimaryModule();
    std::vector<Decl *> Found;
    for (const std::uint64_t Id : Ids)
      Found.push_back(Reader.GetLocalDecl(File, LocalDeclID::get(Reader, File, Id)));
    return Found;
  }

  const LeadingIncludes &Leading;
  CompilerInstance &Compiler;
  cache::Entry Entry;
  SavedPreamble Saved;
};

} // namespace

std::unique_ptr<ParseListener> usePreamble(const Preamble &Wanted, CompilerInstance &Compiler,
                                           WatchedFiles &Files, raw_ostream &Messages) {
  std::optional<cache::Entry> Entry = cache::load(Wanted.Key);
  if (!Entry)
    return nullptr;
  SavedPreamble Saved = SavedPreamble::decode(Entry->Content);
  if (const std::optional<std::string> Path = cache::LookupChecker().findChange(Saved.Inputs)) {
    trace("the saved leading includes are out of date, because of " + *Path);
    return nullptr;
  }
  auto Result =
      std::make_unique<Loader>(Wanted.Leading, Compiler, std::move(*Entry), std::move(Saved));
  Result->setUp(Files, Messages);
  return Result;
}

} // namespace cxo
