// Atomics and copies ask which memory an address is in, and have code for each answer. `llc` would
// fold most of those questions, but the passes before it would have seen branches and accesses that
// never run.
//
//   isspacep.shared(&counts[i])   =>   true
#include "ir/Arguments.h"
#include "ir/LlvmPasses.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cxo {
namespace {

/// The question that is true of `Object`, if that is known.
std::optional<Intrinsic::ID> spaceOf(const Value &Object, const KernelInfo &Info) {
  const auto *Param = dyn_cast<Argument>(&Object);
  if (sliceAt(Object, Info) || (Param && !Param->hasByValAttr()))
    return Intrinsic::nvvm_isspacep_global;
  if (isa<GlobalVariable>(Object) &&
      Object.getType()->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
    return Intrinsic::nvvm_isspacep_shared;
  return std::nullopt;
}

std::optional<bool> answer(const CallBase &Question, const KernelInfo &Info) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Question.getArgOperand(0), Objects, nullptr, /*MaxLookup=*/64);
  const std::optional<Intrinsic::ID> Space =
      Objects.empty() ? std::nullopt : spaceOf(*Objects.front(), Info);
  if (!Space || any_of(Objects, [&](const Value *Each) { return spaceOf(*Each, Info) != Space; }))
    return std::nullopt;
  return Space == Question.getIntrinsicID();
}

} // namespace

void foldKnownSpaces(Module &M, Unit &U) {
  if (U.Options.OptLevel == 0)
    return;
  for (Function *Entry : entryPoints(M)) {
    bool Changed = false;
    for (Instruction &I : make_early_inc_range(instructions(Entry))) {
      const auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || !is_contained({Intrinsic::nvvm_isspacep_global, Intrinsic::nvvm_isspacep_shared,
                                  Intrinsic::nvvm_isspacep_local},
                                 Call->getIntrinsicID()))
        continue;
      if (const std::optional<bool> Known = answer(*Call, U.kernelOf(*Entry).Info)) {
        replaceAndErase(I, ConstantInt::getBool(I.getContext(), *Known));
        Changed = true;
      }
    }
    if (Changed)
      runLlvmPasses(*Entry, U, "instsimplify,simplifycfg,adce");
  }
}

} // namespace cxo
