// Source lines have served diagnostics and faults. They go now, unless --lineinfo asks for them in
// the PTX, where they must be bare directives: full debug sections make `ptxas` stop optimising.
// --device-debug keeps everything.
#include "cubin/AsmPlaces.h"
#include "ir/Marks.h"
#include "ir/Source.h"
#include "optimize/DebugInfo.h"
#include "pipeline/Passes.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cxo {

/// `llc` does not say what a line was inlined into, so tools would show a library's line alone.
static void blameUserLines(Module &M) {
  const SourceMap Sources(M);
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt())
        if (!Sources.isLibrary(At->getFile())) {
          I.setDebugLoc(At);
          break;
        }
}

void finishLineInfo(Module &M, Unit &U) {
  if (U.Device.Gpu)
    keepAsmPlaces(M);
  if (U.Options.Debug)
    prepareForDebugger(M, U);
  else if (U.Options.LineInfo)
    blameUserLines(M);
  if (NamedMDNode *Files = M.getNamedMetadata(mark::LibraryFiles))
    M.eraseNamedMetadata(Files);
  if (U.Options.Debug)
    return;
  if (!U.Options.LineInfo || !U.Device.Gpu || !M.getNamedMetadata("llvm.dbg.cu")) {
    StripDebugInfo(M);
    return;
  }
  stripNonLineTableDebugInfo(M);
  DebugInfoFinder Found;
  Found.processModule(M);
  NamedMDNode *Units = M.getNamedMetadata("llvm.dbg.cu");
  DIFile *File = cast<DICompileUnit>(Units->getOperand(0))->getFile();
  Units->clearOperands();

  DIBuilder Builder(M);
  DICompileUnit *Lines = Builder.createCompileUnit(dwarf::DW_LANG_C_plus_plus_14, File, "cxo", true,
                                                   "", 0, "", DICompileUnit::DebugDirectivesOnly);
  Builder.finalize();
  for (DISubprogram *Each : Found.subprograms())
    if (Each->getUnit())
      Each->replaceUnit(Lines);
}

} // namespace cxo
