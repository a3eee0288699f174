#include "compile/CodeOrder.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/Mangle.h"
#include "clang/CodeGen/BackendUtil.h"
#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/MultiplexConsumer.h"

using namespace clang;

namespace cxo {
namespace {

enum class Role : std::uint8_t { None, OnDemand, Ordered };

class Roles {
public:
  explicit Roles(CompilerInstance &Compiler)
      : Context(Compiler.getASTContext()), Names(Context),
        Debug(Compiler.getCodeGenOpts().hasReducedDebugInfo()) {}

  Role of(const Decl &D) {
    if (isa<FunctionDecl, VarDecl>(D))
      return ofValue(cast<ValueDecl>(D));
    const bool ForDebugger = isa<UsingDecl, UsingEnumDecl, UsingDirectiveDecl, NamespaceAliasDecl,
                                 ClassTemplateSpecializationDecl>(D);
    return Debug || !ForDebugger ? Role::Ordered : Role::None;
  }

private:
  Role ofValue(const ValueDecl &D) {
    if (D.hasDefiningAttr() || isa<DecompositionDecl>(D) || Context.DeclMustBeEmitted(&D))
      return Role::Ordered;
    if (const auto *Var = dyn_cast<VarDecl>(&D)) {
      if (Var->isThisDeclarationADefinition() != VarDecl::Definition)
        return Role::None;
      // It keeps its place among the initialisers.
      if (Var->hasInit() && !Var->hasConstantInitialization())
        return Role::Ordered;
    } else if (!cast<FunctionDecl>(D).doesThisDeclarationHaveABody()) {
      return Role::None;
    }
    // Types with no name, such as `$_0`, are numbered as they are first met.
    return !D.isExternallyVisible() && StringRef(Names.getName(&D)).contains("$_") ? Role::Ordered
                                                                                   : Role::OnDemand;
  }

  ASTContext &Context;
  ASTNameGenerator Names;
  bool Debug;
};

class OrderingConsumer : public MultiplexConsumer {
public:
  OrderingConsumer(std::unique_ptr<ASTConsumer> Generator, CompilerInstance &Compiler,
                   ParseListener *Listener)
      : MultiplexConsumer(std::move(Generator)), Compiler(Compiler), Listener(Listener) {}

  void InitializeSema(Sema &S) override {
    MultiplexConsumer::InitializeSema(S);
    if (Listener)
      Listener->semaCreated(S);
  }

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group)
      hold(*D);
    return !Listener || !Listener->isAttempt() || !failed();
  }
  void HandleInlineFunctionDefinition(FunctionDecl *D) override { hold(*D); }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *D) override { hold(*D); }
  void HandleVTable(CXXRecordDecl *Class) override { Held.VTables.push_back(Class); }

  /// Precompiled declarations come this way when they are first needed, which may be at any time.
  void HandleInterestingDecl(DeclGroupRef Group) override {
    for (Decl *D : Group)
      if (!isa<FunctionDecl, VarDecl>(D) || D->isTemplated())
        continue;
      else if (Generating)
        offerLoaded(*D);
      else
        Loaded.push_back(D);
  }

  void HandleTranslationUnit(ASTContext &Context) override {
    if (Listener)
      Listener->afterParsing(Held);
    if (!failed())
      generate();
    MultiplexConsumer::HandleTranslationUnit(Context);
  }

