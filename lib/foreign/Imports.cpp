//   declare @f   =>   on a GPU:           define @f.cxo { __cxo_uses(traps); __cxo_cuda_f(...) }
//                     on the CPU device:  define @f.cxo { __cxo_require("the CUDA function 'f'") }
#include "foreign/Imports.h"

#include "extract/Extract.h"
#include "foreign/DeviceFunction.h"
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "ir/Unit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cxo {
namespace {

void fail(Unit &U, const Twine &Message) { U.report({Severity::Error, {}, Message.str(), {}}); }

/// What the files offer to one architecture.
struct Offer {
  Offer(ArrayRef<ForeignFile> Files, LLVMContext &Context, Unit &U) {
    for (const ForeignFile &File : Files) {
      const ForeignCode *Code = File.codeFor(*U.Device.Gpu);
      if (!Code)
        Unfit = File.Name;
      else if (Code->Form != ForeignCode::Bitcode)
        HasOpaque = true;
      else if (Error Failure = getLazyBitcodeModule({Code->Bytes, File.Name}, Context)
                                   .moveInto(Modules.emplace_back()))
        fail(U, "cannot read the code of '" + File.Name + "': " + toString(std::move(Failure)));
    }
    erase(Modules, nullptr);
  }

  SmallVector<GlobalValue *, 1> definitionsOf(StringRef Name) const {
    SmallVector<GlobalValue *, 1> Found;
    for (const std::unique_ptr<Module> &Each : Modules)
      if (GlobalValue *G = Each->getNamedValue(Name);
          G && !G->isDeclaration() && !G->hasLocalLinkage())
        Found.push_back(G);
    return Found;
  }

  std::vector<std::unique_ptr<Module>> Modules;
  bool HasOpaque = false;
  /// A file that was compiled only for other architectures.
  std::string Unfit;
};

std::string fileOf(const GlobalValue &G) { return G.getParent()->getModuleIdentifier(); }

bool matches(const Function &Declared, const GlobalValue &Defined) {
  const auto *F = dyn_cast<Function>(&Defined);
  return F && F->getFunctionType() == Declared.getFunctionType() &&
         F->getCallingConv() == CallingConv::C &&
         none_of(F->args(), [](const Argument &Arg) { return Arg.hasByValAttr(); });
}

/// Returns whether a kernel may call `F`. Otherwise marks it as refused.
bool check(Function &F, const Offer &Offered, bool LeaveOpen, GpuArch Arch) {
  const SmallVector<GlobalValue *, 1> Found = Offered.definitionsOf(F.getName());
  const std::string Lead = "a kernel cannot call '" + F.getName().str() + "': ";
  if (Found.size() > 1 && !Found[0]->isWeakForLinker() && !Found[1]->isWeakForLinker())
    markRefused(F,
                Lead + "both '" + fileOf(*Found[0]) + "' and '" + fileOf(*Found[1]) + "' define it",
                "link with only one of them");
  else if (!Found.empty() && !matches(F, *Found[0]))
    markRefused(
        F, Lead + "this declaration does not match its definition in '" + fileOf(*Found[0]) + "'",
        "give both the same types, and make it __device__ there");
  else if (!Found.empty() || Offered.HasOpaque || LeaveOpen)
    return true;
  else if (!Offered.Unfit.empty())
    markRefused(F, Lead + "'" + Offered.Unfit + "' was not compiled for " + Arch.name(),
                "give both files the same architectures");
  else
    markRefused(F, Lead + "no .cu, PTX or LTO-IR file of the link defines it",
                "compile that file with cxo and link its object; in a .cu file, the function must "
                "be extern \"C\" __device__");
  return false;
}

void defineAsCall(Function &F) {
  Module &M = *F.getParent();
  // The pass `math-library` drops the prefix.
  Function *Callee = Function::Create(F.getFunctionType(), GlobalValue::ExternalLinkage,
                                      "__cxo_cuda_" + F.getName(), M);
  Callee->setAttributes(F.getAttributes().removeFnAttributes(M.getContext()));
  Callee->setConvergent();
  Callee->setDoesNotThrow();
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", &F));
  // It may wait for every thread, in ways that a thread which has only ended would hang.
  emitCall(B, "__cxo_uses", B.getVoidTy(), {B.getInt32(detail::traps_on_fault)});
  CallInst *Call = B.CreateCall(Callee, SmallVector<Value *>(make_pointer_range(F.args())));
  Call->setAttributes(Callee->getAttributes());
  B.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
}

void defineAsGpuOnly(Function &F) {
  IRBuilder<> B(BasicBlock::Create(F.getContext(), "", &F));
  emitCall(B, "__cxo_require", B.getVoidTy(),
           {B.CreateGlobalString(("the CUDA function '" + F.getName() + "'").str()),
            B.CreateGlobalString("70"), B.getInt32(0)});
  B.CreateRet(F.getReturnType()->isVoidTy() ? nullptr : Constant::getNullValue(F.getReturnType()));
  // Or its call would be dropped, and the zero taken for its result.
  F.removeFnAttr(Attribute::Memory);
  for (CallBase *Call : callsOf(&F))
    Call->removeFnAttr(Attribute::Memory);
}

/// Makes a file fit to join the kernels, and returns the PTX version that it was compiled for.
unsigned prepare(Module &File, const Module &Kernels) {
  unsigned Version = 0;
  for (Function &F : File) {
    for (StringRef Feature : split(F.getFnAttribute("target-features").getValueAsString(), ','))
      if (unsigned Named = 0; Feature.consume_front("+ptx") && to_integer(Feature, Named, 10))
        Version = std::max(Version, Named);
    F.removeFnAttr("target-cpu");
    F.removeFnAttr("target-features");
  }
  for (GlobalVariable &Var : make_early_inc_range(File.globals()))
    if (Var.hasAppendingLinkage())
      Var.eraseFromParent();
  for (NamedMDNode &Node : make_early_inc_range(File.named_metadata()))
    File.eraseNamedMetadata(&Node);
  File.setTargetTriple(Kernels.getTargetTriple());
  File.setDataLayout(Kernels.getDataLayout());
  return Version;
}

/// Whether `ptxas` cannot do without a definition of `G`.
bool isOpen(const GlobalValue &G) {
  return G.isDeclaration() && !G.use_empty() &&
         G.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED &&
         !G.getName().starts_with("llvm.") &&
         !is_contained({"vprintf", "malloc", "free", "__assertfail"}, G.getName());
}

/// Links what one file has of the open symbols. Returns whether any file had one.
bool linkNext(Module &M, ArrayRef<ForeignFile> Files, Unit &U) {
  Offer Offered(Files, M.getContext(), U);
  for (std::unique_ptr<Module> &File : Offered.Modules) {
    if (none_of(M.global_values(), [&](const GlobalValue &G) {
          const GlobalValue *There = isOpen(G) ? File->getNamedValue(G.getName()) : nullptr;
          return There && !There->isDeclarationForLinker() && !There->hasLocalLinkage();
        }))
      continue;
    const std::string Name = File->getModuleIdentifier();
    if (Error Failure = File->materializeAll()) {
      fail(U, "cannot read the code of '" + Name + "': " + toString(std::move(Failure)));
      return false;
    }
    U.Device.PtxVersion = std::max(U.Device.PtxVersion, prepare(*File, M));
    // The whole file joins at once, so that each of its variables has one instance.
    if (Error Failure = joinModules(M, std::move(File)))
      fail(U, toString(std::move(Failure)));
    return !U.failed();
  }
  return false;
}

} // namespace

