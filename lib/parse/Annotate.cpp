// Copies what the device stages need from the AST to the IR, while Clang still has both.
#include "foreign/DeviceFunction.h"
#include "ir/Host.h"
#include "ir/KernelInfo.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "parse/Launches.h"
#include "parse/Parse.h"
#include "parse/Report.h"

#include "clang/AST/Attr.h"
#include "clang/AST/Expr.h"
#include "clang/AST/GlobalDecl.h"
#include "clang/Basic/SourceManager.h"
#include "clang/CodeGen/CGFunctionInfo.h"
#include "clang/CodeGen/CodeGenABITypes.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"

#include <dlfcn.h>

using namespace clang;

namespace cxo {
namespace {

bool isInSystemLibraries(StringRef Symbol) {
  static const std::vector<void *> Libraries = [] {
    std::vector<void *> Opened;
    for (const char *Name : host::SystemLibraries)
      if (void *Handle = dlopen(Name, RTLD_LAZY))
        Opened.push_back(Handle);
    return Opened;
  }();
  const std::string Name = Symbol.str();
  return llvm::any_of(Libraries, [&](void *Handle) { return dlsym(Handle, Name.c_str()); });
}

/// A program's own allocator is for the host's memory.
bool managesHeap(StringRef Symbol) {
  return Symbol.ends_with("alloc") || Symbol.ends_with("memalign") || Symbol == "free" ||
         llvm::is_contained({"_Znw", "_Zna", "_Zdl", "_Zda"}, Symbol.take_front(4));
}

/// Only such code gains from constants.
bool loopsOrDivides(llvm::GlobalValue *G) {
  auto *F = dyn_cast<llvm::Function>(G);
  if (!F || F->isDeclaration())
    return false;
  return !blocksInCycles(*F).empty() || any_of(instructions(*F), [](llvm::Instruction &I) {
    return I.isIntDivRem() && !isa<llvm::Constant>(I.getOperand(1));
  });
}

bool isTargetQuery(const FunctionDecl &F) {
  const auto *Inner = dyn_cast<NamespaceDecl>(F.getDeclContext());
  return Inner && Inner->getName() == "target" &&
         Inner->getQualifiedNameAsString() == "cxo::target";
}

class Annotator {
public:
  Annotator(llvm::Module &M, CodeGenerator &Generator, ASTContext &Context)
      : M(M), Generator(Generator), Context(Context), Sources(Context.getSourceManager()) {}

  void run() {
    for (llvm::Function &F : M)
      annotate(F);
    for (llvm::GlobalVariable &Var : M.globals()) {
      const auto *Declared = dyn_cast_or_null<VarDecl>(declarationOf(Var));
      if (Declared)
        annotateVariable(Var, *Declared);
      if (Var.isDeclarationForLinker() && belongsToSystem(Var, Declared))
        Var.addAttribute(mark::HostLibrary);
    }
    for (llvm::DIFile *File : LibraryFiles)
      M.getOrInsertNamedMetadata(mark::LibraryFiles)->addOperand(File);
    checkLaunches();
    expectLaunches();
    dropOwnAnnotations();
  }

private:
  const Decl *declarationOf(const llvm::GlobalValue &G) {
    if (const Decl *Found = Generator.GetDeclForMangledName(G.getName()))
      return Found;
    return StaticLocals.lookup(G.getName());
  }

  bool belongsToSystem(const llvm::GlobalValue &G, const Decl *Declared) const {
    const auto *F = dyn_cast_or_null<FunctionDecl>(Declared);
    const bool DeclaredBySystem =
        !Declared || (F && F->getBuiltinID()) || any_of(Declared->redecls(), [&](const Decl *D) {
          return D->isImplicit() || Sources.isInSystemHeader(D->getLocation());
        });
    return DeclaredBySystem && isInSystemLibraries(G.getName());
  }

  /// Installed libraries count even when -I names their folder.
  bool isLibrary(SourceLocation Where) const {
    const StringRef File = Sources.getFilename(Sources.getExpansionLoc(Where));
    return Sources.isInSystemHeader(Where) || File.starts_with("/usr/include/") ||
           File.starts_with("/usr/local/include/");
  }

