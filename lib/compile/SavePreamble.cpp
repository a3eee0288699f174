// Precompiles the leading includes without parsing them twice. When the preprocessor has left the
// last of them, the process forks. The child pretends that the file ends there and writes out its
// AST, while the parent goes on with an ordinary compilation.
#include "compile/Preamble.h"
#include "compile/WatchedFiles.h"
#include "support/Trace.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"
#include "clang/Serialization/ASTWriter.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <sys/wait.h>
#include <unistd.h>

using namespace clang;

namespace cxo {
namespace {

class HeaderList : public DependencyCollector {
public:
  void maybeAddDependency(StringRef Path, bool, bool IsSystem, bool, bool) override {
    if (Known.insert((Twine(IsSystem) + Path).str()).second)
      Headers.emplace_back(Path, IsSystem);
  }

  /// The source file comes first.
  std::vector<std::pair<std::string, bool>> Headers;

private:
  llvm::StringSet<> Known;
};

class Saver : public ParseListener {
public:
  Saver(const Preamble &Wanted, CompilerInstance &Compiler, WatchedFiles &Files)
      : Wanted(Wanted), Compiler(Compiler), Files(Files),
        Writer(Stream, Ast, Compiler.getModuleCache(), Compiler.getCodeGenOpts(), {},
               /*IncludeTimestamps=*/false) {}
  Saver(const Saver &) = delete;
  Saver &operator=(const Saver &) = delete;
  ~Saver() override {
    if (Child > 0)
      llvm::sys::RetryAfterSignal(-1, ::waitpid, Child, nullptr, 0);
  }

  bool beforeParsing() override {
    if (!sources().getBufferData(sources().getMainFileID()).starts_with(Wanted.Leading.Text))
      return true;
    // Only so does it learn the numbers that tell unnamed types and local statics apart.
    Compiler.getASTContext().setASTMutationListener(&Writer);
    Dependencies.attachToPreprocessor(Compiler.getPreprocessor());
    Compiler.getPreprocessor().addPPCallbacks(std::make_unique<Events>(*this));
    return true;
  }

  void afterParsing(const HeldCode &Held) override {
    if (Child != 0)
      return;
    save(Held);
    std::_Exit(0);
  }

private:
  struct Events : PPCallbacks {
    explicit Events(Saver &Owner) : Owner(Owner) {}

    void LexedFileChanged(FileID Now, LexedFileChangeReason Reason, SrcMgr::CharacteristicKind Kind,
                          FileID, SourceLocation) override {
      Owner.noteFile(Now, Reason == LexedFileChangeReason::EnterFile, SrcMgr::isSystem(Kind));
      Owner.forkIfAtEnd();
    }
    void FileSkipped(const FileEntryRef &, const Token &, SrcMgr::CharacteristicKind) override {
      Owner.forkIfAtEnd();
    }
    void Endif(SourceLocation, SourceLocation) override { Owner.forkIfAtEnd(); }
    void PragmaDirective(SourceLocation, PragmaIntroducerKind) override { Owner.notePragma(); }
    void PragmaDiagnosticPush(SourceLocation, StringRef) override { ++Owner.PushedWarnings; }
    void PragmaDiagnosticPop(SourceLocation, StringRef) override { --Owner.PushedWarnings; }
    void MacroExpands(const Token &Name, const MacroDefinition &Macro, SourceRange,
                      const MacroArgs *) override {
      if (Macro.getMacroInfo()->isBuiltinMacro())
        Owner.noteBuiltin(Name);
    }

    Saver &Owner;
  };

  SourceManager &sources() const { return Compiler.getSourceManager(); }
  Lexer *lexer() const {
    return static_cast<Lexer *>(Compiler.getPreprocessor().getCurrentLexer());
  }
  bool hasDiagnosed() const {
    const DiagnosticsEngine &Engine = Compiler.getDiagnostics();
    return Engine.hasErrorOccurred() || Engine.getNumWarnings() > 0;
  }

