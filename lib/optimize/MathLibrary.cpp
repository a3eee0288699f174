// Binds math to the target's library, now that the optimiser has folded what it can: libdevice on
// a GPU, the host's libm on the CPU device.
//
//   llvm.sin.f32, frem, __cxo_math.erf   =>   __nv_sinf, __nv_fmod, __nv_erf
#include "extract/Extract.h"
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/MathFunctions.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr StringLiteral Prefix = "__nv_";
/// The instructions of libdevice that one function may inline. Libraries of special functions hold
/// hundreds of calls, which would take `ptxas` minutes.
constexpr unsigned InlineBudget = 3000;

/// The name of the `double` form in libdevice; empty if a GPU needs no library for `I`.
StringRef libdeviceName(const Instruction &I) {
  if (I.getOpcode() == Instruction::FRem)
    return "fmod";
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call)
    return "";
  if (Call->getIntrinsicID() == Intrinsic::powi)
    return "powi";
  const MathFunction *Math = mathFunctionFor(Call->getIntrinsicID());
  if (!Math || !Math->InLibdevice)
    return "";
  return StringSwitch<StringRef>(Math->Name)
      .Case("lrint", "llrint")
      .Case("lround", "llround")
      .Default(Math->Name);
}

Value *callLibdevice(IRBuilderBase &B, StringRef Name, ArrayRef<Value *> Operands, Type *Result,
                     bool Approximate) {
  Type *Float = Operands[0]->getType()->isDoubleTy() ? B.getDoubleTy() : B.getFloatTy();
  SmallVector<Value *> Args;
  for (Value *Operand : Operands)
    Args.push_back(Operand->getType()->isIntegerTy() ? B.CreateSExtOrTrunc(Operand, B.getInt32Ty())
                                                     : B.CreateFPExt(Operand, Float));
  const bool Fast =
      Approximate && Float->isFloatTy() &&
      is_contained({"cos", "exp", "exp10", "log", "log10", "log2", "pow", "sin", "tan"}, Name);
  const std::string Symbol =
      (Prefix + (Fast ? "fast_" : "") + Name + (Float->isFloatTy() ? "f" : "")).str();
  if (Result->isIntegerTy())
    return B.CreateTrunc(emitCall(B, Symbol, B.getInt64Ty(), Args), Result);
  return B.CreateFPTrunc(emitCall(B, Symbol, Float, Args), Result);
}

bool approximates(const Instruction &I, const Unit &U) {
  return U.Options.FastMath && isa<FPMathOperator>(I) && I.hasApproxFunc();
}

/// The sine and cosine of one angle share its reduction, which is most of their code. libdevice's
/// `sincos` has the polynomials of its `sin` and `cos`, so the results are the same.
void pairSinesWithCosines(Module &M, const Unit &U) {
  DenseMap<std::tuple<const BasicBlock *, const Value *, Intrinsic::ID>, IntrinsicInst *> Waiting;
  std::vector<std::pair<IntrinsicInst *, IntrinsicInst *>> Pairs;
  for (IntrinsicInst *Call : instructionsOf<IntrinsicInst>(M)) {
    const Intrinsic::ID Own = Call->getIntrinsicID();
    if ((Own != Intrinsic::sin && Own != Intrinsic::cos) || approximates(*Call, U) ||
        (!Call->getType()->isFloatTy() && !Call->getType()->isDoubleTy()))
      continue;
    const Intrinsic::ID Other = Own == Intrinsic::sin ? Intrinsic::cos : Intrinsic::sin;
    if (IntrinsicInst *First =
            std::exchange(Waiting[{Call->getParent(), Call->getArgOperand(0), Other}], nullptr))
      Pairs.emplace_back(First, Call);
    else
      Waiting[{Call->getParent(), Call->getArgOperand(0), Own}] = Call;
  }
  for (const auto &[First, Second] : Pairs) {
    IRBuilder<> B(First);
    Type *Float = First->getType();
    Value *Sine = createSlot(B, Float, Align(8)), *Cosine = createSlot(B, Float, Align(8));
    emitCall(B, (Prefix + (Float->isFloatTy() ? "sincosf" : "sincos")).str(), B.getVoidTy(),
             {First->getArgOperand(0), Sine, Cosine});
    for (IntrinsicInst *Call : {Second, First})
      replaceAndErase(
          *Call, B.CreateLoad(Float, Call->getIntrinsicID() == Intrinsic::sin ? Sine : Cosine));
  }
}

