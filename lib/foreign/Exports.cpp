// Passes take an entry point's pointers for addresses in global memory, which a function's need not
// be. So until the end, the entry point does nothing but call the function.
//
//   define @f(...)   =>   define @f(...) "cxo.entry" "cxo.foreign" { noinline call @f.body(...) }
#include "foreign/Exports.h"

#include "foreign/DeviceFunction.h"
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "ir/Unit.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace cxo {
namespace {

bool isExport(const Function &Entry) { return Entry.hasFnAttribute(mark::DeviceFunction); }

void addEntry(Function &Body, Unit &U) {
  Module &M = *Body.getParent();
  const std::string Name = Body.getName().str();
  Body.setName(Name + ".body");
  Body.removeFnAttr(mark::DeviceFunction);
  Body.removeFnAttr(Attribute::AlwaysInline);
  const AttributeList Abi = Body.getAttributes().removeFnAttributes(M.getContext());
  Function *Entry = Function::Create(Body.getFunctionType(), GlobalValue::ExternalLinkage, Name, M);
  Entry->setAttributes(Abi);
  Entry->addFnAttr(mark::Entry, std::to_string(U.Kernels.size()));
  Entry->addFnAttr(mark::Foreign);
  Entry->addFnAttr(mark::DeviceFunction);

  KernelInfo &Info = U.kernelOf(*Entry).Info;
  Info.Index = U.Kernels.size() - 1;
  Info.Name = U.kernelOf(*Entry).Symbol = Name;
  // No launch tests its preconditions, so it does that itself.
  Info.ExternC = true;
  for (const Argument &Arg : Entry->args()) {
    const auto Size = static_cast<unsigned>(M.getDataLayout().getTypeAllocSize(Arg.getType()));
    Info.Params.push_back({.Name = "", .Size = Size, .Align = Size, .Scalar = true});
  }

  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Entry));
  if (const DISubprogram *Lines = Body.getSubprogram()) {
    Info.Where = {Lines->getFilename().str(), Lines->getDirectory().str(), Lines->getLine(), 1};
    Entry->setSubprogram(DISubprogram::getDistinct(
        M.getContext(), Lines->getFile(), Lines->getName(), Name, Lines->getFile(),
        Lines->getLine(), Lines->getType(), Lines->getScopeLine(), nullptr, 0, 0, DINode::FlagZero,
        DISubprogram::SPFlagDefinition, Lines->getUnit()));
    B.SetCurrentDebugLocation(
        DILocation::get(M.getContext(), Lines->getLine(), 0, Entry->getSubprogram()));
  }
  CallInst *Call = B.CreateCall(&Body, SmallVector<Value *>(make_pointer_range(Entry->args())));
  Call->setAttributes(Abi);
  Call->setIsNoInline();
  B.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
}

/// Only cxo's runtime fills the copies of host variables.
void refuseHostVariables(Function &Entry, Unit &U) {
  for (const GlobalValue *G : ReferenceGraph().reachableInLaunch(Entry))
    if (const std::optional<unsigned> Index = mirrorIndex(*G))
      U.report({Severity::Error,
                U.kernelOf(Entry).Info.Where,
                "'" + Entry.getName().str() + "' cannot be called from CUDA, since it uses '" +
                    U.Variables[*Index].Name + "', which cxo's runtime keeps",
                {{{}, "make the variable constexpr, or pass it as an argument"}}});
}

} // namespace

std::optional<EmitKind> parseEmitKind(StringRef Name) {
  return StringSwitch<std::optional<EmitKind>>(Name)
      .Case("llvm", EmitKind::Llvm)
      .Case("ptx", EmitKind::Ptx)
      .Case("cubin", EmitKind::Cubin)
      .Default(std::nullopt);
}

std::vector<GlobalValue *> exportedFunctions(Module &M) {
  std::vector<GlobalValue *> Found;
  for (Function &F : M)
    if (F.hasFnAttribute(mark::DeviceFunction) && !F.isDeclarationForLinker())
      Found.push_back(&F);
  return Found;
}

void addExportEntries(Module &M, Unit &U) {
  for (GlobalValue *Body : exportedFunctions(M))
    addEntry(*cast<Function>(Body), U);
}

void retargetExports(Module &M, Unit &U) {
  for (Function *Entry : entryPoints(M)) {
    if (!isExport(*Entry))
      continue;
    Entry->setCallingConv(CallingConv::C);
    // It needs no second entry point.
    U.kernelOf(*Entry).Info.ExternC = false;
  }
}

void finishExports(Module &M, Unit &U) {
  for (Function *Entry : entryPoints(M)) {
    if (!Entry->hasFnAttribute(mark::Foreign))
      Entry->removeFnAttr(mark::Entry);
    if (!isExport(*Entry))
      continue;
    refuseHostVariables(*Entry, U);
    for (Instruction &I : instructions(Entry))
      if (calleeName(I).starts_with((Entry->getName() + ".body").str())) {
        cast<CallBase>(I).removeFnAttr(Attribute::NoInline);
        cast<CallBase>(I).addFnAttr(Attribute::AlwaysInline);
      }
  }
  // Several such modules may meet in one link.
  for (GlobalObject &G : M.global_objects())
    if (!G.isDeclaration() && !markOf(G, mark::Entry))
      G.setLinkage(GlobalValue::InternalLinkage);
  runLlvmPasses(M, U, "always-inline,globaldce");
}

} // namespace cxo
