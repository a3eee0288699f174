// Portable libraries leave a little x86 in their IR: intrinsics, prefetches, and asm that only
// steers the optimiser. What has a plain meaning gets it, and the rest is refused.
//
//   call @llvm.x86.sse2.pmadd.wd   =>   call @__cxo_x86_sse2_pmadd_wd, from the device library
//   %y = asm "", "=r,0"(%x)        =>   %x
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr StringLiteral AsmHelp =
    "write it in C++, or keep it from kernels behind 'if (!cxo::target::is_device())'";

/// The instructions of an asm text, less comments and those that only pass time.
SmallVector<std::string> instructionsIn(StringRef Text) {
  std::string Bare = Text.str();
  for (std::size_t Open = 0; (Open = Bare.find("/*")) != std::string::npos;) {
    const std::size_t Close = Bare.find("*/", Open + 2);
    Bare.erase(Open, Close == std::string::npos ? Close : Close + 2 - Open);
  }
  SmallVector<std::string> Found;
  for (const StringRef Line : split(Bare, '\n'))
    for (const StringRef Statement : split(Line.split('#').first.split("//").first, ';'))
      if (const StringRef Trimmed = Statement.trim();
          !Trimmed.starts_with("prefetch") &&
          !is_contained({"", "nop", "pause", "rep", "rep nop"}, Trimmed))
        Found.push_back(Trimmed.str());
  return Found;
}

/// An asm statement's operands by number, for replacing it with ordinary code.
class AsmOperands {
public:
  explicit AsmOperands(CallInst &Call)
      : Call(Call), B(&Call),
        Constraints(cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints()) {
    unsigned NextArg = 0;
    for (const InlineAsm::ConstraintInfo &Constraint : Constraints) {
      ArgIndices.push_back(NextArg);
      NextArg += Constraint.hasArg();
    }
    Values.resize(Constraints.size());
    for (const auto [Index, Constraint] : enumerate(Constraints)) {
      if (Constraint.Type != InlineAsm::isInput || Constraint.isIndirect)
        continue;
      Values[Index] = Call.getArgOperand(ArgIndices[Index]);
      // An input that is tied to an output is that output's first value.
      const auto &Codes = Constraint.isMultipleAlternative
                              ? Constraint.multipleAlternatives.front().Codes
                              : Constraint.Codes;
      if (unsigned Output = 0; !Codes.empty() && to_integer(Codes.front(), Output))
        Values[Output] = Values[Index];
    }
  }

  /// The value of "$N", or null.
  Value **operator[](StringRef Name) {
    unsigned Index = 0;
    const bool Valid = Name.consume_front("$") && to_integer(Name, Index) && Index < Values.size();
    return Valid ? &Values[Index] : nullptr;
  }

  IRBuilder<> &builder() { return B; }

  /// Hands the outputs on and deletes the statement. An output that nothing has set is zero.
  void finish() {
    Value *Result = Call.getType()->isVoidTy() ? nullptr : Constant::getNullValue(Call.getType());
    unsigned Field = 0;
    bool ClobbersMemory = false;
    for (const auto [Index, Constraint] : enumerate(Constraints)) {
      ClobbersMemory |= is_contained(Constraint.Codes, "{memory}");
      if (Constraint.Type != InlineAsm::isOutput)
        continue;
      Value *Output = Values[Index];
      auto *Fields = dyn_cast<StructType>(Call.getType());
      if (Output && Constraint.isIndirect)
        B.CreateAlignedStore(Output, Call.getArgOperand(ArgIndices[Index]), std::nullopt);
      else if (Output && Fields)
        Result = B.CreateInsertValue(Result, reinterpret(B, Output, Fields->getElementType(Field)),
                                     Field);
      else if (Output)
        Result = reinterpret(B, Output, Call.getType());
      Field += !Constraint.isIndirect;
    }
    if (ClobbersMemory)
      B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), false), "", "~{memory}", true));
    replaceAndErase(Call, Result);
  }

private:
  CallInst &Call;
  IRBuilder<> B;
  InlineAsm::ConstraintInfoVector Constraints;
  SmallVector<unsigned> ArgIndices;
  SmallVector<Value *> Values;
};

/// Libraries spell `minps` and its kin in asm to pin the order of the operands, which decides NaNs.
bool lowerMinMax(StringRef Text, AsmOperands &Operands) {
  const auto [Opcode, Rest] = getToken(Text);
  const bool ThreeOperands = Opcode.starts_with("v");
  const StringRef Name = Opcode.drop_front(ThreeOperands);
  SmallVector<Value **> Used;
  for (const StringRef Operand : split(Rest, ','))
    Used.push_back(Operands[Operand.trim()]);
  if (!is_contained({"minps", "minpd", "maxps", "maxpd"}, Name) ||
      Used.size() != (ThreeOperands ? 3U : 2U) || is_contained(Used, nullptr))
    return false;
  Value *First = *Used[1];
  Value *Second = *Used[0];
  if (!First || !Second || First->getType() != Second->getType() ||
      !First->getType()->isVectorTy() ||
      First->getType()->getScalarType() != (Name.ends_with("ps")
                                                ? Operands.builder().getFloatTy()
                                                : Operands.builder().getDoubleTy()))
    return false;
  IRBuilder<> &B = Operands.builder();
  *Used.back() = B.CreateSelect(Name.starts_with("min") ? B.CreateFCmpOLT(First, Second)
                                                        : B.CreateFCmpOGT(First, Second),
                                First, Second);
  return true;
}

