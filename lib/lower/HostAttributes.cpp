// Drops what host flags such as -O0, -march, -g and -fstack-protector have attached to functions,
// so that a kernel comes out the same under all of them.
//
//   define @f() optnone sspstrong "target-cpu"="znver4"   =>   define @f()
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/DebugProgramInstruction.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr Attribute::AttrKind HostOnly[] = {Attribute::Builtin,
                                            Attribute::FnRetThunkExtern,
                                            Attribute::MinSize,
                                            Attribute::NoBuiltin,
                                            Attribute::NoImplicitFloat,
                                            Attribute::NonLazyBind,
                                            Attribute::OptimizeForDebugging,
                                            Attribute::OptimizeForSize,
                                            Attribute::OptimizeNone,
                                            Attribute::SafeStack,
                                            Attribute::SanitizeAddress,
                                            Attribute::SanitizeAllocToken,
                                            Attribute::SanitizeHWAddress,
                                            Attribute::SanitizeMemory,
                                            Attribute::SanitizeNumericalStability,
                                            Attribute::SanitizeRealtime,
                                            Attribute::SanitizeThread,
                                            Attribute::SanitizeType,
                                            Attribute::ShadowCallStack,
                                            Attribute::SpeculativeLoadHardening,
                                            Attribute::StackAlignment,
                                            Attribute::StackProtect,
                                            Attribute::StackProtectReq,
                                            Attribute::StackProtectStrong,
                                            Attribute::StrictFP,
                                            Attribute::UWTable};

AttributeMask hostOnly(AttributeSet Attributes) {
  AttributeMask Mask;
  for (const Attribute::AttrKind Kind : HostOnly)
    Mask.addAttribute(Kind);
  for (const Attribute &Each : Attributes)
    if (Each.isStringAttribute() && !Each.getKindAsString().starts_with("cxo."))
      Mask.addAttribute(Each);
  return Mask;
}

} // namespace

void dropHostAttributes(Module &M, Unit &U) {
  for (Function &F : M) {
    if (F.isIntrinsic())
      continue;
    F.removeFnAttrs(hostOnly(F.getAttributes().getFnAttrs()));
    if (F.hasFnAttribute(mark::Inlinable)) {
      F.removeFnAttr(mark::Inlinable);
      F.removeFnAttr(Attribute::NoInline);
    }
    F.setCallingConv(CallingConv::C);
    F.setAlignment(std::nullopt);
    F.eraseMetadataIf([](unsigned Kind, MDNode *) { return Kind != LLVMContext::MD_dbg; });
    for (Instruction &I : instructions(F)) {
      if (!U.Options.Debug)
        I.dropDbgRecords();
      I.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
      if (auto *Call = dyn_cast<CallBase>(&I)) {
        Call->removeFnAttrs(hostOnly(Call->getAttributes().getFnAttrs()));
        Call->setCallingConv(CallingConv::C);
      }
    }
  }
  for (GlobalVariable &Var : M.globals())
    Var.eraseMetadataIf(
        [&](unsigned Kind, MDNode *) { return Kind != LLVMContext::MD_dbg || !U.Options.Debug; });
}

} // namespace cxo
