// The order of the stages and of their passes.
#include "pipeline/Pipeline.h"

#include "cubin/Cubin.h"
#include "foreign/Imports.h"
#include "foreign/JitLink.h"
#include "ir/ArchMatch.h"
#include "ir/LlvmPasses.h"
#include "object/Image.h"
#include "pipeline/Kernels.h"
#include "pipeline/Stage.h"
#include "ptx/Ptx.h"
#include "tile/Tiles.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <future>

using namespace llvm;

namespace cxo {
namespace {

/// What `native` means on a machine with no GPU.
constexpr GpuArch LowestNative = {80, 0};

/// The architectures that `native` may stand for, the best first.
Expected<std::vector<GpuArch>> nativeChoices() {
  Expected<std::optional<GpuArch>> Local = localGpuArch();
  if (!Local)
    return Local.takeError();
  std::vector<GpuArch> Choices;
  for (const GpuArch Arch : knownGpuArchs())
    if (*Local ? Arch.Number == (*Local)->Number && Arch.Suffix != 'f' : Arch >= LowestNative)
      Choices.push_back(Arch);
  return Choices;
}

class Pipeline {
public:
  Pipeline(ArrayRef<ForeignFile> Foreign, std::optional<EmitKind> Emit, Observer *Watcher)
      : Foreign(Foreign), Emit(Emit), Imported(Foreign, Emit.has_value()), Watcher(Watcher) {}

  FinishedImage run(SourceModule &Source, SourceFinder OtherFiles) {
    FinishedImage Result;
    if (extract(Source, OtherFiles) && lowerForAnyDevice() && compileForGpus() && startTileiras() &&
        compileForCpu() && awaitGpuCode())
      Result.IR = buildImage(U, std::move(Code), Source.FileId, Shared->getContext());
    // The link step will give the warnings.
    if (!U.Pending || U.failed())
      Result.Diagnostics = std::move(U.Diagnostics);
    return Result;
  }

  EmittedCode emit(SourceModule &Whole) {
    if (extract(Whole, [](StringRef) -> SourceModule * { return nullptr; }) &&
        lowerForAnyDevice()) {
      warnOfTileKernels();
      compileForGpus();
    }
    return {U.failed() ? "" : std::move(Emitted), std::move(U.Diagnostics)};
  }

private:
  bool extract(SourceModule &Source, SourceFinder OtherFiles) {
    U.File = Source.IR->getSourceFileName();
    U.Options = loadOptions(*Source.IR);
    U.AtLink = static_cast<bool>(OtherFiles);
    Stage Extract(Watcher, U.File, "extract");
    std::vector<GlobalValue *> Kernels = chooseKernels(*Source.IR, U, Watcher);
    if (Emit)
      append_range(Kernels, exportedFunctions(*Source.IR));
    if (Kernels.empty() || !keep(extractReachable(Source, Kernels, OtherFiles).moveInto(Shared)))
      return false;
    Extract.show("reach", "reach.txt", [&] { return describeReach(*Shared); });
    Extract.show(*Shared);
    Extract.finish();
    return true;
  }

  bool lowerForAnyDevice() {
    Stage Lower(Watcher, U.File, "lower");
    Module &M = *Shared;
    if (Emit)
      addExportEntries(M, U);
    Lower.run(M, U, {createEntryPoints});
    // What the device library adds is host IR too, and may need more of the library.
    do {
      U.LibraryGrew = false;
      Lower.run(M, U,
                {dropHostAttributes, dropInstrumentation, lowerExceptions, lowerFaults,
                 runInitialisers, lowerPrintf, lowerMemoryCalls, lowerVariadics, lowerComputedGoto,
                 lowerX86Residue, lowerMathCalls, lowerLongDouble, lowerInt128, refuseUnsupported,
                 linkDeviceLibrary});
    } while (U.LibraryGrew);
    Lower.run(M, U,
              {mendMismatchedCalls, pruneVtables, replaceLongDoubleType, weakenRestrict,
               lowerByValue, lowerGlobals, internalize, setFloatFlags, splitChosenCopies,
               inlinePrimitives});
    checkTileKernels(M, U);
    const bool Succeeded = Lower.run(M, U, {liftPreconditions, dropChecks, applyUnrollHints});
    Lower.show(M);
    Lower.finish();
    return Succeeded;
  }