  void noteFile(FileID Now, bool Entered, bool IsSystem) {
    if (Passed || !Compiler.hasSema())
      return;
    const FileID Main = sources().getMainFileID();
    if (Entered && Now != Main &&
        sources().getFileEntryForID(Now) == sources().getFileEntryForID(Main))
      Flaw = "the file includes itself";
    AskedBySystem.resize(Compiler.getSema().PendingInstantiations.size(), InSystemHeader);
    InSystemHeader = IsSystem;
  }

  void noteBuiltin(const Token &Macro) {
    const StringRef Name = Macro.getIdentifierInfo()->getName();
    if (llvm::is_contained({"__DATE__", "__TIME__", "__TIMESTAMP__", "__BASE_FILE__"}, Name) ||
        (llvm::is_contained({"__LINE__", "__FILE__", "__FILE_NAME__"}, Name) &&
         sources().isWrittenInMainFile(sources().getExpansionLoc(Macro.getLocation()))))
      Flaw = "they use the time, or the file's name or lines";
  }

  void notePragma() {
    // Clang's own definitions leave two macros pushed.
    if (!lexer() || lexer()->getFileID() == Compiler.getPreprocessor().getPredefinesFileID())
      return;
    const StringRef Text =
        lexer()->getBuffer().substr(lexer()->getCurrentBufferOffset()).split('\n').first;
    PushedMacros += static_cast<int>(Text.contains("push_macro")) - Text.contains("pop_macro");
    if (Text.contains("clang") && !Text.contains("diagnostic") &&
        (Text.contains("deprecated") || Text.contains("restrict_expansion") ||
         Text.contains("final") || Text.contains("eval_method") || Text.contains("section")))
      Flaw = "Clang does not save one of their pragmas";
  }

  void forkIfAtEnd() {
    if (Passed || !lexer() || lexer()->getFileID() != sources().getMainFileID() ||
        lexer()->getCurrentBufferOffset() != Wanted.Leading.Text.size())
      return;
    Passed = true;
    if (hasDiagnosed())
      Flaw = "they have diagnostics";
    if (PushedMacros != 0 || PushedWarnings != 0)
      Flaw = "they leave a macro or the warnings pushed";
    if (!Flaw.empty())
      return trace("not saving the leading includes: " + Flaw);
    std::optional<cache::Draft> Claimed = cache::Draft::claim(Wanted.Key);
    if (!Claimed)
      return;
    Entry.emplace(std::move(*Claimed));
    Child = ::fork();
    if (Child == 0)
      endFileHere();
  }

  void endFileHere() {
    // The output and the terminal are the parent's.
    llvm::sys::unregisterHandlers();
    Compiler.getDiagnostics().setClient(new IgnoringDiagConsumer());
    lexer()->seek(lexer()->getBuffer().size(), /*IsAtStartOfLine=*/true);
    Sema &S = Compiler.getSema();
    // This stops Sema from doing what only the real end of the file may do.
    const_cast<TranslationUnitKind &>(S.TUKind) = TU_Prefix;
    FileScope = S.TUScope;
  }

  /// The standard headers use hundreds of templates on their own types, which takes longer than all
  /// else that is left. Those that the user's code asked for must wait: later code may change them.
  void instantiateSystemTemplates() {
    Sema &S = Compiler.getSema();
    S.TUScope = FileScope;
    std::deque<Sema::PendingImplicitInstantiation> Later;
    for (const auto &[Index, Each] : llvm::enumerate(std::exchange(S.PendingInstantiations, {})))
      (Index < AskedBySystem.size() && AskedBySystem[Index] ? S.PendingInstantiations : Later)
          .push_back(Each);
    // With this, those that have no definition yet stay in the queue.
    const bool Given = Compiler.getLangOpts().PCHInstantiateTemplates;
    Compiler.getLangOpts().PCHInstantiateTemplates = true;
    S.PerformPendingInstantiations();
    Compiler.getLangOpts().PCHInstantiateTemplates = Given;
    llvm::append_range(S.PendingInstantiations, Later);
  }

