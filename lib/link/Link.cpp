#include "link/Link.h"

#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "link/Sources.h"
#include "object/Image.h"
#include "pipeline/CachedImage.h"
#include "pipeline/Stage.h"
#include "support/Error.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cxo {
namespace {

/// The file whose kernels are to be finished, and the others of the link.
class LinkedSources : public ImageSources {
public:
  LinkedSources(const LinkInputs &Inputs, const InputObject &Object, StringRef FileId,
                ArrayRef<ForeignFile> Foreign)
      : Inputs(Inputs), Object(Object), FileId(FileId), Foreign(Foreign), Open(Inputs) {}

  /// Null if it is missing.
  SourceModule *own() {
    for (SourceModule &File : Open->filesOf(Object))
      if (File.FileId == FileId)
        return &File;
    return nullptr;
  }

  SourceModule &open() override {
    if (std::exchange(Used, true))
      Open.emplace(Inputs);
    return *own();
  }
  bool hasOtherFiles() const override { return true; }
  SourceModule *definerOf(StringRef Symbol) override { return Open->definerOf(Symbol); }
  ArrayRef<ForeignFile> foreignFiles() const override { return Foreign; }

  const std::string &problem() const { return Open->Problem; }

private:
  const LinkInputs &Inputs;
  const InputObject &Object;
  StringRef FileId;
  ArrayRef<ForeignFile> Foreign;
  std::optional<Sources> Open;
  bool Used = false;
};

Error finishImage(const InputObject &Object, StringRef FileId, LinkInputs &Inputs,
                  LinkAdditions &Added, Observer *Watcher) {
  Expected<std::vector<ForeignFile>> Foreign = Inputs.foreignFiles();
  if (!Foreign)
    return Foreign.takeError();
  LinkedSources Files(Inputs, Object, FileId, *Foreign);
  const SourceModule *Own = Files.own();
  if (!Files.problem().empty())
    return failure(Files.problem());
  if (!Own)
    return failure("'" + Object.Name + "' has kernels to finish, but has lost its section '" +
                   PayloadSection +
                   "'\nhelp: compile it again, and strip only what has been linked");

  const std::string File = Own->IR->getSourceFileName();
  const ImageBitcode Made = makeImage(Files, Watcher);
  if (!Files.problem().empty())
    return failure(Files.problem());
  append_range(Added.Diagnostics, Made.Diagnostics);
  if (Made.Bitcode.empty())
    return Error::success();

  Stage Emit(Watcher, File, "object");
  LLVMContext Context;
  const std::unique_ptr<Module> Image = Made.read(Context);
  for (const GlobalVariable &Var : Image->globals())
    if (Var.isDeclaration()) {
      Added.Required.push_back(Var.getName().str());
      Inputs.require(Var.getName());
    }
  Added.Objects.push_back(emitImageObject(*Image));
  Emit.show("symbols", "symbols.txt", [&] { return describeSymbols(Added.Objects.back()); });
  Emit.finish();
  return Error::success();
}

/// A kernel that was finished with its own file has cxo's version of each library function.
void refuseReplaced(const InputObject &Object, const LinkInputs &Inputs,
                    const StringSet<> &FinishedHere, LinkAdditions &Added) {
  Sources Open(Inputs);
  for (const SourceModule &File : Open.filesOf(Object)) {
    if (FinishedHere.contains(File.FileId))
      continue;
    ReferenceGraph Graph;
    for (Function &F : *File.IR) {
      const std::optional<KernelInfo> Info = loadKernelInfo(F);
      for (const std::string &Name : Inputs.replaced()) {
        Function *Used = File.IR->getFunction(Name);
        const InputObject *Definer = Inputs.definerOf(Name);
        if (Info && Used && Used->isDeclaration() && Definer && Definer->isTaken() &&
            Graph.reachableFrom({&F}).contains(Used))
          Added.Diagnostics.push_back(
              {Severity::Error,
               Info->Where,
               "kernel '" + Info->Name + "' calls the library's '" + readableName(Name) +
                   "', but the host would call the program's own, from another file",
               {{{},
                 "give the program's function another name, or define it in the kernel's file"}}});
      }
    }
  }
}

/// Host code may keep a function that only kernels call, and with it a call of CUDA's code.
void stubDeviceFunctions(LinkInputs &Inputs, LinkAdditions &Added) {
  LLVMContext Context;
  Module Stubs("stubs", Context);
  IRBuilder<> B(Context);
  for (const std::string &Name : Inputs.deviceFunctions()) {
    if (Inputs.definerOf(Name) || Stubs.getFunction(Name))
      continue;
    Function *Stub = Function::Create(FunctionType::get(B.getVoidTy(), false),
                                      GlobalValue::WeakAnyLinkage, Name, Stubs);
    Stub->setVisibility(GlobalValue::HiddenVisibility);
    B.SetInsertPoint(BasicBlock::Create(Context, "", Stub));
    emitCall(B, "cxo_host_misuse", B.getVoidTy(),
             {B.CreateGlobalString("the CUDA function '" + Name + "'")});
    B.CreateUnreachable();
  }
  if (!Stubs.empty())
    Added.Objects.push_back(emitImageObject(Stubs));
}

} // namespace

Expected<LinkAdditions> finishKernels(ArrayRef<std::string> LinkerArguments, Observer *Watcher) {
  LinkInputs Inputs(LinkerArguments);
  LinkAdditions Added;
  StringSet<> Finished;
  // Finishing an image can take more members from archives.
  for (std::size_t Next = 0; Next < Inputs.taken().size(); ++Next) {
    const InputObject &Object = *Inputs.taken()[Next];
    for (StringRef Symbol : Object.Undefined)
      if (!Inputs.definerOf(Symbol) && Symbol.consume_front(ImagePrefix) &&
          Finished.insert(Symbol).second)
        if (Error Failure = finishImage(Object, Symbol, Inputs, Added, Watcher))
          return Failure;
  }
  if (!Inputs.replaced().empty())
    for (const InputObject *Object : Inputs.taken())
      refuseReplaced(*Object, Inputs, Finished, Added);
  stubDeviceFunctions(Inputs, Added);
  return Added;
}

} // namespace cxo