  /// Null if compilation cannot go on.
  std::unique_ptr<Module> lowerAndOptimize(std::optional<GpuArch> Gpu) {
    const std::unique_ptr<TargetMachine> Machine = createMachine(Gpu, U.Options);
    U.Device = {Gpu, Machine.get(), 0, {}};
    Stage Lower(Watcher, U.File, "lower", U.Device.name());
    std::unique_ptr<Module> Own = CloneModule(*Shared);
    Module &M = *Own;
    if (Gpu)
      keepKernels(M, U, /*Tiles=*/false);
    Imported.bind(M, U);
    Lower.run(M, U,
              {retarget, foldArchitecture, collectKernelFlags, insertSanitizerCalls,
               assignAddressSpaces});
    if (Emit)
      retargetExports(M, U);
    if (Gpu)
      Lower.run(M, U, {lowerInlinePtx, lowerNvvmIntrinsics, foldBlockDims, markConvergent});
    Lower.show(M);
    Lower.finish();

    Stage Optimize(Watcher, U.File, "optimize", U.Device.name());
    if (!Optimize.run(M, U, {simplify, checkResidue, checkRequirements, checkWatched}))
      return nullptr;
    // From here on, the module holds only what the target can run.
    const bool Succeeded = Gpu ? optimizeForGpu(Optimize, M) : optimizeForCpu(Optimize, M);
    if (!Succeeded)
      return nullptr;
    verify(M, "optimize");
    Optimize.show(M);
    Optimize.finish();
    return Own;
  }

  bool optimizeForGpu(Stage &Optimize, Module &M) {
    Optimize.run(M, U,
                 {addForeignEntries, dropChecks, foldBlockDims, foldKnownSpaces, applyLaunchFacts,
                  proveChecksAtLaunch, addProvedEntries, hoistChecks});
    Optimize.run(M, U,
                 {guardStacks, lowerAtomics, linkMathLibrary, batchGathers, assignSites,
                  placeParameters, passHiddenValues});
    Optimize.run(M, U, {batchLoads, chooseUnrollCounts, optimize, mergeChecks, fuseProducts});
    // From here on, no pass changes how results are rounded.
    Optimize.run(M, U,
                 {findSpecialFields, mergeBlocks, versionForAlignment, widenCopies,
                  giveSweepsRegisters, joinFaultPaths, measureResources, insertSkipCheck});
    if (Emit)
      finishExports(M, U);
    NeedsJitLink = Imported.inlineBitcode(M, U);
    return Optimize.run(M, U, {placeLoadedPointers, legalizeForGpu, finishLineInfo});
  }

  bool optimizeForCpu(Stage &Optimize, Module &M) {
    Optimize.run(M, U, {dropChecks, applyLaunchFacts, proveChecksAtLaunch, hoistChecks});
    return Optimize.run(M, U,
                        {guardStacks, checkDivisions, reportSpins, insertPolls, linkMathLibrary,
                         assignSites, finishLineInfo, passHiddenValues, addBlockLoops,
                         takeStridesInRounds, gatherAtomics, hoistThreadGuards, optimize,
                         mergeChecks, measureResources, addSanitizerTable});
  }

  bool hasKernels(bool Tiles) {
    return any_of(entryPoints(*Shared), [&](const Function *Entry) {
      return U.kernelOf(*Entry).Info.Tile.has_value() == Tiles;
    });
  }

  void warnOfTileKernels() {
    for (const Function *Entry : entryPoints(*Shared))
      if (const KernelInfo &Info = U.kernelOf(*Entry).Info; Info.Tile)
        U.report({Severity::Warning,
                  Info.Where,
                  "--emit leaves out tile kernel '" + Info.Name + "', which only cxo can launch",
                  {{{}, "'cxo pipeline' shows its Tile IR"}}});
  }

  bool compileForGpu(GpuArch Arch) {
    if (is_contained(Compiled, Arch))
      return true;
    std::vector<TileJob> Jobs;
    // `tileiras` knows no forms of an architecture.
    if (!Emit && hasKernels(/*Tiles=*/true) &&
        !is_contained(map_range(Compiled, std::mem_fn(&GpuArch::Number)), Arch.Number)) {
      U.Device = {Arch, nullptr, 0, {}};
      Jobs = lowerTiles(*Shared, U, Watcher);
      if (U.failed() || U.Pending)
        return false;
    }
    if ((Emit || hasKernels(/*Tiles=*/false)) && !compileThreads(Arch))
      return false;
    Compiled.push_back(Arch);
    append_range(TileJobs, Jobs);
    return true;
  }

  bool startTileiras() {
    if (!TileJobs.empty())
      AssemblingTiles = std::async(std::launch::async, assembleTiles, std::move(TileJobs), Watcher);
    return !isFollowed(Watcher) || awaitGpuCode();
  }