  void annotate(llvm::Function &F) {
    if (StringRef Rest = F.getName(); Rest.consume_front("llvm.nvvm.")) {
      F.setName((mark::NvvmPrefix + Rest).str());
      for (llvm::Argument &Arg : F.args())
        Arg.removeAttr(llvm::Attribute::ImmArg);
      return;
    }
    if (F.isIntrinsic())
      return;
    const auto *Declared = dyn_cast_or_null<FunctionDecl>(declarationOf(F));
    if (F.isDeclarationForLinker() && belongsToSystem(F, Declared))
      F.addFnAttr(mark::HostLibrary);
    if (Declared && attributeOf(*Declared->getMostRecentDecl(), "device_function"))
      F.addFnAttr(mark::DeviceFunction);
    // Clang leaves it off a function that it first declared for its own use, as `std::terminate`.
    if (Declared && Declared->isNoReturn())
      F.setDoesNotReturn();
    if (F.isDeclaration())
      return;
    if (F.hasExternalLinkage() && !managesHeap(F.getName()) && isInSystemLibraries(F.getName()))
      F.addFnAttr(mark::Replacement);
    if (F.hasFnAttribute(llvm::Attribute::NoInline) &&
        !(Declared && Declared->hasAttr<NoInlineAttr>()))
      F.addFnAttr(mark::Inlinable);
    if (!Declared)
      return;

    if (isTargetQuery(*Declared))
      for (llvm::Instruction &I : instructions(F))
        if (calleeName(I).starts_with("__cxo_arch"))
          cast<llvm::CallBase>(I).addFnAttr(
              llvm::Attribute::get(M.getContext(), mark::TargetQuery));
    if (const QualType Pointee = Declared->getReturnType()->getPointeeType();
        !Pointee.isNull() && Pointee.isConstant(Context))
      F.addFnAttr(mark::ReturnsConst);
    if (const Stmt *Body = Declared->getBody()) {
      const bool Library = isLibrary(Body->getBeginLoc());
      if (Library && F.getSubprogram())
        LibraryFiles.insert(F.getSubprogram()->getFile());
      readBody(*Body, F, Library);
    }
    if (attributeOf(*Declared, "kernel") && !F.hasAvailableExternallyLinkage())
      annotateKernel(F, *Declared);
  }

  /// A loop, since a long expression nests deeper than the stack allows.
  void readBody(const Stmt &Body, llvm::Function &F, bool Library) {
    for (SmallVector<const Stmt *, 32> Stack = {&Body}; !Stack.empty();) {
      const Stmt *Next = Stack.pop_back_val();
      if (!Library)
        Launches.note(*Next);
      if (const auto *Declarations = dyn_cast<DeclStmt>(Next))
        for (const Decl *D : Declarations->decls())
          if (const auto *Var = dyn_cast<VarDecl>(D))
            readLocal(*Var, Library);
      if (const auto *Operator = dyn_cast<BinaryOperator>(Next);
          Operator && Operator->hasStoredFPFeatures()) {
        const FPOptionsOverride Pragmas = Operator->getStoredFPFeatures();
        if (Pragmas.hasFPContractModeOverride() &&
            Pragmas.getFPContractModeOverride() == LangOptions::FPM_Off)
          F.addFnAttr(mark::Unfused);
      }
      for (const Stmt *Child : Next->children())
        if (Child)
          Stack.push_back(Child);
    }
  }

  void readLocal(const VarDecl &Var, bool Library) {
    if (Var.isStaticLocal())
      StaticLocals[Generator.GetMangledName(GlobalDecl(&Var))] = &Var;
    else if (!Library && !Var.hasExternalStorage())
      checkSharedVariable(Var);
  }

  void annotateKernel(llvm::Function &F, const FunctionDecl &Declared) {
    std::optional<KernelInfo> Info = checkKernel(Declared);
    if (!Info)
      return;
    Info->Index = Kernels.size();
    Info->ExternC = Declared.isExternC();
    const CodeGen::CGFunctionInfo &Abi = CodeGen::arrangeFreeFunctionType(
        Generator.CGM(), Context.getCanonicalType(Declared.getType()).getAs<FunctionProtoType>());
    for (const auto &[Index, Arg] : llvm::enumerate(Abi.arguments()))
      addPieces(*Info, Index, Arg.info);
    if (Info->Pieces.size() != F.arg_size())
      reportError(Context, Declared.getLocation(),
                  "kernel '%0' has a calling convention that cxo does not know")
          << Info->Name;
    storeKernelInfo(*Info, F);
    Kernels.emplace_back(&F, &Declared);
  }

