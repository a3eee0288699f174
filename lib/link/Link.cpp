#include "link/Link.h"

#include "ir/Reach.h"
#include "ir/Source.h"
#include "link/Inputs.h"
#include "object/Image.h"
#include "pipeline/CachedImage.h"
#include "pipeline/Stage.h"
#include "support/Error.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Module.h"

#include <list>
#include <map>

using namespace llvm;

namespace cxo {
namespace {

/// The source files that one image draws on. Each image has its own, since it consumes them.
class Sources {
public:
  explicit Sources(const LinkInputs &Inputs) : Inputs(Inputs) {}

  /// The files that were compiled into `Object`: several after `ld -r`.
  std::list<SourceModule> &filesOf(const InputObject &Object) {
    const auto [Known, IsNew] = Files.try_emplace(&Object);
    if (Error Failure = IsNew ? read(Object, Known->second) : Error::success())
      Problem = "cannot use '" + Object.Name + "': " + toString(std::move(Failure));
    return Known->second;
  }

  SourceModule *definerOf(StringRef Symbol) {
    const InputObject *Object = Inputs.definerOf(GlobalValue::dropLLVMManglingEscape(Symbol));
    if (!Object)
      return nullptr;
    SourceModule *Found = nullptr;
    for (SourceModule &File : filesOf(*Object))
      if (const GlobalValue *G = File.IR->getNamedValue(Symbol);
          G && !G->isDeclarationForLinker() && !G->hasLocalLinkage() &&
          (!Found || !G->isWeakForLinker()))
        Found = &File;
    return Found;
  }

  /// An object that could not be read, and why.
  std::string Problem;

private:
  Error read(const InputObject &Object, std::list<SourceModule> &Opened) {
    Expected<std::string> Section = Object.payloadSection();
    if (!Section)
      return Section.takeError();
    Expected<std::vector<Payload>> Payloads = readPayloads(*Section);
    if (!Payloads)
      return Payloads.takeError();
    for (const Payload &Each : *Payloads) {
      if (Error Failure = Each.bitcode().moveInto(Bitcodes.emplace_back()))
        return Failure;
      Expected<SourceModule> File =
          openSource({Bitcodes.back(), Object.Name}, Each.FileId, Context);
      if (!File)
        return File.takeError();
      Opened.push_back(std::move(*File));
    }
    return Error::success();
  }

  const LinkInputs &Inputs;
  std::list<std::string> Bitcodes;
  LLVMContext Context;
  std::map<const InputObject *, std::list<SourceModule>> Files;
};

/// The file whose kernels are to be finished, and the others of the link.
class LinkedSources : public ImageSources {
public:
  LinkedSources(const LinkInputs &Inputs, const InputObject &Object, StringRef FileId)
      : Inputs(Inputs), Object(Object), FileId(FileId), Open(Inputs) {}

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

  const std::string &problem() const { return Open->Problem; }

private:
  const LinkInputs &Inputs;
  const InputObject &Object;
  StringRef FileId;
  std::optional<Sources> Open;
  bool Used = false;
};

Error finishImage(const InputObject &Object, StringRef FileId, LinkInputs &Inputs,
                  LinkAdditions &Added, Observer *Watcher) {
  LinkedSources Files(Inputs, Object, FileId);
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
        if (Info && Used && Used->isDeclaration() && Definer && Definer->Taken &&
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
  return Added;
}

} // namespace cxo
