// Marks the operations that `llc` would abort on, so that the user gets a diagnostic instead.
//
//   fadd fp128 %a, %b   =>   call @cxo.refused, an error if it survives optimisation
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cxo {
namespace {

bool isQuad(const Value *V) { return V->getType()->getScalarType()->isFP128Ty(); }

bool isLongDoubleVector(const Value *V) {
  return V->getType()->isVectorTy() && V->getType()->getScalarType()->isX86_FP80Ty();
}

bool computesWith(const Instruction &I, bool (*IsKind)(const Value *)) {
  const bool Computes = isa<BinaryOperator, UnaryOperator, FCmpInst, IntrinsicInst>(I) ||
                        (isa<CastInst>(I) && !isa<BitCastInst>(I));
  return Computes && (IsKind(&I) || any_of(I.operand_values(), IsKind));
}

bool isWideAtomic(const Instruction &I) {
  // `cxo::atomic_ref` calls that on the CPU device alone.
  if (!I.isAtomic() || isa<FenceInst>(I) || I.getFunction()->getName() == "cxo_swap_wide")
    return false;
  const Value *Moved = isa<LoadInst>(I) ? &I : I.getOperand(isa<StoreInst>(I) ? 0 : 1);
  return I.getDataLayout().getTypeStoreSize(Moved->getType()) > 8;
}

bool convertsWideInteger(const Instruction &I) {
  return isa<SIToFPInst, UIToFPInst, FPToSIInst, FPToUIInst>(I) &&
         std::max(I.getType()->getScalarSizeInBits(),
                  I.getOperand(0)->getType()->getScalarSizeInBits()) > 128;
}

/// The host's segments and 32-bit pointers. A GPU's own address spaces have lower numbers.
bool accessesHostSpace(const Instruction &I) {
  const Value *Address = isa<AtomicRMWInst, AtomicCmpXchgInst, AnyMemIntrinsic>(I)
                             ? I.getOperand(0)
                             : getLoadStorePointerOperand(&I);
  return Address && Address->getType()->getPointerAddressSpace() >= 256;
}

bool needsHostMachine(const Instruction &I) {
  StringRef Name = calleeName(I);
  return Name.consume_front("llvm.") &&
         any_of(ArrayRef<StringRef>{"addressofreturnaddress", "clear_cache", "eh.", "frameaddress",
                                    "get.fp", "read_register", "read_volatile_register", "reset.fp",
                                    "returnaddress", "set.", "sincospi", "stackaddress",
                                    "thread.pointer", "write_register"},
                [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

} // namespace

void refuseUnsupported(Module &M, Unit &) {
  for (Instruction *I : instructionsOf(M)) {
    if (computesWith(*I, isLongDoubleVector))
      refuse(*I, "arithmetic on a vector of 'long double' cannot run in a kernel", "use an array");
    else if (computesWith(*I, isQuad))
      refuse(*I, "arithmetic on '__float128' cannot run in a kernel",
             "use 'double' or 'long double'");
    else if (isWideAtomic(*I))
      refuse(*I, "an atomic operation on more than 8 bytes cannot run in a kernel",
             "use cxo::atomic_ref, which takes 16 bytes from sm_90, or pack the value into 8");
    else if (convertsWideInteger(*I))
      refuse(*I,
             "a conversion between floating point and an integer of more than 128 bits cannot run "
             "in a kernel",
             "convert by way of '__int128'");
    else if (accessesHostSpace(*I))
      refuse(*I, "an access to an x86 segment cannot run in a kernel", "use an ordinary pointer");
    else if (needsHostMachine(*I))
      refuse(*I, "the builtin '" + calleeName(*I) + "' cannot run in a kernel",
             "keep it from kernels behind 'if (!cxo::target::is_device())'");
  }
  for (GlobalIFunc &Chosen : make_early_inc_range(M.ifuncs())) {
    Function *Missing = Function::Create(cast<FunctionType>(Chosen.getValueType()),
                                         GlobalValue::ExternalLinkage, "cxo.refused", M);
    markRefused(*Missing,
                "'" + readableName(Chosen.getName()) +
                    "' chooses its code by the host's processor, so it cannot run in a kernel",
                "call a version without 'target_clones' or 'ifunc'");
    Chosen.replaceAllUsesWith(Missing);
    Chosen.eraseFromParent();
  }
}

} // namespace cxo