  /// The source file becomes a nameless buffer, so that other files can use the result.
  void detachSourceFile() {
    const FileEntryRef File = *sources().getFileEntryRefForID(sources().getMainFileID());
    Files.Seen.forget(File.getName());
    Files.Seen.forget(File.getDir().getName());
    Detached.setBuffer(llvm::MemoryBuffer::getMemBuffer(Wanted.Leading.Text, "<leading includes>"));
    SrcMgr::SLocEntry &Main = sources().getSLocEntry(sources().getMainFileID());
    Main = SrcMgr::SLocEntry::get(Main.getOffset(),
                                  SrcMgr::FileInfo::get({}, Detached, SrcMgr::C_User, ""));
  }

  std::vector<std::string> changedSpellings() const {
    std::vector<std::string> Spellings;
    for (unsigned Index = 1; Index < sources().local_sloc_entry_size(); ++Index) {
      const SrcMgr::SLocEntry &Each = sources().getLocalSLocEntry(Index);
      if (!Each.isFile() || !Each.getFile().getContentCache().OrigEntry)
        continue;
      const StringRef Name = Each.getFile().getContentCache().OrigEntry->getName();
      if (!Name.starts_with('/') || Name.contains("/./") || Name.contains("//"))
        Spellings.push_back(Name.str());
    }
    return Spellings;
  }

  void save(const HeldCode &Held) {
    Sema &S = Compiler.getSema();
    const std::size_t Parsed = Held.Declarations.size();
    if (!hasDiagnosed())
      instantiateSystemTemplates();
    if (hasDiagnosed() || !Held.VTables.empty() || S.VisContext ||
        !S.ExtnameUndeclaredIdentifiers.empty())
      return trace("not saving the leading includes: they do not stand alone");
    const ArrayRef<Decl *> All = Held.Declarations;
    const std::vector<Decl *> Ordered = whereOrderMatters(All.take_front(Parsed), Compiler),
                              Instantiated = whereOrderMatters(All.drop_front(Parsed), Compiler);
    detachSourceFile();

    SavedPreamble Saved;
    Saved.Counter = Compiler.getPreprocessor().getCounterValue();
    Saved.Inputs = Files.Seen;
    Saved.Headers = ArrayRef(Dependencies.Headers).drop_front();
    Saved.Spellings = changedSpellings();
    llvm::append_range(Saved.Offsets, Wanted.Leading.Offsets);

    Writer.WriteAST(&S, "", nullptr, "");
    Saved.Ast = StringRef(Ast.data(), Ast.size());
    const auto Identify = [&](const auto &Declarations, std::vector<std::uint64_t> &Ids) {
      for (const Decl *D : Declarations)
        if (Writer.wasDeclEmitted(D))
          Ids.push_back(Writer.getDeclID(D).getRawValue());
    };
    Identify(Ordered, Saved.Ordered);
    Identify(Instantiated, Saved.Instantiated);
    Identify(S.UnusedPrivateFields, Saved.UnusedFields);
    Entry->commit(Saved.encode());
  }

  const Preamble &Wanted;
  CompilerInstance &Compiler;
  WatchedFiles &Files;

  SmallVector<char, 0> Ast;
  llvm::BitstreamWriter Stream{Ast};
  ASTWriter Writer;
  HeaderList Dependencies;
  /// For each pending instantiation, whether it was asked for while a system header was read.
  std::vector<bool> AskedBySystem;
  bool InSystemHeader = false;
  int PushedMacros = 0, PushedWarnings = 0;
  /// Why the leading includes cannot be saved.
  StringRef Flaw;
  bool Passed = false;

  std::optional<cache::Draft> Entry;
  /// Zero in the child itself.
  pid_t Child = -1;
  Scope *FileScope = nullptr;
  SrcMgr::ContentCache Detached;
};

} // namespace

std::unique_ptr<ParseListener> savePreamble(const Preamble &Wanted, CompilerInstance &Compiler,
                                            WatchedFiles &Files) {
  return std::make_unique<Saver>(Wanted, Compiler, Files);
}

} // namespace cxo
