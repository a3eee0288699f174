#include "ir/RelaxedUpdate.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cxo {

const Value *relaxedUpdateAddress(const Instruction &I) {
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return Update->getOrdering() == AtomicOrdering::Monotonic ? Update->getPointerOperand()
                                                              : nullptr;
  const auto *Call = dyn_cast<CallBase>(&I);
  const auto *Asm = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  if (!Asm)
    return nullptr;
  const StringRef Text = Asm->getAsmString();
  if (!Text.starts_with("atom.relaxed.") || Text.count(';') != 1 || !Text.ends_with(";") ||
      !Text.contains(" ${0}, [${1}],") || Call->getType()->isVoidTy() ||
      Call->getType()->isStructTy() || Call->arg_empty())
    return nullptr;
  // An address in shared memory is passed as 32 bits.
  Value *Address = Call->getArgOperand(0);
  match(Address, m_Trunc(m_PtrToInt(m_Value(Address))));
  return Address->getType()->isPointerTy() ? Address : nullptr;
}

} // namespace cxo
