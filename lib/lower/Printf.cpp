// The driver's `printf` is cheap, since the host does the formatting, but it knows only part of C's
// formats and returns no length. Calls that it can serve go to it; the rest are formatted on the
// device.
//
//   printf("%zu", n)   =>   __cxo_printf("%llu", &{n})
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr std::size_t MostArguments = 32;

bool suits(char Conversion, bool Wide, const Type &Arg) {
  if (StringRef("diouxX").contains(Conversion))
    return Arg.isIntegerTy(Wide ? 64 : 32);
  if (StringRef("aAeEfgG").contains(Conversion))
    return Arg.isDoubleTy();
  return !Wide &&
         ((Conversion == 'c' && Arg.isIntegerTy(32)) || (Conversion == 's' && Arg.isPointerTy()));
}

/// `Format` in the driver's dialect, if it has one.
std::optional<std::string> driverFormat(StringRef Format, ArrayRef<Value *> Args) {
  std::string Result;
  while (!Format.empty()) {
    if (!Format.starts_with("%") || Format.starts_with("%%")) {
      const std::size_t Length = Format.starts_with("%%") ? 2 : 1;
      Result += Format.take_front(Length);
      Format = Format.drop_front(Length);
      continue;
    }
    const StringRef Options = Format.take_front(Format.find_first_not_of("-+ #.0123456789", 1));
    Format = Format.drop_front(Options.size());
    const bool Wide = any_of(ArrayRef<StringRef>{"ll", "l", "z", "t", "j"},
                             [&](StringRef Size) { return Format.consume_front(Size); });
    // The driver reads a string to its end, whatever the precision.
    if (Format.empty() || Args.empty() || !suits(Format.front(), Wide, *Args.front()->getType()) ||
        (Format.front() == 's' && Options.contains('.')))
      return std::nullopt;
    Result +=
        Options.str() + (Args.front()->getType()->isIntegerTy(64) ? "ll" : "") + Format.front();
    Format = Format.drop_front();
    Args = Args.drop_front();
  }
  return Args.empty() ? std::optional(Result) : std::nullopt;
}

bool callDriver(CallBase &Call, unsigned FormatIndex) {
  const SmallVector<Value *> Args(drop_begin(Call.args(), FormatIndex + 1));
  const std::optional<StringRef> Format = constantText(Call.getArgOperand(FormatIndex));
  if (!Format || !Call.use_empty() || Args.size() > MostArguments)
    return false;
  const std::optional<std::string> Translated = driverFormat(*Format, Args);
  if (!Translated)
    return false;

  IRBuilder<> B(&Call);
  StructType *Layout = StructType::get(
      Call.getContext(), to_vector(map_range(Args, [](Value *Arg) { return Arg->getType(); })));
  Value *Packed = ConstantPointerNull::get(B.getPtrTy());
  if (!Args.empty())
    Packed = createSlot(B, Layout, Align(8));
  for (const auto [Index, Arg] : enumerate(Args))
    B.CreateStore(Arg, B.CreateStructGEP(Layout, Packed, Index));
  emitCall(B, "__cxo_printf", B.getInt32Ty(),
           {B.CreateGlobalString(*Translated, "format"), Packed});
  Call.eraseFromParent();
  return true;
}

} // namespace

void lowerPrintf(Module &M, Unit &) {
  if (Function *Checked = M.getFunction("__printf_chk"); Checked && Checked->isVarArg())
    for (CallBase *Call : callsOf(Checked))
      callDriver(*Call, 1);

  Function *Printf = M.getFunction("printf");
  if (!Printf || !Printf->isDeclaration())
    return;
  for (CallBase *Call : callsOf(Printf)) {
    if (callDriver(*Call, 0))
      continue;
    IRBuilder<> B(Call);
    SmallVector<Value *> Args = {B.getInt32(0)};
    append_range(Args, Call->args());
    auto *Type = FunctionType::get(B.getInt32Ty(), {B.getInt32Ty(), B.getPtrTy()}, true);
    replaceAndErase(*Call, B.CreateCall(M.getOrInsertFunction("__printf_chk", Type), Args));
  }
}

} // namespace cxo
