// Tile IR prints with an operation that takes a constant format. This turns C's output functions
// into the primitive for that, and marks the calls that it cannot serve.
//
//   puts("done")   =>   print("%s\n", "done")
#include "ir/Rewrite.h"
#include "tile/Steps.h"

using namespace llvm;

namespace cxo::tile {
namespace {

/// `Given` is a constant format, and its arguments.
void replaceWithPrint(CallBase &Call, ArrayRef<Value *> Given) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Operands = {/*no token*/ B.getInt64(0)};
  append_range(Operands, Given);
  emitPrimitive(B, AccessName, B.getInt64Ty(), Op::print, Kind::boolean, /*has a format*/ 1,
                Operands);
  replaceAndErase(Call, B.getInt32(0));
}

/// The device library would format the text in local memory, and so hide the cause of the error.
void markUnprintable(CallBase &Call) {
  IRBuilder<> B(&Call);
  emitCall(B, UnprintableName, B.getVoidTy());
  replaceAndErase(Call, B.getInt32(0));
}

/// The pass `printf` has put its arguments in a struct, if it has any.
void lowerPrintf(CallBase &Call) {
  IRBuilder<> B(&Call);
  SmallVector<Value *> Given = {Call.getArgOperand(0)};
  auto *Packed = dyn_cast<AllocaInst>(Call.getArgOperand(1));
  if (auto *Fields = Packed ? dyn_cast<StructType>(Packed->getAllocatedType()) : nullptr)
    for (const auto [Index, Field] : enumerate(Fields->elements()))
      Given.push_back(B.CreateLoad(Field, B.CreateStructGEP(Fields, Packed, Index)));
  else if (!isa<ConstantPointerNull>(Call.getArgOperand(1)))
    return markUnprintable(Call);
  replaceWithPrint(Call, Given);
}

} // namespace

void lowerPrintfCalls(Module &M) {
  for (CallBase *Call : instructionsOf<CallBase>(M)) {
    // The device library's functions have a suffix.
    const StringRef Name = calleeName(*Call).split('.').first;
    if (Name == "__cxo_printf" || Name == "__cxo_cuda_vprintf")
      lowerPrintf(*Call);
    else if ((Name == "puts" || Name == "putchar") && Call->use_empty())
      replaceWithPrint(*Call, {IRBuilder<>(Call).CreateGlobalString(Name == "puts" ? "%s\n" : "%c"),
                               Call->getArgOperand(0)});
    else if (is_contained({"__printf_chk", "vprintf", "puts", "putchar"}, Name))
      markUnprintable(*Call);
  }
}

} // namespace cxo::tile
