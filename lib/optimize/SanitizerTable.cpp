// With --device-sanitize, gives the sanitizer an `abi::CheckedImage` when the program starts: the
// instrumented kernels, and the variables that they may reach besides buffers and the heap.
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"
#include "runtime/SanitizerCalls.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cxo {
namespace {

/// Before any initialiser of the program's, which may make a buffer.
constexpr int StartPriority = 100;

Constant *addressOf(Module &M, Constant *Contents) {
  return new GlobalVariable(M, Contents->getType(), true, GlobalValue::PrivateLinkage, Contents,
                            "cxo.checked");
}

Constant *number(Module &M, std::uint64_t Value) {
  return ConstantInt::get(Type::getInt64Ty(M.getContext()), Value);
}

Constant *table(Module &M, ArrayRef<Constant *> Rows) {
  Constant *Data = ConstantPointerNull::get(PointerType::getUnqual(M.getContext()));
  if (!Rows.empty())
    Data = addressOf(M, ConstantArray::get(ArrayType::get(Rows[0]->getType(), Rows.size()), Rows));
  return ConstantStruct::getAnon({Data, number(M, Rows.size())});
}

Constant *variable(Module &M, StringRef Name, Constant *Address, std::uint64_t Size,
                   bool Writable) {
  Constant *Row =
      ConstantStruct::getAnon({addressOf(M, ConstantDataArray::getString(M.getContext(), Name)),
                               Address, number(M, Size), number(M, Writable)});
  assert(M.getDataLayout().getTypeAllocSize(Row->getType()) == sizeof(abi::CheckedVariable) &&
         "the table must match runtime/SanitizerCalls.h");
  return Row;
}

} // namespace

void addSanitizerTable(Module &M, Unit &U) {
  if (!U.Options.Sanitize)
    return;
  std::vector<Constant *> Statics, Shared;
  for (GlobalVariable *Var : to_vector(make_pointer_range(M.globals()))) {
    if (Var->isDeclaration() || Var->hasAppendingLinkage())
      continue;
    // The linker would let a string share the end of another.
    Var->setUnnamedAddr(GlobalValue::UnnamedAddr::None);
    const std::optional<unsigned> Index = mirrorIndex(*Var);
    Statics.push_back(
        variable(M, Index ? U.Variables[*Index].Name : markOf(*Var, mark::SourceName).value_or(""),
                 Var, M.getDataLayout().getTypeAllocSize(Var->getValueType()), !Var->isConstant()));
  }
  for (const SharedPlace &Place : U.CpuShared)
    Shared.push_back(variable(M, Place.Name, number(M, Place.Offset), Place.Size, true));
  const SmallVector<Constant *> Entries(ArrayRef<Function *>(entryPoints(M)));
  Constant *Image = addressOf(
      M, ConstantStruct::getAnon({table(M, Entries), table(M, Statics), table(M, Shared)}));

  IRBuilder<> B(M.getContext());
  Function *Start = Function::Create(FunctionType::get(B.getVoidTy(), false),
                                     GlobalValue::InternalLinkage, "cxo.sanitize", M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Start));
  emitCall(B, "__cxo_sanitize_image", B.getVoidTy(), {Image});
  B.CreateRetVoid();
  appendToGlobalCtors(M, Start, StartPriority);
}

} // namespace cxo
