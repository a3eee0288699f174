// A kernel with [[cxo::block_dims]] is only launched in that shape, so the shape is a constant and
// bounds each thread's place. So it is with [[cxo::cluster_dims]]. It runs again after inlining.
//
//   ntid.x   =>   32        tid.x   =>   tid.x, in the range from 0 to 32
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {
namespace {

/// The special register `Size` is `Extent`, and `Place` is below it.
void fold(Function &Entry, const Twine &Size, const Twine &Place, unsigned Extent) {
  if (Extent == 0)
    return;
  const std::string SizeName = ("llvm.nvvm.read.ptx.sreg." + Size).str();
  const std::string PlaceName = ("llvm.nvvm.read.ptx.sreg." + Place).str();
  for (Instruction &I : make_early_inc_range(instructions(Entry)))
    if (calleeName(I) == SizeName)
      replaceAndErase(I, ConstantInt::get(I.getType(), Extent));
    else if (calleeName(I) == PlaceName)
      cast<CallBase>(I).addRangeRetAttr({APInt(32, 0), APInt(32, Extent)});
}

} // namespace

void foldBlockDims(Module &M, Unit &U) {
  for (Function *Entry : entryPoints(M)) {
    const KernelInfo &Info = U.kernelOf(*Entry).Info;
    for (const auto [Axis, Letter] : enumerate(StringRef("xyz"))) {
      fold(*Entry, "ntid." + Twine(Letter), "tid." + Twine(Letter), Info.Block[Axis]);
      fold(*Entry, "cluster.nctaid." + Twine(Letter), "cluster.ctaid." + Twine(Letter),
           Info.Cluster[Axis]);
    }
    fold(*Entry, "cluster.nctarank", "cluster.ctarank",
         Info.Cluster[0] * Info.Cluster[1] * Info.Cluster[2]);
  }
}

} // namespace cxo
