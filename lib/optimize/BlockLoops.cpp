// Gives each kernel the CPU device's entry point, an `abi::CpuEntry`. If its threads never wait for
// one another, that is a plain loop over the block, which LLVM can optimise as a whole.
//
//   k(a, block, x, y, z)   =>   entry(block, args) { for (z) for (y) for (x) k(*args[0], ...); }
#include "ir/Arguments.h"
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "ir/ThreadLoops.h"
#include "optimize/JoinedBlocks.h"
#include "pipeline/Passes.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cxo {
namespace {

Function *declareCpuEntry(Function &Thread, const Unit &U) {
  IRBuilder<> B(Thread.getContext());
  Type *Int = B.getInt32Ty();
  Function *Entry = Function::Create(
      FunctionType::get(B.getVoidTy(), {B.getPtrTy(), B.getPtrTy(), Int, Int, Int}, false),
      GlobalValue::ExternalLinkage, "", Thread.getParent());
  for (const Attribute &Each : Thread.getAttributes().getFnAttrs())
    if (Each.isStringAttribute() || Each.hasAttribute(Attribute::UWTable))
      Entry->addFnAttr(Each);
  Entry->setDoesNotThrow();
  // The block is constant while it runs.
  Entry->addParamAttr(0, Attribute::NoAlias);
  Entry->addParamAttr(0, Attribute::ReadOnly);
  Entry->addParamAttr(0,
                      Attribute::getWithAlignment(B.getContext(), Align(alignof(abi::CpuBlock))));
  Entry->addDereferenceableParamAttr(0, sizeof(abi::CpuBlock));

  Thread.removeFnAttr(mark::Entry);
  Thread.setLinkage(GlobalValue::InternalLinkage);
  // A debugger knows the kernel by its name and its frame.
  if (U.Options.Debug) {
    Entry->setName("cxo.block");
    return Entry;
  }
  Entry->takeName(&Thread);
  Thread.removeFnAttr(Attribute::NoInline);
  Thread.addFnAttr(Attribute::AlwaysInline);
  return Entry;
}

/// Copies of the arguments, which no store of the kernel's can change.
SmallVector<Value *> loadArguments(IRBuilderBase &B, Value *List, Function &Thread,
                                   const KernelInfo &Info) {
  SmallVector<Value *> Args;
  for (auto [Param, Arg] : zip_first(Info.Params, Thread.args())) {
    Value *Given = loadArgument(B, List, Arg, Param);
    if (Param.Scalar) {
      Args.push_back(Given);
      continue;
    }
    Args.push_back(createSlot(B, Arg.getParamByValType(), Arg.getParamAlign().valueOrOne()));
    B.CreateMemCpy(Args.back(), Align(Param.Align), Given, Align(Param.Align), Param.Size);
  }
  return Args;
}

} // namespace

void addBlockLoops(Module &M, Unit &U) {
  for (Function *Thread : entryPoints(M)) {
    const Kernel &K = U.kernelOf(*Thread);
    Function *Entry = declareCpuEntry(*Thread, U);
    IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Entry));
    B.SetInsertPoint(B.CreateRetVoid());
    Value *Block = Entry->getArg(0);
    SmallVector<Value *> Args = loadArguments(B, Entry->getArg(1), *Thread, K.Info);
    Args.push_back(Block);

    Value *Place[] = {Entry->getArg(2), Entry->getArg(3), Entry->getArg(4)};
    const bool Loops = !(K.CpuFlags & detail::waits);
    Value *Joined =
        Loops && U.Options.OptLevel > 0 && !U.Options.Sanitize && prepareToJoinBlocks(*Thread)
            ? joinBlocks(B, Block, Place[0])
            : nullptr;
    if (Loops)
      for (const unsigned Axis : {2U, 1U, 0U}) {
        const std::size_t Offset = offsetof(abi::CpuBlock, BlockDim) + Axis * sizeof(std::uint32_t);
        Value *Size =
            Axis == 0 && Joined
                ? Joined
                : B.CreateLoad(B.getInt32Ty(), B.CreateConstGEP1_64(B.getInt8Ty(), Block, Offset));
        const auto [Body, Index] = SplitBlockAndInsertSimpleForLoop(Size, B.GetInsertPoint());
        B.SetInsertPoint(Body);
        Place[Axis] = Index;
        if (Axis == 0 && U.Options.OptLevel > 0)
          markThreadLoop(*Body->getParent());
      }
    append_range(Args, Place);
    CallInst *Call = B.CreateCall(Thread, Args);
    Call->setAttributes(Thread->getAttributes().removeFnAttributes(M.getContext()));
  }
  if (U.Options.OptLevel > 0)
    runLlvmPasses(M, U,
                  "always-inline,globaldce,function(sroa,early-cse<memssa>,"
                  "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm,"
                  "simple-loop-unswitch),loop(indvars),early-cse<memssa>)");
}

} // namespace cxo
