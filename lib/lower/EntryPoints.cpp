// Gives each kernel an entry point that takes its parameters as C++ lays them out, where the host's
// ABI has split them over registers.
//
//   void @k(ptr %data, i64 %size)   =>   void @k(ptr byval([16 x i8]) align 8 %slice), which calls
//                                        void @k.body(ptr %data, i64 %size)
#include "ir/ExpectedLaunch.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace cxo {
namespace {

/// PTX names hold only letters, digits, '_' and '$'.
std::string entrySymbol(const Function &Kernel, const KernelInfo &Info) {
  std::string Symbol;
  for (const char Letter : GlobalValue::dropLLVMManglingEscape(Kernel.getName()))
    Symbol += isAlnum(Letter) || Letter == '_' || Letter == '$'
                  ? std::string(1, Letter)
                  : "$" + utohexstr(static_cast<unsigned char>(Letter));
  // The plain name is for the entry point that others launch.
  return Info.ExternC ? Symbol + "$cxo" : Symbol;
}

Function *declareEntry(Function &Kernel, const KernelInfo &Info, const std::string &Symbol) {
  LLVMContext &Context = Kernel.getContext();
  SmallVector<Type *> Params(Info.Params.size(), PointerType::getUnqual(Context));
  for (const auto &[Piece, Arg] : zip_equal(Info.Pieces, Kernel.args()))
    if (Info.Params[Piece.Param].Scalar)
      Params[Piece.Param] =
          Arg.getType()->isIntegerTy(1) ? Type::getInt8Ty(Context) : Arg.getType();

  Function *Entry = Function::Create(FunctionType::get(Type::getVoidTy(Context), Params, false),
                                     GlobalValue::ExternalLinkage, Symbol, Kernel.getParent());
  Entry->addFnAttr(mark::Entry, std::to_string(Info.Index));
  storeLaunches(loadLaunches(Kernel), *Entry);
  for (auto [Param, Arg] : zip_equal(Info.Params, Entry->args())) {
    Arg.setName(Param.Name);
    if (Param.Scalar)
      continue;
    Arg.addAttr(
        Attribute::getWithByValType(Context, ArrayType::get(Type::getInt8Ty(Context), Param.Size)));
    Arg.addAttr(Attribute::getWithAlignment(Context, Align(Param.Align)));
  }
  for (const auto &[Piece, Arg] : zip_equal(Info.Pieces, Kernel.args()))
    if (Info.Params[Piece.Param].Scalar && Arg.hasNoAliasAttr())
      Entry->addParamAttr(Piece.Param, Attribute::get(Context, mark::Restrict));
  // The body counts on the host's stack, which aligns a parameter more than its type may ask.
  for (const auto &[Piece, Arg] : zip_equal(Info.Pieces, Kernel.args()))
    if (Piece.Indirect && Arg.getParamAlign().valueOrOne() > Info.Params[Piece.Param].Align)
      Entry->addParamAttr(Piece.Param, Arg.getAttribute(Attribute::Alignment));
  if (const DISubprogram *Lines = Kernel.getSubprogram())
    Entry->setSubprogram(DISubprogram::getDistinct(
        Context, Lines->getFile(), Lines->getName(), Symbol, Lines->getFile(), Lines->getLine(),
        Lines->getType(), Lines->getScopeLine(), nullptr, 0, 0, DINode::FlagZero,
        DISubprogram::SPFlagDefinition, Lines->getUnit()));
  return Entry;
}

void callKernel(Function &Entry, Function &Kernel, const KernelInfo &Info) {
  IRBuilder<> B(BasicBlock::Create(Entry.getContext(), "", &Entry));
  SmallVector<Value *> Args;
  for (auto [Piece, Arg] : zip_equal(Info.Pieces, Kernel.args())) {
    Value *Whole = Entry.getArg(Piece.Param);
    const KernelParam &Param = Info.Params[Piece.Param];
    // The entry point's copy is already the thread's own.
    Arg.removeAttr(Attribute::ByVal);
    if (Param.Scalar || Piece.Indirect)
      Args.push_back(reinterpret(B, Whole, Arg.getType()));
    else
      Args.push_back(B.CreateAlignedLoad(Arg.getType(),
                                         B.CreateConstGEP1_32(B.getInt8Ty(), Whole, Piece.Offset),
                                         commonAlignment(Align(Param.Align), Piece.Offset)));
  }
  emitCall(B, Kernel.getName(), B.getVoidTy(), Args)->addFnAttr(Attribute::AlwaysInline);
  B.CreateRetVoid();
}

/// The linker may choose another file's definition over a weak one.
void dropWeakDefinitions(Module &M) {
  for (GlobalObject &G : M.global_objects()) {
    if (!G.isInterposable() || G.isDeclaration() || markOf(G, mark::Kernel))
      continue;
    if (auto *F = dyn_cast<Function>(&G))
      F->deleteBody();
    else if (auto *Var = dyn_cast<GlobalVariable>(&G))
      Var->setInitializer(nullptr);
    G.setLinkage(GlobalValue::ExternalLinkage);
  }
}

} // namespace

void createEntryPoints(Module &M, Unit &U) {
  if (!U.AtLink)
    dropWeakDefinitions(M);
  for (Function &F : M) {
    const std::optional<KernelInfo> Info = loadKernelInfo(F);
    if (!Info)
      continue;
    const std::string Symbol = entrySymbol(F, *Info);
    F.removeFnAttr(mark::Kernel);
    F.removeFnAttr(Attribute::OptimizeNone);
    F.removeFnAttr(Attribute::NoInline);
    F.setName(F.getName() + ".body");
    Function *Entry = declareEntry(F, *Info, Symbol);
    callKernel(*Entry, F, *Info);
    U.kernelOf(*Entry).Info = *Info;
    U.kernelOf(*Entry).Symbol = Entry->getName();
  }
}

} // namespace cxo
