#include "link/Emit.h"

#include "ir/KernelInfo.h"
#include "ir/Marks.h"
#include "ir/Options.h"
#include "link/Sources.h"
#include "support/Error.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace cxo {
namespace {

/// The kernels and the functions to emit, by symbol.
struct Roots {
  MapVector<std::string, std::optional<KernelInfo>, std::map<std::string, unsigned>> Found;
  /// The first file that has one.
  SourceModule *First = nullptr;
  /// Their declarations there.
  std::vector<GlobalValue *> Declared;

  void add(Function &F, SourceModule &File) {
    if (!Found.insert({F.getName().str(), loadKernelInfo(F)}).second)
      return;
    First = First ? First : &File;
    Declared.push_back(cast<GlobalValue>(
        First->IR->getOrInsertFunction(F.getName(), F.getFunctionType()).getCallee()));
  }
};

Roots findRoots(const LinkInputs &Inputs, Sources &Open) {
  Roots All;
  for (const InputObject *Object : Inputs.taken()) {
    for (SourceModule &File : Open.filesOf(*Object)) {
      for (Function &F : *File.IR)
        if (!F.hasLocalLinkage() && loadKernelInfo(F))
          All.add(F, File);
      for (GlobalValue *Exported : exportedFunctions(*File.IR))
        All.add(*cast<Function>(Exported), File);
    }
  }
  return All;
}

} // namespace

Expected<EmittedCode> emitDeviceCode(ArrayRef<std::string> LinkerArguments, EmitKind Kind,
                                     ArchList Archs) {
  const LinkInputs Inputs(LinkerArguments, /*Always=*/true);
  Expected<std::vector<ForeignFile>> Foreign = Inputs.foreignFiles();
  if (!Foreign)
    return Foreign.takeError();
  Sources Open(Inputs);
  Roots All = findRoots(Inputs, Open);
  if (!Open.Problem.empty())
    return failure(Open.Problem);
  if (!All.First)
    return failure("there is nothing to emit: no kernel that other files can name, and no "
                   "definition of a [[cxo::device_function]]");

  DeviceOptions Options = loadOptions(*All.First->IR);
  Options.Archs = std::move(Archs);
  Options.Archs.Cpu = Options.Sanitize = false;
  SourceModule Whole{nullptr, All.First->FileId};
  if (Error Failure = extractReachable(*All.First, All.Declared, [&](StringRef Symbol) {
                        return Open.definerOf(Symbol);
                      }).moveInto(Whole.IR))
    return Failure;
  if (!Open.Problem.empty())
    return failure(Open.Problem);

  storeOptions(Options, *Whole.IR);
  unsigned Count = 0;
  for (Function &F : *Whole.IR) {
    F.removeFnAttr(mark::Kernel);
    if (std::optional<KernelInfo> Info = All.Found.lookup(F.getName().str())) {
      Info->Index = Count++;
      Info->ExternC = true;
      storeKernelInfo(*Info, F);
    }
  }
  return compileForOthers(Whole, *Foreign, Kind);
}

} // namespace cxo
