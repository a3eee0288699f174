// What is left of device code in the host's module.
//
//   define void @k(...) { body }          define void @k(...) { abort with a message }
//   call @__cxo_descriptor(@k)       =>   @k.cxo_descriptor = constant { @image, index }
#include "extract/Extract.h"
#include "foreign/DeviceFunction.h"
#include "ir/KernelInfo.h"
#include "ir/Marks.h"
#include "ir/Rewrite.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cxo {
namespace {

GlobalVariable *descriptorOf(GlobalValue &Kernel) {
  Module &M = *Kernel.getParent();
  Type *Layout = StructType::get(Kernel.getType(), Type::getInt64Ty(M.getContext()));
  // Linkers print this suffix as "[clone .cxo_descriptor]" after the kernel's name.
  GlobalVariable *Descriptor =
      M.getOrInsertGlobal((Kernel.getName() + ".cxo_descriptor").str(), Layout);
  Descriptor->setConstant(true);
  Descriptor->setAlignment(Align(8));
  if (!Kernel.hasLocalLinkage())
    Descriptor->setVisibility(Kernel.getVisibility());
  return Descriptor;
}

void defineDescriptor(Function &Kernel, unsigned Index, GlobalVariable &Image) {
  GlobalVariable *Descriptor = descriptorOf(Kernel);
  Descriptor->setInitializer(ConstantStruct::getAnon(
      {&Image, ConstantInt::get(Type::getInt64Ty(Kernel.getContext()), Index)}));
  Descriptor->setLinkage(Kernel.getLinkage());
  if (Kernel.hasComdat())
    Descriptor->setComdat(Kernel.getParent()->getOrInsertComdat(Descriptor->getName()));
  Descriptor->setNoSanitizeMetadata();
}

void defineAsMisuse(Function &F, const Twine &What) {
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  emitCall(B, "cxo_host_misuse", B.getVoidTy(), {B.CreateGlobalString(What.str())});
  B.CreateUnreachable();
}

void stubKernel(Function &Kernel, const KernelInfo &Info) {
  const GlobalValue::LinkageTypes Linkage = Kernel.getLinkage();
  Kernel.deleteBody();
  Kernel.setLinkage(Linkage);
  defineAsMisuse(Kernel, "kernel '" + Info.Name + "'");
}

void stubPrimitive(Function &Primitive) {
  const StringRef Name = Primitive.getName().drop_front(mark::PrimitivePrefix.size());
  if (Name == "fault") {
    Primitive.setName("cxo_host_fault");
    return;
  }
  Primitive.setAttributes({});
  Primitive.setLinkage(GlobalValue::InternalLinkage);
  const bool HasHostMeaning = is_contained({"on_device", "arch", "arch_in", "unroll"}, Name);
  if (!HasHostMeaning)
    return defineAsMisuse(Primitive, Primitive.getName());
  Primitive.addFnAttr(Attribute::AlwaysInline);
  IRBuilder<> B(BasicBlock::Create(Primitive.getContext(), "", &Primitive));
  if (Primitive.getReturnType()->isVoidTy())
    B.CreateRetVoid();
  else
    B.CreateRet(Constant::getNullValue(Primitive.getReturnType()));
}

void announceDeviceFunction(Function &F) {
  Type *Byte = Type::getInt8Ty(F.getContext());
  auto *Notice =
      new GlobalVariable(*F.getParent(), Byte, true, GlobalValue::WeakAnyLinkage,
                         Constant::getNullValue(Byte), DeviceFunctionPrefix + F.getName());
  Notice->setVisibility(GlobalValue::HiddenVisibility);
  Notice->setNoSanitizeMetadata();
}

} // namespace

void stubDeviceCode(Module &Host, StringRef ImageSymbol) {
  GlobalVariable *Image = nullptr;
  for (Function &F : Host) {
    const std::optional<KernelInfo> Info = loadKernelInfo(F);
    if (!Info)
      continue;
    if (!Image) {
      Image = Host.getOrInsertGlobal(ImageSymbol, Type::getInt8Ty(Host.getContext()));
      Image->setVisibility(GlobalValue::HiddenVisibility);
      appendToCompilerUsed(Host, {Image});
    }
    defineDescriptor(F, Info->Index, *Image);
    stubKernel(F, *Info);
  }

  for (CallBase *Call : callsOf(Host, "__cxo_descriptor"))
    if (auto *Kernel = dyn_cast<GlobalValue>(Call->getArgOperand(0)))
      replaceAndErase(*Call, descriptorOf(*Kernel));

  for (Function &F : Host)
    if (F.isDeclaration() && !F.use_empty() && F.getName().starts_with(mark::PrimitivePrefix))
      stubPrimitive(F);
    else if (F.isDeclaration() && !F.use_empty() && F.hasFnAttribute(mark::DeviceFunction))
      announceDeviceFunction(F);
}

} // namespace cxo