  bool compileThreads(GpuArch Arch) {
    const std::unique_ptr<Module> M = lowerAndOptimize(Arch);
    if (!M)
      return false;
    U.HasGpuCode = true;
    if (Emit)
      return keep(emitModule(*M).moveInto(Emitted));
    const auto Assemble = [Job = makePtxJob(*M, U), Forms = planForms(*M, U), Links = NeedsJitLink,
                           Foreign = Foreign, Watcher = Watcher]() -> Expected<GpuCode> {
      Expected<std::string> Ptx = emitPtx(Job, Watcher);
      if (!Ptx)
        return Ptx.takeError();
      return Links ? assembleAndLink(Job, std::move(*Ptx), Foreign, Watcher)
                   : assembleWithForms(Job, std::move(*Ptx), Forms, Watcher);
    };
    // The tools run beside the next target's passes.
    Assembling.push_back(std::async(std::launch::async, Assemble));
    return !isFollowed(Watcher) || awaitGpuCode();
  }

  Expected<std::string> emitModule(const Module &M) {
    if (Emit == EmitKind::Llvm)
      return formatv("{0}", M).str();
    const PtxJob Job = makePtxJob(M, U);
    Expected<std::string> Ptx = emitPtx(Job, Watcher);
    // `ptxas` also checks inline PTX, and says which version it needs.
    Expected<GpuCode> Made = Ptx ? assembleRelocatable(Job, *Ptx, Watcher) : Ptx.takeError();
    if (!Made)
      return Made.takeError();
    return Emit == EmitKind::Ptx ? Made->Ptx : Made->Cubin;
  }

  bool compileForGpus() {
    if (!all_of(U.Options.Archs.Gpus, [&](GpuArch Arch) { return compileForGpu(Arch); }))
      return false;
    if (!U.Options.Archs.Native)
      return true;
    std::vector<GpuArch> Choices;
    if (!keep(nativeChoices().moveInto(Choices)))
      return false;
    for (;;) {
      Unit Before = U;
      if (compileForGpu(Choices.front()))
        return true;
      const std::set<std::string> &Unmet = U.Device.Unmet;
      erase_if(Choices, [&](GpuArch Arch) {
        return !all_of(Unmet, [&](const std::string &List) { return isAmong(Arch, List); });
      });
      if (Unmet.empty() || Choices.empty())
        return false;
      U = std::move(Before);
    }
  }

  bool compileForCpu() {
    return !U.Options.Archs.Cpu || (Code.Cpu = lowerAndOptimize(std::nullopt));
  }

  bool awaitGpuCode() {
    for (std::future<Expected<GpuCode>> &Each : std::exchange(Assembling, {}))
      keep(Each.get().moveInto(Code.Gpus.emplace_back()));
    if (AssemblingTiles.valid())
      keep(AssemblingTiles.get().moveInto(Code.Tiles));
    return !U.failed();
  }

  /// Returns whether `Outcome` is a success.
  bool keep(Error Outcome) {
    if (!Outcome)
      return true;
    handleAllErrors(
        std::move(Outcome),
        [&](const RejectedPtx &Rejected) {
          for (const Diagnostic &Each : Rejected.Diagnostics)
            U.report(Each);
        },
        [&](const ErrorInfoBase &Other) { U.report({Severity::Error, {}, Other.message(), {}}); });
    return false;
  }

  ArrayRef<ForeignFile> Foreign;
  std::optional<EmitKind> Emit;
  Imports Imported;
  /// Whether the last target's module calls code that could not be inlined.
  bool NeedsJitLink = false;
  std::string Emitted;
  Observer *Watcher;
  Unit U;
  /// Lowered for any device.
  std::unique_ptr<Module> Shared;
  std::vector<GpuArch> Compiled;
  std::vector<std::future<Expected<GpuCode>>> Assembling;
  std::vector<TileJob> TileJobs;
  std::future<Expected<std::vector<TileCode>>> AssemblingTiles;
  DeviceCode Code;
};

} // namespace

FinishedImage compileKernels(SourceModule &Source, SourceFinder OtherFiles,
                             ArrayRef<ForeignFile> Foreign, Observer *Watcher) {
  return Pipeline(Foreign, std::nullopt, Watcher).run(Source, OtherFiles);
}

EmittedCode compileForOthers(SourceModule &Whole, ArrayRef<ForeignFile> Foreign, EmitKind Kind) {
  return Pipeline(Foreign, Kind, nullptr).emit(Whole);
}

} // namespace cxo
