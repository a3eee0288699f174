// Copies what kernels reach out of whole files, reading no function that they do not reach.
#include "extract/Extract.h"
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "support/Error.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Object/IRSymtab.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace cxo {
namespace {

/// Drops all that describes the file as a whole, and would clash when files are joined.
void dropFileProperties(Module &M) {
  M.setModuleInlineAsm("");
  for (NamedMDNode &Node : make_early_inc_range(M.named_metadata()))
    if (Node.getName() != "llvm.dbg.cu" && Node.getName() != mark::LibraryFiles)
      M.eraseNamedMetadata(&Node);
  M.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
  for (GlobalObject &G : M.global_objects()) {
    G.setComdat(nullptr);
    G.setSection("");
  }
  M.getComdatSymbolTable().clear();
}

/// Reports take names from line tables, which hold only the unqualified one.
void recordSymbols(Module &M) {
  for (const Function &F : M)
    if (DISubprogram *Lines = F.getSubprogram(); Lines && Lines->getLinkageName().empty())
      Lines->replaceLinkageName(MDString::get(M.getContext(), F.getName()));
}

/// Clang numbers literals such as `.str.12` across the file, so host code would rename them.
void renumberLiterals(Module &M) {
  std::vector<std::pair<GlobalVariable *, std::string>> Literals;
  for (GlobalVariable &Var : M.globals()) {
    if (!Var.hasPrivateLinkage() || !Var.isConstant() || Var.hasAttribute(mark::SourceName))
      continue;
    const StringRef Stem = Var.getName().rtrim("0123456789");
    Literals.emplace_back(&Var, Stem.ends_with(".") ? Stem.drop_back() : Var.getName());
    Var.setName("");
  }
  for (const auto &[Var, Name] : Literals)
    Var->setName(Name);
}

/// Clang places a function where it is first used, so host code would move those that both use.
void sortSharedFunctions(Module &M) {
  std::vector<Function *> Shared;
  for (Function &F : M)
    if ((F.isDeclarationForLinker() || F.hasLinkOnceLinkage()) && !F.hasFnAttribute(mark::Kernel))
      Shared.push_back(&F);
  sort(Shared, [](const Function *A, const Function *B) { return A->getName() < B->getName(); });
  for (Function *F : Shared)
    M.getFunctionList().splice(M.end(), M.getFunctionList(), F->getIterator());
}

void trim(SourceModule &Source, const GlobalSet &Keep) {
  Module &M = *Source.IR;
  keepOnly(M, Keep);
  dropFileProperties(M);
  recordSymbols(M);
  renumberLiterals(M);
  sortSharedFunctions(M);
  for (GlobalVariable &Var : M.globals()) {
    if (Var.hasLocalLinkage() && !Source.FileId.empty())
      Var.addAttribute(mark::HostSymbol, exposedName(Var, Source.FileId));
    // Joining files must neither rename nor drop a function that only a mark names.
    if (const auto Name = markOf(Var, mark::Initialiser)) {
      const std::string Unique = (*Name + "." + Source.FileId).str();
      Function *Initialiser = M.getFunction(*Name);
      Initialiser->setName(Unique);
      Initialiser->setLinkage(GlobalValue::WeakODRLinkage);
      Var.addAttribute(mark::Initialiser, Unique);
    }
  }
  // The linker leaves out what is discardable unless something already linked refers to it.
  for (GlobalValue &G : M.global_values())
    if (G.hasLinkOnceODRLinkage())
      G.setLinkage(GlobalValue::WeakODRLinkage);
}

void resolveAliases(Module &M) {
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases())) {
    Alias.replaceAllUsesWith(Alias.getAliasee());
    Alias.eraseFromParent();
  }
}

/// Whether `Found`, in another file, is what `G` stands for.
bool defines(const GlobalValue &Found, const GlobalValue &G) {
  return !markOf(G, mark::HostLibrary) || markOf(Found, mark::Replacement);
}

/// Asks the library's symbol table, if it has one, which is far quicker than opening its module.
bool mayOffer(MemoryBufferRef Library, const Module &M) {
  const std::optional<BitcodeFileContents> Parts =
      expectedToOptional(getBitcodeFileContents(Library));
  if (!Parts || Parts->Symtab.empty())
    return true;
  const std::optional<irsymtab::FileContents> Table =
      expectedToOptional(irsymtab::readBitcode(*Parts));
  if (!Table)
    return true;
  for (const irsymtab::Reader::SymbolRef &Symbol : Table->TheReader.symbols())
    if (!Symbol.isUndefined() && Symbol.isGlobal())
      if (const GlobalValue *G = M.getNamedValue(Symbol.getIRName());
          G && G->isDeclarationForLinker())
        return true;
  return false;
}

} // namespace

