// The host's front end refuses PTX's constraints, so inline PTX arrives as a call that lists the
// addresses of its operands. This makes it real asm; SROA then removes the list.
//
//   __cxo_ptx("add.s32 %0, %1, 1;", "=r,r", flags, list)   =>   *list[0] = asm "..."(*list[1])
#include "ir/LlvmPasses.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cxo {
namespace {

struct Operand {
  bool Read = true, Written = false;
  char Letter = 0;
  Value *Address = nullptr;
  /// Its number in LLVM's asm, which lists outputs first.
  unsigned Number = 0;
};

std::optional<SmallVector<Operand>> parseConstraints(StringRef List) {
  SmallVector<Operand> Operands;
  if (List.empty())
    return Operands;
  for (StringRef Item : split(List, ',')) {
    Operand &Parsed = Operands.emplace_back();
    Parsed.Read = !Item.consume_front("=");
    Parsed.Written = !Parsed.Read || Item.consume_front("+");
    if (Item.size() != 1 ||
        !StringRef(Parsed.Written ? "bhrlqfdp" : "bhrlqfdpsgn").contains(Item[0]))
      return std::nullopt;
    Parsed.Letter = Item[0];
  }
  unsigned Next = 0;
  for (const bool Outputs : {true, false})
    for (Operand &Each : Operands)
      if (Each.Written == Outputs)
        Each.Number = Next++;
  return Operands;
}

/// None if the text names an operand that is not there.
std::optional<std::string> translateText(StringRef Text, ArrayRef<Operand> Operands) {
  std::string Result;
  while (!Text.empty()) {
    if (Text.consume_front("%%")) {
      Result += '%';
    } else if (Text.size() > 1 && Text[0] == '%' && isDigit(Text[1])) {
      unsigned Index = 0;
      Text = Text.drop_front();
      if (Text.consumeInteger(10, Index) || Index >= Operands.size())
        return std::nullopt;
      Result += "${" + std::to_string(Operands[Index].Number) + "}";
    } else {
      Result.append(Text[0] == '$' ? 2 : 1, Text[0]);
      Text = Text.drop_front();
    }
  }
  return Result;
}

Type *storedType(IRBuilderBase &B, char Letter) {
  switch (Letter) {
  case 'b':
    return B.getInt8Ty();
  case 'h':
    return B.getInt16Ty();
  case 'r':
    return B.getInt32Ty();
  case 'l':
  case 'n':
    return B.getInt64Ty();
  case 'q':
    return B.getInt128Ty();
  case 'f':
    return B.getFloatTy();
  case 'd':
    return B.getDoubleTy();
  default:
    return B.getPtrTy();
  }
}

char registerLetter(char Letter) {
  return Letter == 's' ? 'r' : Letter == 'p' || Letter == 'g' ? 'l' : Letter;
}

Value *read(IRBuilderBase &B, const Operand &Input) {
  Value *Stored = B.CreateAlignedLoad(storedType(B, Input.Letter), Input.Address, Align(1));
  switch (Input.Letter) {
  case 'b':
    return B.CreateIsNotNull(Stored);
  case 's':
    return B.CreatePtrToInt(
        B.CreateAddrSpaceCast(Stored, B.getPtrTy(NVPTXAS::ADDRESS_SPACE_SHARED)), B.getInt32Ty());
  case 'g':
    return B.CreateAddrSpaceCast(Stored, B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL));
  default:
    return Stored;
  }
}

void emitAsm(CallBase &Call, StringRef Text, MutableArrayRef<Operand> Operands,
             std::uint64_t Flags) {
  IRBuilder<> B(&Call);
  SmallVector<std::string> Constraints;
  SmallVector<Type *> Results;
  SmallVector<Value *> Args;
  for (auto [Index, Each] : enumerate(Operands)) {
    Each.Address = B.CreateLoad(B.getPtrTy(),
                                B.CreateConstGEP1_64(B.getPtrTy(), Call.getArgOperand(3), Index));
    if (!Each.Written)
      continue;
    // With several instructions, an output may be written before the last input is read.
    Constraints.push_back(std::string(Each.Read ? "=" : "=&") + registerLetter(Each.Letter));
    Results.push_back(Each.Letter == 'b' ? B.getInt1Ty() : storedType(B, Each.Letter));
  }
  for (const bool Tied : {false, true})
    for (const Operand &Each : Operands)
      if (Each.Read && Each.Written == Tied) {
        Constraints.push_back(Tied ? std::to_string(Each.Number)
                                   : std::string(1, registerLetter(Each.Letter)));
        Args.push_back(read(B, Each));
      }
  if (Flags & detail::ptx_memory)
    Constraints.emplace_back("~{memory}");

  Type *Result = Results.empty()       ? B.getVoidTy()
                 : Results.size() == 1 ? Results.front()
                                       : StructType::get(B.getContext(), Results);
  auto *Signature = FunctionType::get(
      Result, to_vector(map_range(Args, [](Value *Arg) { return Arg->getType(); })), false);
  const bool Pure = !(Flags & (detail::ptx_volatile | detail::ptx_memory)) && !Results.empty();
  CallInst *Asm =
      B.CreateCall(InlineAsm::get(Signature, Text, join(Constraints, ","), !Pure), Args);
  Asm->setDoesNotThrow();
  if (Flags & detail::ptx_convergent)
    Asm->setConvergent();
  if (Pure) {
    Asm->setDoesNotAccessMemory();
    Asm->addFnAttr(Attribute::WillReturn);
  } else if (!(Flags & detail::ptx_memory)) {
    Asm->setOnlyAccessesInaccessibleMemory();
  }

  for (const Operand &Each : Operands)
    if (Each.Written) {
      Value *Output = Results.size() == 1 ? Asm : B.CreateExtractValue(Asm, Each.Number);
      B.CreateAlignedStore(Each.Letter == 'b' ? B.CreateZExt(Output, B.getInt8Ty()) : Output,
                           Each.Address, Align(1));
    }
  Call.eraseFromParent();
}

} // namespace

void lowerInlinePtx(Module &M, Unit &U) {
  const std::vector<CallBase *> Calls = callsOf(M, "__cxo_ptx");
  for (CallBase *Call : Calls) {
    const std::optional<StringRef> Text = constantText(Call->getArgOperand(0));
    const std::optional<StringRef> Constraints = constantText(Call->getArgOperand(1));
    const auto *Flags = dyn_cast<ConstantInt>(Call->getArgOperand(2));
    if (!Text || !Constraints || !Flags) {
      refuse(*Call, "the text, constraints and flags of inline PTX must be constants", "");
      continue;
    }
    std::optional<SmallVector<Operand>> Operands = parseConstraints(*Constraints);
    const std::optional<std::string> Translated =
        Operands ? translateText(*Text, *Operands) : std::nullopt;
    if (!Operands)
      refuse(*Call, "'" + *Constraints + "' is not a list of PTX constraints", "");
    else if (!Translated)
      refuse(*Call, "this inline PTX names an operand that it was not given",
             "operands count from %0");
    else
      emitAsm(*Call, *Translated, *Operands, Flags->getZExtValue());
  }
  if (!Calls.empty())
    runLlvmPasses(M, U, "function(sroa,instsimplify)");
}

} // namespace cxo