/// Whether `F` only ever helps a library to initialise a static. There `cpuid` asks for features
/// and cache sizes to tune by, and "none" is an answer that the library must handle.
bool onlyTunesLibrary(Function &F, const SourceMap &Sources, SmallPtrSetImpl<Function *> &Seen) {
  if (!Seen.insert(&F).second)
    return true;
  if (!Sources.isLibrary(F) || F.hasAddressTaken())
    return false;
  if (any_of(instructions(F),
             [](Instruction &I) { return calleeName(I) == "__cxa_guard_acquire"; }))
    return true;
  return all_of(callsOf(&F), [&](CallBase *Call) {
    return onlyTunesLibrary(*Call->getFunction(), Sources, Seen);
  });
}

void lowerAsm(CallInst &Call, const SourceMap &Sources) {
  const auto &Asm = *cast<InlineAsm>(Call.getCalledOperand());
  if (Asm.getAsmString().empty() && Asm.getConstraintString() == "~{memory}")
    return;
  const SmallVector<std::string> Text = instructionsIn(Asm.getAsmString());
  AsmOperands Operands(Call);
  if (Text.empty() || (Text.size() == 1 && lowerMinMax(Text.front(), Operands)))
    return Operands.finish();
  if (SmallPtrSet<Function *, 8> Seen;
      is_contained(Text, "cpuid") && onlyTunesLibrary(*Call.getFunction(), Sources, Seen))
    return replaceAndErase(Call, Constant::getNullValue(Call.getType()));
  refuse(Call, "x86 assembly ('" + getToken(Text.front()).first + "') cannot run in a kernel",
         AsmHelp);
}

void lowerIntrinsic(CallInst &Call, StringRef Name) {
  IRBuilder<> B(&Call);
  if (Name.ends_with("fence")) {
    B.CreateFence(AtomicOrdering::SequentiallyConsistent);
  } else if (!is_contained({"sse2.pause", "sse2.clflush", "avx.vzeroupper", "avx.vzeroall"},
                           Name)) {
    std::string Symbol = "__cxo_x86_" + Name.str();
    replace(Symbol, '.', '_');
    CallInst *New = emitCall(B, Symbol, Call.getType(), SmallVector<Value *>(Call.args()));
    // The mark goes with the declaration, if the device library has a definition.
    if (auto *Callee = cast<Function>(New->getCalledOperand()); Callee->isDeclaration())
      markRefused(*Callee, "the x86 intrinsic '" + Name + "' cannot run in a kernel",
                  "if -march or an -m flag made a library choose it, build this file without that "
                  "flag or turn off the library's SIMD code; otherwise write it in plain C++");
    Call.replaceAllUsesWith(New);
  }
  Call.eraseFromParent();
}

void refuseAsmGoto(CallBrInst &Jump) {
  IRBuilder<> B(&Jump);
  CallInst *Plain = emitCall(B, "cxo.asm-goto", Jump.getType());
  for (BasicBlock *Label : Jump.getIndirectDests())
    Label->removePredecessor(Jump.getParent());
  B.CreateBr(Jump.getDefaultDest());
  replaceAndErase(Jump, Plain);
  refuse(*Plain, "'asm goto' cannot run in a kernel", AsmHelp);
}

} // namespace

void lowerX86Residue(Module &M, Unit &) {
  const SourceMap Sources(M);
  for (CallBase *Call : instructionsOf<CallBase>(M)) {
    if (auto *Jump = dyn_cast<CallBrInst>(Call))
      refuseAsmGoto(*Jump);
    else if (Call->isInlineAsm())
      lowerAsm(*cast<CallInst>(Call), Sources);
    // An annotation, as [[cxo::may_alias]] leaves, would keep its variable in memory.
    else if (is_contained({Intrinsic::prefetch, Intrinsic::var_annotation}, Call->getIntrinsicID()))
      Call->eraseFromParent();
    else if (is_contained({Intrinsic::annotation, Intrinsic::ptr_annotation},
                          Call->getIntrinsicID()))
      replaceAndErase(*Call, Call->getArgOperand(0));
    else if (StringRef Name = calleeName(*Call); Name.consume_front("llvm.x86."))
      lowerIntrinsic(*cast<CallInst>(Call), Name);
  }
}

} // namespace cxo
