// Puts shared and constant variables where they live. On a GPU that is an address space; on the CPU
// device each shared variable is an offset into its block's storage.
//
//   @tile   =>   @tile in addrspace(3), or block->Shared + 256
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr Align DynamicSharedAlign = Align::Constant<1024>();
/// Keeps a pointer that runs off one shared variable from reaching the next unseen.
constexpr std::uint64_t SanitizerGap = 256;

void placeOnGpu(Module &M) {
  for (GlobalVariable &Var : make_early_inc_range(M.globals()))
    if (const auto Role = markOf(Var, mark::Role); Role && Var.hasInitializer())
      replaceVariable(Var, Var.getValueType(), Var.getInitializer(),
                      Role == "shared" ? NVPTXAS::ADDRESS_SPACE_SHARED
                                       : NVPTXAS::ADDRESS_SPACE_CONST);

  const std::vector<CallBase *> Calls = callsOf(M, "__cxo_gpu_dynamic_shared");
  if (Calls.empty())
    return;
  auto *Dynamic =
      new GlobalVariable(M, ArrayType::get(Type::getInt8Ty(M.getContext()), 0), false,
                         GlobalValue::ExternalLinkage, nullptr, "__cxo_dynamic_shared", nullptr,
                         GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
  Dynamic->setAlignment(DynamicSharedAlign);
  for (CallBase *Call : Calls)
    replaceAndErase(*Call, ConstantExpr::getAddrSpaceCast(Dynamic, Call->getType()));
}

Value *sharedAddress(IRBuilderBase &B, std::uint64_t Offset) {
  CallInst *Block = emitCall(B, "__cxo_context", B.getPtrTy());
  Block->getCalledFunction()->setDoesNotAccessMemory();
  LoadInst *Start = B.CreateLoad(
      B.getPtrTy(), B.CreateConstGEP1_64(B.getInt8Ty(), Block, offsetof(abi::CpuBlock, Shared)));
  Start->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(B.getContext(), {}));
  return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Start, Offset);
}

void placeOnCpu(Module &M, Unit &U) {
  const DataLayout &Layout = M.getDataLayout();
  const auto IsShared = [](const GlobalValue &G) {
    return markOf(G, mark::Role) == "shared" && !G.isDeclaration();
  };
  if (none_of(M.globals(), IsShared))
    return;
  ReferenceGraph Graph;
  for (Function *Entry : entryPoints(M)) {
    std::uint32_t Bytes = 0;
    for (const GlobalValue *G : Graph.reachableInLaunch(*Entry))
      if (IsShared(*G))
        Bytes += Layout.getTypeAllocSize(G->getValueType());
    // A GPU's figure is for optimised code, and is the one that a launch there must go by.
    if (!U.HasGpuCode)
      U.kernelOf(*Entry).SharedBytes = Bytes;
  }

  for (GlobalVariable &Var : make_early_inc_range(M.globals())) {
    if (!IsShared(Var))
      continue;
    const std::uint64_t Offset = alignTo(U.CpuSharedBytes, Var.getPointerAlignment(Layout));
    const std::uint64_t Size = Layout.getTypeAllocSize(Var.getValueType());
    U.CpuShared.push_back({markOf(Var, mark::SourceName).value_or("").str(), Offset, Size});
    U.CpuSharedBytes = Offset + Size + (U.Options.Sanitize ? SanitizerGap : 0);
    if (replaceWithComputedAddress(Var, [&](IRBuilderBase &B) { return sharedAddress(B, Offset); }))
      Var.eraseFromParent();
  }
}

bool isNamedByConstant(const Constant &C) {
  return any_of(C.users(), [](const User *Reader) {
    return isa<GlobalVariable>(Reader) ||
           (isa<Constant>(Reader) && isNamedByConstant(*cast<Constant>(Reader)));
  });
}

} // namespace

void assignAddressSpaces(Module &M, Unit &U) {
  for (GlobalVariable &Var : M.globals())
    if (markOf(Var, mark::Role) == "shared" && isNamedByConstant(Var)) {
      markRefused(Var,
                  "a constant cannot hold the address of '" +
                      markOf(Var, mark::SourceName).value_or("") + "', which is in shared memory",
                  "take the address in a function");
      Var.setInitializer(nullptr);
      Var.setLinkage(GlobalValue::ExternalLinkage);
    }
  if (U.Device.Gpu)
    placeOnGpu(M);
  else
    placeOnCpu(M, U);
}

} // namespace cxo