void prepare(Module &Library, const Unit &U) {
  const bool Fast = U.Options.FastMath;
  for (const char *Name : {"__nvvm_reflect", "llvm.nvvm.reflect"})
    for (CallBase *Question : callsOf(Library, Name)) {
      const unsigned Answer =
          StringSwitch<unsigned>(constantText(Question->getArgOperand(0)).value_or(""))
              .Case("__CUDA_ARCH", U.Device.Gpu->Number * 10)
              .Case("__CUDA_FTZ", Fast)
              .Cases({"__CUDA_PREC_DIV", "__CUDA_PREC_SQRT"}, !Fast)
              .Default(0);
      replaceAndErase(*Question, ConstantInt::get(Question->getType(), Answer));
    }
  // Its products stay unfused: `llc` would fuse some whose rounding errors the code corrects for.
  runLlvmPasses(Library, U, "function(sccp,simplifycfg),always-inline");
}

/// Calls in loops have the first claim on the budget.
void chooseInlining(Function &Caller, bool Optimising) {
  std::vector<CallBase *> Calls;
  for (Instruction &I : instructions(Caller))
    if (calleeName(I).starts_with(Prefix))
      Calls.push_back(cast<CallBase>(&I));
  if (Calls.empty())
    return;
  const DenseSet<const BasicBlock *> Looping = blocksInCycles(Caller);
  unsigned Spent = 0;
  for (const bool InLoops : {true, false})
    for (CallBase *Call : Calls) {
      if (Looping.contains(Call->getParent()) != InLoops)
        continue;
      Spent += Call->getCalledFunction()->getInstructionCount();
      Call->addFnAttr(Optimising && Spent <= InlineBudget ? Attribute::AlwaysInline
                                                          : Attribute::NoInline);
    }
}

void linkLibdevice(Module &M, Unit &U) {
  std::vector<Function *> Callers;
  for (Function &F : M)
    if (!F.isDeclaration())
      Callers.push_back(&F);
  Expected<std::string> Path = toolchain::libdevice();
  Expected<bool> Linked = Path
                              ? linkLibrary(M, *Path, [&](Module &Library) { prepare(Library, U); })
                              : Path.takeError();
  if (!Linked)
    return U.report({Severity::Error, {}, toString(Linked.takeError()), {}});
  for (Function &F : M) {
    if (!F.getName().starts_with(Prefix))
      continue;
    if (F.isDeclaration())
      return U.report(
          {Severity::Error, {}, "'" + *Path + "' lacks '" + F.getName().str() + "'", {}});
    F.removeFnAttr(Attribute::AlwaysInline);
    F.setLinkage(GlobalValue::InternalLinkage);
  }
  for (Function *Caller : Callers)
    chooseInlining(*Caller, U.Options.OptLevel > 0);
}

} // namespace

void linkMathLibrary(Module &M, Unit &U) {
  if (U.Device.Gpu && U.Options.OptLevel > 0)
    pairSinesWithCosines(M, U);
  if (U.Device.Gpu)
    for (Instruction *I : instructionsOf(M))
      if (const StringRef Name = libdeviceName(*I); !Name.empty()) {
        IRBuilder<> B(I);
        const SmallVector<Value *> Operands(drop_end(I->operand_values(), isa<CallBase>(I)));
        const bool Approximate = approximates(*I, U);
        replaceAndErase(*I, forEachLane(B, I->getType(), Operands, [&](ArrayRef<Value *> Lane) {
          return callLibdevice(B, Name, Lane, I->getType()->getScalarType(), Approximate);
        }));
      }

  for (Function &F : make_early_inc_range(M)) {
    StringRef Name = F.getName();
    const bool Math = Name.consume_front(mark::MathPrefix);
    if (!Math && !Name.consume_front("__cxo_cuda_"))
      continue;
    const std::string Symbol = ((Math && U.Device.Gpu ? Prefix : "") + Name).str();
    F.replaceAllUsesWith(
        M.getOrInsertFunction(Symbol, F.getFunctionType(), F.getAttributes()).getCallee());
    F.eraseFromParent();
  }
  if (U.Device.Gpu && any_of(M, [](Function &F) { return F.getName().starts_with(Prefix); }))
    linkLibdevice(M, U);
}

} // namespace cxo
