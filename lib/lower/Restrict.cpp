// To LLVM, `__restrict` says that nothing but this call touches the memory, so it would keep a
// value in a register across a barrier. But other threads make the same call with the same pointer.
// A function that writes through such a pointer, and may wait for others, loses the promise.
//
//   void f(ptr noalias %p) { store %p; barrier; load %p }   =>   void f(ptr %p) { ... }
#include "foreign/DeviceFunction.h"
#include "ir/Marks.h"
#include "ir/PointerFate.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {
namespace {

/// Whether other threads' writes may become visible at `I`. Each target's code is still there, so
/// it is enough to know a GPU's.
bool mayMeetOthers(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return I.isAtomic() || I.isVolatile();
  StringRef Name = calleeName(I);
  if (Name.consume_front(mark::NvvmPrefix))
    return !Name.starts_with("read.");
  const Function *Callee = Call->getCalledFunction();
  return Name == "__cxo_ptx" || Call->isIndirectCall() ||
         (Callee && Callee->hasFnAttribute(mark::DeviceFunction));
}

} // namespace

void weakenRestrict(Module &M, Unit &) {
  const DenseSet<const Function *> Meeting = functionsReaching(M, mayMeetOthers);
  for (Function &F : M)
    for (Argument &Arg : F.args())
      if (Arg.hasNoAliasAttr() && !Arg.hasStructRetAttr() && Meeting.contains(&F) &&
          !followPointer(Arg).onlyRead())
        Arg.removeAttr(Attribute::NoAlias);
}

} // namespace cxo