Error joinModules(Module &Into, std::unique_ptr<Module> From) {
  From->setTargetTriple(Into.getTargetTriple());
  From->setDataLayout(Into.getDataLayout());
  std::string Problems;
  std::unique_ptr<DiagnosticHandler> Previous = Into.getContext().getDiagnosticHandler();
  Into.getContext().setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
  Into.getContext().setDiagnosticHandlerCallBack(
      [](const DiagnosticInfo *Info, void *Text) {
        raw_string_ostream Out(*static_cast<std::string *>(Text));
        DiagnosticPrinterRawOStream Printer(Out);
        Info->print(Printer);
      },
      &Problems);
  const std::string Name = From->getSourceFileName();
  const bool Failed = Linker::linkModules(Into, std::move(From));
  Into.getContext().setDiagnosticHandler(std::move(Previous));
  return Failed ? failure("cannot join '" + Name + "' to the kernels that use it: " + Problems)
                : Error::success();
}

Expected<SourceModule> openSource(MemoryBufferRef Bitcode, StringRef FileId, LLVMContext &Context) {
  initialiseLlvm();
  Expected<std::unique_ptr<Module>> IR = getLazyBitcodeModule(Bitcode, Context);
  if (!IR)
    return failure("cannot read the bitcode in '" + Bitcode.getBufferIdentifier() +
                   "': " + toString(IR.takeError()));
  return SourceModule{std::move(*IR), FileId.str()};
}

Expected<std::unique_ptr<Module>>
extractReachable(SourceModule &First, ArrayRef<GlobalValue *> Roots, SourceFinder Find) {
  ReferenceGraph Graph;
  MapVector<SourceModule *, GlobalSet> Kept;
  Kept[&First];
  std::vector<std::pair<SourceModule *, GlobalValue *>> Queue;
  const auto Reach = [&](SourceModule *Source, GlobalValue *G) {
    if (G && Kept[Source].insert(G))
      Queue.emplace_back(Source, G);
  };
  for (GlobalValue *Root : Roots)
    Reach(&First, Root);
  while (!Queue.empty()) {
    const auto [Source, G] = Queue.back();
    Queue.pop_back();
    for (GlobalValue *Referenced : Graph.referencesOf(*G))
      Reach(Source, Referenced);
    if (Find && (G->isDeclarationForLinker() || G->isInterposable()))
      if (SourceModule *Other = Find(G->getName()))
        if (GlobalValue *Found = Other->IR->getNamedValue(G->getName()); defines(*Found, *G))
          Reach(Other, Found);
  }

  for (auto &[Source, Keep] : Kept) {
    trim(*Source, Keep);
    if (Source == &First)
      continue;
    // Another file's kernel is just a function here.
    for (Function &F : *Source->IR)
      F.removeFnAttr(mark::Kernel);
    if (Error Failure = joinModules(*First.IR, std::move(Source->IR)))
      return Failure;
  }
  resolveAliases(*First.IR);
  return std::move(First.IR);
}

Expected<bool> linkLibrary(Module &M, const std::string &Path,
                           function_ref<void(Module &)> Prepare) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  if (!File)
    return failure("cannot read '" + Path + "': " + File.getError().message());
  if (!mayOffer(**File, M))
    return false;
  Expected<SourceModule> Library = openSource(**File, "", M.getContext());
  if (!Library)
    return Library.takeError();

  // What `M` defines, the library's own code must use too.
  const auto DefinedHere = [&](const GlobalValue &G) {
    const GlobalValue *Here = G.hasLocalLinkage() ? nullptr : M.getNamedValue(G.getName());
    return Here && !Here->hasLocalLinkage() && !Here->isDeclarationForLinker();
  };
  std::vector<GlobalValue *> Wanted;
  for (const GlobalValue &G : M.global_values())
    if (GlobalValue *Offered = Library->IR->getNamedValue(G.getName());
        G.isDeclarationForLinker() && Offered && !Offered->isDeclarationForLinker() &&
        !Offered->hasLocalLinkage())
      Wanted.push_back(Offered);
  if (Wanted.empty())
    return false;

  const GlobalSet Keep = ReferenceGraph().reachableFrom(
      Wanted, [&](GlobalValue &G) { return isa<GlobalObject>(G) && DefinedHere(G); });
  for (GlobalValue *G : Keep) {
    if (!DefinedHere(*G))
      continue;
    if (auto *F = dyn_cast<Function>(G)) {
      F->deleteBody();
    } else if (auto *Var = dyn_cast<GlobalVariable>(G)) {
      Var->setInitializer(nullptr);
      Var->setLinkage(GlobalValue::ExternalLinkage);
    } else {
      G->setLinkage(GlobalValue::InternalLinkage);
    }
  }
  trim(*Library, Keep);
  Prepare(*Library->IR);
  if (Error Failure = joinModules(M, std::move(Library->IR)))
    return Failure;
  resolveAliases(M);
  return true;
}

} // namespace cxo