  /// Other kernels are told nothing of their launches, so that a change of size in the host's code
  /// leaves their device code as it was.
  void expectLaunches() {
    if (Context.getDiagnostics().hasErrorOccurred())
      return;
    ReferenceGraph Graph;
    for (const auto &[F, Declared] : Kernels)
      if (any_of(Graph.reachableFrom({F}), loopsOrDivides))
        storeLaunches(Launches.launchesOf(*Declared), *F);
  }

  void addPieces(KernelInfo &Info, unsigned Param, const CodeGen::ABIArgInfo &Passing) const {
    if (Passing.isIndirect())
      Info.Pieces.push_back({Param, 0, true});
    if (!Passing.isDirect() && !Passing.isExtend())
      return;
    auto *Parts = dyn_cast<llvm::StructType>(Passing.getCoerceToType());
    if (!Parts || !Passing.isDirect() || !Passing.getCanBeFlattened()) {
      Info.Pieces.push_back({Param, Passing.getDirectOffset(), false});
      return;
    }
    for (const llvm::TypeSize Offset : M.getDataLayout().getStructLayout(Parts)->getMemberOffsets())
      Info.Pieces.push_back(
          {Param, Passing.getDirectOffset() + static_cast<unsigned>(Offset.getFixedValue()),
           false});
  }

  void checkLaunches() {
    for (const llvm::CallBase *Call : callsOf(M, "__cxo_descriptor")) {
      const auto *Launched = dyn_cast<llvm::GlobalValue>(Call->getArgOperand(0));
      const Decl *Declared = Launched ? declarationOf(*Launched) : nullptr;
      if (Declared && attributeOf(*Declared->getMostRecentDecl(), "kernel"))
        continue;
      const auto *Launcher = dyn_cast_or_null<FunctionDecl>(declarationOf(*Call->getFunction()));
      const SourceLocation Where =
          Launcher ? Launcher->getPointOfInstantiation() : SourceLocation();
      if (!Declared) {
        reportError(Context, Where, "a launch must name a function marked [[cxo::kernel]]");
        continue;
      }
      reportError(Context, Where, "%0 is launched, but it is not a kernel")
          << cast<NamedDecl>(Declared);
      reportNote(Context, Declared->getLocation(), "mark it [[cxo::kernel]] here");
    }
  }

  static bool isOwnAnnotation(const llvm::Value &Text) {
    const auto *Var = dyn_cast<llvm::GlobalVariable>(&Text);
    const auto *Bytes = Var ? dyn_cast<llvm::ConstantDataArray>(Var->getInitializer()) : nullptr;
    return Bytes && Bytes->getAsString().starts_with("cxo.");
  }

  /// They would keep functions alive and parameters in memory, and no later stage reads them.
  void dropOwnAnnotations() {
    for (llvm::Function &F : M)
      if (F.getIntrinsicID() == llvm::Intrinsic::var_annotation)
        for (llvm::User *Call : make_early_inc_range(F.users()))
          if (isOwnAnnotation(*Call->getOperand(1)))
            cast<llvm::Instruction>(Call)->eraseFromParent();

    llvm::GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
    if (!List)
      return;
    SmallVector<llvm::Constant *> Kept;
    for (llvm::Value *Entry : List->getInitializer()->operand_values())
      if (!isOwnAnnotation(*cast<llvm::Constant>(Entry)->getOperand(1)))
        Kept.push_back(cast<llvm::Constant>(Entry));
    if (Kept.empty())
      return List->eraseFromParent();
    auto *Type = llvm::ArrayType::get(Kept.front()->getType(), Kept.size());
    List->replaceInitializer(llvm::ConstantArray::get(Type, Kept));
  }

  llvm::Module &M;
  CodeGenerator &Generator;
  ASTContext &Context;
  const SourceManager &Sources;
  llvm::StringMap<const VarDecl *> StaticLocals;
  llvm::SetVector<llvm::DIFile *> LibraryFiles;
  std::vector<std::pair<llvm::Function *, const FunctionDecl *>> Kernels;
  LaunchReader Launches;
};

} // namespace

void annotateModule(llvm::Module &M, CodeGenerator &Generator, ASTContext &Context) {
  Annotator(M, Generator, Context).run();
}

} // namespace cxo
