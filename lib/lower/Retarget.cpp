// Hands the module to one target. Host and GPU lay out all of C++'s types alike, which this checks.
//
//   x86_64: define @k "cxo.entry"   =>   nvptx64: define ptx_kernel @k "nvvm.maxntid"="256"
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/TypeFinder.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace cxo {
namespace {

void checkLayouts(Module &M, const DataLayout &Device, Unit &U) {
  TypeFinder Structs;
  Structs.run(M, /*onlyNamed=*/false);
  // These are never in memory, as the {i129, i1} of an overflow test.
  SmallPtrSet<const Type *, 8> Results;
  for (const Function &F : M)
    if (F.isIntrinsic())
      Results.insert(F.getReturnType());
  for (StructType *Each : Structs)
    if (Each->isSized() && !Results.contains(Each) &&
        (M.getDataLayout().getTypeAllocSize(Each) != Device.getTypeAllocSize(Each) ||
         !equal(M.getDataLayout().getStructLayout(Each)->getMemberOffsets(),
                Device.getStructLayout(Each)->getMemberOffsets())))
      U.report({Severity::Error,
                {},
                "a kernel uses '" +
                    (Each->hasName() ? Each->getName().split('.').second.str() : "a struct") +
                    "', which a GPU lays out differently",
                {{{}, "align its _BitInt members to 32 bytes"}}});
}

void describeEntry(Function &Entry, const KernelInfo &Info, Unit &U) {
  Entry.setCallingConv(CallingConv::PTX_Kernel);
  if (const auto [X, Y, Z] = Info.Block; X != 0)
    Entry.addFnAttr("nvvm.reqntid", (Twine(X) + "," + Twine(Y) + "," + Twine(Z)).str());
  else if (Info.MaxThreads)
    Entry.addFnAttr("nvvm.maxntid", std::to_string(Info.MaxThreads));
  if (Info.MinBlocks)
    Entry.addFnAttr("nvvm.minctasm", std::to_string(Info.MinBlocks));
  if (!Info.Cluster[0])
    return;
  if (U.Device.Gpu->Number >= 90) {
    Entry.addFnAttr("nvvm.cluster_dim", (Twine(Info.Cluster[0]) + "," + Twine(Info.Cluster[1]) +
                                         "," + Twine(Info.Cluster[2]))
                                            .str());
    return;
  }
  IRBuilder<> B(&*Entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  B.SetCurrentDebugLocation({});
  emitCall(
      B, "__cxo_require", B.getVoidTy(),
      {B.CreateGlobalString("[[cxo::cluster_dims]]"), B.CreateGlobalString("90"), B.getInt32(78)});
}

} // namespace

void retarget(Module &M, Unit &U) {
  const TargetMachine &Machine = *U.Device.Machine;
  const DataLayout Layout = Machine.createDataLayout();
  if (U.Device.Gpu)
    checkLayouts(M, Layout, U);
  M.setTargetTriple(Machine.getTargetTriple());
  M.setDataLayout(Layout);

  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    if (!U.Device.Gpu) {
      F.addFnAttr("target-cpu", Machine.getTargetCPU());
      F.addFnAttr("target-features", Machine.getTargetFeatureString());
      // A large frame must not step over the guard page of a fiber's stack.
      F.addFnAttr("probe-stack", "inline-asm");
      F.setUWTableKind(UWTableKind::Default);
      // Otherwise the path to a null pointer's use would be deleted before it is checked.
      if (U.Options.Sanitize)
        F.addFnAttr(Attribute::NullPointerIsValid);
    } else if (U.Options.FastMath) {
      F.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
    }
    if (U.Device.Gpu && F.hasFnAttribute(mark::Entry))
      describeEntry(F, U.kernelOf(F).Info, U);
  }
}

} // namespace cxo