private:
  bool failed() const { return Compiler.getDiagnostics().hasErrorOccurred(); }

  /// Goes into a declaration as far as Clang's generator does.
  void hold(Decl &D) {
    if (D.isTemplated())
      return;
    const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(&D);
    if (isa<FunctionDecl, VarDecl, FileScopeAsmDecl, PragmaCommentDecl, PragmaDetectMismatchDecl,
            ImportDecl, UsingDecl, UsingEnumDecl, UsingDirectiveDecl, NamespaceAliasDecl>(D) ||
        (Instance && Instance->getSpecializationKind() == TSK_ExplicitInstantiationDefinition))
      Held.Declarations.push_back(&D);
    if (isa<NamespaceDecl, LinkageSpecDecl, ExportDecl, CXXRecordDecl>(D))
      for (Decl *Member : cast<DeclContext>(&D)->decls())
        if (!isa<CXXRecordDecl>(D) || isa<VarDecl, CXXRecordDecl>(Member))
          hold(*Member);
  }

  void generate() {
    // Precompiled headers forget whether this built-in type's members were needed.
    if (auto *VaList = cast_or_null<TagDecl>(Compiler.getASTContext().getVaListTagDecl()))
      VaList->setCompleteDefinitionRequired();
    Sorter.emplace(Compiler);
    std::vector<Decl *> Ordered;
    for (Decl *D : Held.Declarations)
      if (const Role Found = Sorter->of(*D); Found == Role::Ordered)
        Ordered.push_back(D);
      else if (Found == Role::OnDemand)
        MultiplexConsumer::HandleTopLevelDecl(DeclGroupRef(D));
    if (Listener)
      Listener->complete(Ordered);

    Placed.insert_range(Ordered);
    Generating = true;
    for (Decl *D : Loaded)
      offerLoaded(*D);
    for (Decl *D : Ordered)
      MultiplexConsumer::HandleTopLevelDecl(DeclGroupRef(D));
    for (CXXRecordDecl *Class : Held.VTables)
      MultiplexConsumer::HandleVTable(Class);
  }

  void offerLoaded(Decl &D) {
    if (!Placed.contains(&D) &&
        (Sorter->of(D) == Role::OnDemand || D.getASTContext().DeclMustBeEmitted(&D)))
      MultiplexConsumer::HandleInterestingDecl(DeclGroupRef(&D));
  }

  CompilerInstance &Compiler;
  ParseListener *Listener;
  HeldCode Held;
  std::vector<Decl *> Loaded;
  llvm::DenseSet<const Decl *> Placed;
  std::optional<Roles> Sorter;
  bool Generating = false;
};

class OrderedAction : public CodeGenAction {
public:
  OrderedAction(BackendAction Output, ParseListener *Listener)
      : CodeGenAction(Output), Listener(Listener) {}

private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef File) override {
    std::unique_ptr<ASTConsumer> Generator = CodeGenAction::CreateASTConsumer(Compiler, File);
    if (!Generator)
      return nullptr;
    return std::make_unique<OrderingConsumer>(std::move(Generator), Compiler, Listener);
  }

  void ExecuteAction() override {
    if (!Listener || Listener->beforeParsing())
      CodeGenAction::ExecuteAction();
  }

  ParseListener *Listener;
};

BackendAction outputOf(frontend::ActionKind Action) {
  switch (Action) {
  case frontend::EmitAssembly:
    return Backend_EmitAssembly;
  case frontend::EmitBC:
    return Backend_EmitBC;
  case frontend::EmitLLVM:
    return Backend_EmitLL;
  default:
    return Backend_EmitObj;
  }
}

} // namespace

std::vector<Decl *> whereOrderMatters(ArrayRef<Decl *> Declarations, CompilerInstance &Compiler) {
  Roles Sorter(Compiler);
  std::vector<Decl *> Ordered;
  llvm::copy_if(Declarations, std::back_inserter(Ordered),
                [&](const Decl *D) { return Sorter.of(*D) == Role::Ordered; });
  return Ordered;
}

bool canOrderCode(const CompilerInstance &Compiler, ArrayRef<std::string> Args) {
  static constexpr std::array Obstacles = {"-fmodule",
                                           "-fprebuilt-module",
                                           "-include-pch",
                                           "-chain-include",
                                           "-fopenmp",
                                           "-fopenacc",
                                           "-fsycl",
                                           "-fms-",
                                           "-fdelayed-template-parsing",
                                           "-fincremental-",
                                           "-load",
                                           "-add-plugin",
                                           "-femit-all-decls",
                                           "-fkeep-",
                                           "-fcoverage-mapping",
                                           "-debug-info-macro",
                                           "-dwarf-ext-refs",
                                           "-debug-info-kind=unused-types"};
  const InputKind Input = Compiler.getFrontendOpts().DashX;
  return Input.getLanguage() == Language::CXX && Input.getFormat() == InputKind::Source &&
         llvm::none_of(Args, [](StringRef Arg) {
           return llvm::any_of(Obstacles, [&](StringRef Start) { return Arg.starts_with(Start); });
         });
}

std::unique_ptr<CodeGenAction> makeOrderedAction(const CompilerInstance &Compiler,
                                                 ParseListener *Listener) {
  return std::make_unique<OrderedAction>(outputOf(Compiler.getFrontendOpts().ProgramAction),
                                         Listener);
}

} // namespace cxo
