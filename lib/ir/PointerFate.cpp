#include "ir/PointerFate.h"

#include "ir/Marks.h"
#include "ir/Rewrite.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cxo {
namespace {

/// Past this many nested calls, the pointer counts as escaped.
constexpr unsigned DeepestCall = 64;

/// CUDA's runtime takes the variable that it is to fill as a const pointer. It knows only those
/// that nvcc compiled, so a kernel that was ported with such a variable would never see the new
/// value.
bool fillsCudaSymbol(const CallBase &Call, unsigned Index) {
  const StringRef Name = calleeName(Call);
  return (Name.starts_with("cudaMemcpyToSymbol") && Index == 0) ||
         (Name == "cudaGetSymbolAddress" && Index == 1);
}

class Follower {
public:
  Follower(function_ref<bool(const Instruction &)> Harmless, bool Deep)
      : Harmless(Harmless), Deep(Deep) {}

  /// Returns whether `Start`, an argument, is returned by its function.
  bool follow(const Value &Start, unsigned Depth) {
    SetVector<const Value *> Derived;
    Derived.insert(&Start);
    bool Returned = false;
    for (std::size_t Next = 0; Next < Derived.size() && !Fate.Write; ++Next) {
      for (const Use &U : Derived[Next]->uses()) {
        const auto *I = dyn_cast<Instruction>(U.getUser());
        if (I && Harmless && Harmless(*I))
          continue;
        if (!isa_and_nonnull<ReturnInst>(I))
          visit(U, Derived, Depth);
        else if (Depth > 0)
          Returned = true;
        else
          returnToCallers(*I, Derived);
      }
    }
    return Returned;
  }

  PointerFate Fate;

private:
  void returnToCallers(const Instruction &Return, SetVector<const Value *> &Derived) {
    const Function &F = *Return.getFunction();
    if (!F.hasLocalLinkage() || F.hasAddressTaken())
      Fate.Escape = &Return;
    for (const User *Call : F.users())
      if (isa<CallBase>(Call))
        Derived.insert(Call);
  }

  void visit(const Use &U, SetVector<const Value *> &Derived, unsigned Depth) {
    const User *Reader = U.getUser();
    switch (Operator::getOpcode(Reader)) {
    case Instruction::Load:
      if (!cast<LoadInst>(Reader)->isSimple())
        Fate.Poll = cast<LoadInst>(Reader);
      if (Deep && Reader->getType()->isPointerTy())
        Derived.insert(Reader);
      return;
    case Instruction::ICmp:
    case Instruction::Trunc:
    case Instruction::URem:
      return;
    case Instruction::Sub:
      // The distance between two pointers is no pointer.
      if (!isa<PtrToIntOperator>(Reader->getOperand(1)))
        Derived.insert(Reader);
      return;
    case Instruction::And:
      if (const auto *Mask = dyn_cast<ConstantInt>(Reader->getOperand(1));
          !Mask || Mask->getValue().getActiveBits() > 32)
        Derived.insert(Reader);
      return;
    case Instruction::GetElementPtr:
      if (U.getOperandNo() == 0)
        Derived.insert(Reader);
      return;
    case Instruction::Add:
    case Instruction::AddrSpaceCast:
    case Instruction::BitCast:
    case Instruction::ExtractValue:
    case Instruction::Freeze:
    case Instruction::InsertValue:
    case Instruction::IntToPtr:
    case Instruction::PHI:
    case Instruction::PtrToInt:
    case Instruction::Select:
      Derived.insert(Reader);
      return;
    case Instruction::Store:
      return visitStore(*cast<StoreInst>(Reader), U, Derived);
    case Instruction::AtomicCmpXchg:
    case Instruction::AtomicRMW:
      if (U.getOperandNo() == 0)
        Fate.Write = cast<Instruction>(Reader);
      else
        Fate.Escape = Reader;
      return;
    case Instruction::Call:
    case Instruction::Invoke:
      return visitCall(*cast<CallBase>(Reader), U, Derived, Depth);
    default:
      if (!isa<Constant>(Reader) || isa<GlobalValue>(Reader) ||
          cast<Constant>(Reader)->isConstantUsed())
        Fate.Escape = Reader;
    }
  }

  void visitStore(const StoreInst &Store, const Use &U, SetVector<const Value *> &Derived) {
    if (U.getOperandNo() == StoreInst::getPointerOperandIndex()) {
      Fate.Write = &Store;
      return;
    }
    const auto *Local = dyn_cast<AllocaInst>(Store.getPointerOperand());
    if (!Local || !isAllocaPromotable(Local)) {
      Fate.Escape = &Store;
      return;
    }
    for (const User *Reader : Local->users())
      if (isa<LoadInst>(Reader))
        Derived.insert(Reader);
  }

  void visitCall(const CallBase &Call, const Use &U, SetVector<const Value *> &Derived,
                 unsigned Depth) {
    if (!Call.isArgOperand(&U) || Call.isLifetimeStartOrEnd() ||
        Call.getIntrinsicID() == Intrinsic::invariant_start)
      return;
    const unsigned Index = Call.getArgOperandNo(&U);
    if (isa<AnyMemIntrinsic>(Call)) {
      if (Index == 0)
        Fate.Write = &Call;
      else if (Deep)
        Fate.Escape = &Call;
      return;
    }
    if (Call.isByValArgument(Index) && !Deep)
      return;
    if (fillsCudaSymbol(Call, Index)) {
      Fate.Write = &Call;
      return;
    }

    const Function *Callee = Call.getCalledFunction();
    if (Callee && !Callee->isDeclaration() && !Callee->isInterposable() &&
        Index < Callee->arg_size() && Depth < DeepestCall) {
      const Argument *Parameter = Callee->getArg(Index);
      // While a recursive function is being followed, assume that it returns the pointer.
      if (Returns.try_emplace(Parameter, true).second) {
        const bool Returned = follow(*Parameter, Depth + 1);
        Returns[Parameter] = Returned;
      }
      if (Returns[Parameter])
        Derived.insert(&Call);
    } else if (Call.onlyReadsMemory()) {
      Derived.insert(&Call);
    } else if (!Call.onlyReadsMemory(Index) || capturesAnyProvenance(Call.getCaptureInfo(Index))) {
      Fate.Escape = &Call;
    }
  }

  function_ref<bool(const Instruction &)> Harmless;
  bool Deep;
  DenseMap<const Argument *, bool> Returns;
};

} // namespace

PointerFate followPointer(const Value &Pointer, function_ref<bool(const Instruction &)> Harmless,
                          bool Deep) {
  Follower Walk(Harmless, Deep);
  Walk.follow(Pointer, 0);
  return Walk.Fate;
}

Origin originOf(const Value &Pointer) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(&Pointer, Objects, nullptr, 0);
  const auto IsOnStack = [](const Value *Object) {
    return isa<AllocaInst>(Object) ||
           (isa<Argument>(Object) && cast<Argument>(Object)->hasByValAttr());
  };
  const auto IsOutside = [](const Value *Object) {
    const auto *Load = dyn_cast<LoadInst>(Object);
    const auto *Arg =
        dyn_cast<Argument>(Load ? getUnderlyingObject(Load->getPointerOperand()) : Object);
    if (!Arg || !Arg->getParent()->hasFnAttribute(mark::Entry))
      return isa<GlobalVariable>(Object);
    return Load ? Arg->hasByValAttr() && Arg->onlyReadsMemory() : !Arg->hasByValAttr();
  };
  if (all_of(Objects, IsOnStack))
    return Origin::Stack;
  return all_of(Objects, IsOutside) ? Origin::Outside : Origin::Unknown;
}

} // namespace cxo
