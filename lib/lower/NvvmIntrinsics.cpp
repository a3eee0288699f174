// Headers declare NVVM intrinsics through asm labels, with the types that C++ can spell. This binds
// each call to the real intrinsic, converting pointers and bit patterns.
//
//   call @__cxo_nvvm.read.ptx.sreg.tid.x   =>   call @llvm.nvvm.read.ptx.sreg.tid.x
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {
namespace {

/// Null if LLVM has no such intrinsic.
Function *declareIntrinsic(Module &M, const std::string &Name, FunctionType *Declared) {
  const Intrinsic::ID ID = Intrinsic::lookupIntrinsicID(Name);
  SmallVector<Type *> Overloads;
  if (ID == Intrinsic::not_intrinsic ||
      (Intrinsic::isOverloaded(ID) && !Intrinsic::getIntrinsicSignature(ID, Declared, Overloads)))
    return nullptr;
  return Intrinsic::getOrInsertDeclaration(&M, ID, Overloads);
}

void bind(CallBase &Call, Function *Real, const std::string &Name) {
  if (!Real || Real->arg_size() != Call.arg_size())
    return refuse(Call, "LLVM has no intrinsic '" + Name + "' with these parameters", "");
  IRBuilder<> B(&Call);
  SmallVector<Value *> Args;
  for (auto [Given, Wanted] : zip_equal(Call.args(), Real->args())) {
    Args.push_back(reinterpret(B, Given, Wanted.getType()));
    if (Wanted.hasAttribute(Attribute::ImmArg) && !isa<ConstantInt, ConstantFP>(Args.back()))
      return refuse(
          Call,
          "argument " + Twine(Wanted.getArgNo() + 1) + " of '" + Name + "' must be a constant", "");
  }
  Value *Result = B.CreateCall(Real, Args);
  replaceAndErase(Call, Call.use_empty() ? nullptr : reinterpret(B, Result, Call.getType()));
}

} // namespace

void lowerNvvmIntrinsics(Module &M, Unit &) {
  for (Function &Declared : make_early_inc_range(M)) {
    StringRef Rest = Declared.getName();
    if (!Rest.consume_front(mark::NvvmPrefix))
      continue;
    const std::string Name = "llvm.nvvm." + Rest.str();
    Function *Real = declareIntrinsic(M, Name, Declared.getFunctionType());
    for (CallBase *Call : callsOf(&Declared))
      bind(*Call, Real, Name);
  }
}

} // namespace cxo
