// The order of the steps that take a tile kernel to Tile IR.
#include "tile/Tiles.h"

#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Stage.h"
#include "tile/Steps.h"
#include "tile/Translator.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cxo {
namespace {

using namespace tile;

void requireAlignment(Function &Entry, const KernelInfo &Info) {
  IRBuilder<> B(&*Entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  // A lambda's entry point has the lines of a header.
  if (DISubprogram *Lines = Entry.getSubprogram()) {
    LLVMContext &Context = B.getContext();
    DIFile *File = DIFile::get(Context, Info.Where.File, Info.Where.Directory);
    B.SetCurrentDebugLocation(DILocation::get(Context, Info.Where.Line, 0,
                                              DILexicalBlockFile::get(Context, Lines, File, 0)));
  }
  for (const KernelSlice &Tensor : Info.Slices) {
    if (Tensor.Rank == 0)
      continue;
    KernelInfo One;
    One.Slices = {Tensor};
    Value *Holds = B.getTrue();
    for (const auto &[Part, Known] : alignmentFacts(One)) {
      Value *Given = loadPiece(B, Part);
      Given = Part.Size == 8 ? B.CreatePtrToInt(Given, B.getInt64Ty())
                             : B.CreateZExt(Given, B.getInt64Ty());
      Holds = B.CreateAnd({B.CreateIsNull(B.CreateAnd(Given, Known.Multiple - 1)),
                           B.CreateICmpUGE(Given, B.getInt64(Known.Least)),
                           B.CreateICmpULE(Given, B.getInt64(Known.Most)), Holds});
    }
    emitCall(B, "__cxo_precondition", B.getVoidTy(),
             {Holds, B.CreateGlobalString("[[cxo::tile_aligned]] asks that '" + Tensor.Name +
                                          "' be an aligned tensor")});
  }
}

/// Tile IR has none of the instructions that the headers choose by architecture.
void foldTarget(Module &M, Unit &U) {
  for (CallBase *Call : callsOf(M, "__cxo_arch_in"))
    replaceAndErase(*Call, ConstantInt::get(Call->getType(), 0));
  for (CallBase *Call : callsOf(M, "__cxo_uses"))
    Call->eraseFromParent();
  foldArchitecture(M, U);
}

/// Returns whether the kernel can fault.
bool prepare(Function &Entry, Unit &U) {
  splitWideAccesses(Entry);
  lowerScalarAccesses(Entry);
  normalizeLoops(Entry);
  const bool CanFault = reportFaults(Entry, U);
  orderAccesses(Entry, U.kernelOf(Entry).Info);
  runLlvmPasses(Entry, U, "mem2reg,instsimplify,adce");
  // A report that no check can lead to.
  for (BasicBlock &Block : Entry)
    ConstantFoldTerminator(&Block);
  removeUnreachableBlocks(Entry);
  return CanFault;
}

/// Adds an entry for aligned tensors, and then one for any.
void addJobs(Function &Entry, bool CanFault, const Facts &Useful, Unit &U, Stage &Lower,
             std::vector<TileJob> &Jobs) {
  const KernelInfo &Info = U.kernelOf(Entry).Info;
  SmallVector<Facts, 2> Choices = {Useful};
  if (!Useful.empty() && !Info.Tile->Aligned)
    Choices.emplace_back();
  for (const Facts &Assumed : Choices) {
    std::optional<Translation> Made = translate(Entry, Assumed, U);
    if (!Made)
      return;
    const StringRef Form = Assumed.empty() ? "any" : "aligned";
    Lower.show("Tile IR of " + Info.Name + ", for " + Form.str() + " tensors",
               "kernel" + std::to_string(Info.Index) + "-" + Form.str() + ".tile",
               [&] { return Made->Code.text(U.Options.LineInfo); });
    Jobs.push_back({{Info.Index, U.Device.Gpu->Number, CanFault, std::move(Made->Arguments), {}},
                    U.File,
                    Info.Name,
                    Made->Code.bytecode(U.Options.LineInfo),
                    Made->Code.bytecode(true),
                    Info.Where,
                    U.Options.OptLevel,
                    U.Options.LineInfo});
  }
}

} // namespace

void checkTileKernels(Module &M, Unit &U) {
  for (Function *Entry : entryPoints(M))
    if (const KernelInfo &Info = U.kernelOf(*Entry).Info; Info.Tile && Info.Tile->Aligned)
      requireAlignment(*Entry, Info);
  if (none_of(M, [](const Function &F) { return F.getName().starts_with(PureName); }))
    return;
  const DenseSet<const Function *> Tiled = functionsReaching(
      M, [](const Instruction &I) { return calleeName(I).starts_with(PureName); });
  for (Function *Entry : entryPoints(M))
    if (const KernelInfo &Info = U.kernelOf(*Entry).Info; !Info.Tile && Tiled.contains(Entry))
      U.report({Severity::Error,
                Info.Where,
                "kernel '" + Info.Name + "' uses tiles, but it is a kernel of threads",
                {{{},
                  "mark a function [[cxo::tile_kernel]], or launch a lambda with no "
                  "cxo::launch_config"}}});
}

bool keepKernels(Module &M, Unit &U, bool Tiles) {
  bool Changed = false;
  for (Function *Entry : entryPoints(M))
    if (U.kernelOf(*Entry).Info.Tile.has_value() != Tiles) {
      Entry->eraseFromParent();
      Changed = true;
    }
  if (Changed)
    removeUnreached(M);
  return !entryPoints(M).empty();
}

std::vector<TileJob> lowerTiles(const Module &Shared, Unit &U, Observer *Watcher) {
  Stage Lower(Watcher, U.File, "lower", U.Device.name());
  const std::unique_ptr<Module> Own = CloneModule(Shared);
  Module &M = *Own;
  keepKernels(M, U, true);
  // No later step calls the device library.
  for (Function &F : M)
    if (!F.isDeclaration() && !F.hasFnAttribute(mark::Entry))
      F.setLinkage(GlobalValue::InternalLinkage);
  foldTarget(M, U);
  lowerPrintfCalls(M);
  flatten(M, U);
  if (!Lower.run(M, U, {checkResidue}))
    return {};

  std::vector<std::tuple<Function *, bool, Facts>> Kernels;
  for (Function *Entry : entryPoints(M)) {
    Facts Useful = usefulFacts(*Entry, U.kernelOf(*Entry).Info);
    for (Instruction &I : make_early_inc_range(instructions(*Entry)))
      if (isa<AssumeInst>(I))
        I.eraseFromParent();
    Kernels.emplace_back(Entry, prepare(*Entry, U), std::move(Useful));
  }
  for (Function &F : M)
    if (!F.isDeclaration())
      expandIntrinsics(F);
  // The operation of a reduction runs both arms of each branch.
  for (Instruction *I : instructionsOf(M))
    if (!I->getFunction()->hasFnAttribute(mark::Entry) && !I->getParent()->isEntryBlock())
      guardDivision(*I);
  runLlvmPasses(M, U, "function(unreachableblockelim,loop-simplify,lcssa)");
  verify(M, "lowering tiles");
  Lower.show("IR of tile kernels", "tiles.ll", [&] {
    std::string Text;
    raw_string_ostream(Text) << M;
    return Text;
  });

  std::vector<TileJob> Jobs;
  for (const auto &[Entry, CanFault, Useful] : Kernels)
    addJobs(*Entry, CanFault, Useful, U, Lower, Jobs);
  Lower.finish();
  return Jobs;
}

} // namespace cxo