void Imports::bind(Module &M, Unit &U) {
  Bound.clear();
  if (!U.AtLink)
    return;
  std::optional<Offer> Offered;
  if (U.Device.Gpu)
    Offered.emplace(Files, M.getContext(), U);
  for (Function *F : to_vector(make_pointer_range(M))) {
    if (!F->isDeclaration() || F->isIntrinsic())
      continue;
    if (!F->hasFnAttribute(mark::DeviceFunction)) {
      if (Offered && !markOf(*F, mark::HostLibrary) &&
          !Offered->definitionsOf(F->getName()).empty())
        markRefused(*F,
                    "a kernel cannot call '" + readableName(F->getName()) +
                        "', which only a .cu file defines, through this declaration",
                    "declare it extern \"C\" [[cxo::device_function]]");
      continue;
    }
    if (Offered && !check(*F, *Offered, LeaveOpen, *U.Device.Gpu))
      continue;
    (Offered ? defineAsCall : defineAsGpuOnly)(*F);
    Bound.push_back(F->getName().str());
    F->setName(F->getName() + ".cxo");
    F->setLinkage(GlobalValue::InternalLinkage);
    F->removeFnAttr(Attribute::NoInline);
    F->addFnAttr(Attribute::AlwaysInline);
  }
}

bool Imports::inlineBitcode(Module &M, Unit &U) const {
  if (none_of(Bound, [&](const std::string &Name) { return M.getFunction(Name); }))
    return false;
  StringSet<> Own;
  for (const GlobalValue &G : M.global_values())
    if (!G.isDeclaration() && !G.hasLocalLinkage())
      Own.insert(G.getName());
  bool Linked = false;
  while (linkNext(M, Files, U))
    Linked = true;
  if (Linked) {
    for (GlobalObject &G : M.global_objects()) {
      G.setComdat(nullptr);
      if (!G.isDeclaration() && !Own.contains(G.getName()))
        G.setLinkage(GlobalValue::InternalLinkage);
    }
    for (const std::string &Name : Bound)
      if (Function *F = M.getFunction(Name);
          F && !F->isDeclaration() && !F->hasFnAttribute(Attribute::NoInline))
        F->addFnAttr(Attribute::AlwaysInline);
    runLlvmPasses(M, U, "always-inline,globaldce");
    if (U.Options.OptLevel > 0)
      runLlvmPasses(M, U,
                    "function(sroa,infer-address-spaces,early-cse<memssa>,"
                    "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),adce)");
  }
  return any_of(M.global_values(), isOpen);
}

} // namespace cxo
