// A kernel with [[cxo::block_dims]] is only launched in that shape, so the shape is a constant and
// bounds each thread's place. It runs again after inlining.
//
//   ntid.x   =>   32        tid.x   =>   tid.x, in the range from 0 to 32
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {

void foldBlockDims(Module &M, Unit &U) {
  for (Function *Entry : entryPoints(M)) {
    const std::array<unsigned, 3> Dims = U.kernelOf(*Entry).Info.Block;
    if (Dims[0] == 0)
      continue;
    for (Instruction &I : make_early_inc_range(instructions(*Entry))) {
      StringRef Name = calleeName(I);
      if (Name.consume_front("llvm.nvvm.read.ptx.sreg.ntid.") && Name != "w")
        replaceAndErase(I, ConstantInt::get(I.getType(), Dims[Name.front() - 'x']));
      else if (Name.consume_front("llvm.nvvm.read.ptx.sreg.tid.") && Name != "w")
        cast<CallBase>(I).addRangeRetAttr({APInt(32, 0), APInt(32, Dims[Name.front() - 'x'])});
    }
  }
}

} // namespace cxo
