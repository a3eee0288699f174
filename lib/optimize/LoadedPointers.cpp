// A pointer that a kernel loads from memory could point anywhere, so `llc` uses the slower generic
// accesses. But addresses on the stack and in shared memory mean something only to the launch that
// took them. If that never lets one reach memory, what it loads points into global memory, as its
// parameters do.
//
//   p = rows[i]; x = *p;   =>   p = cvta.to.global(rows[i]); x = ld.global(p);
#include "foreign/DeviceFunction.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace cxo {
namespace {

bool isInOtherSpace(const Value &Pointer) {
  return Pointer.getType()->getPointerAddressSpace() > NVPTXAS::ADDRESS_SPACE_GLOBAL;
}

bool keepsNoCopy(const Use &Address) {
  const User *Reader = Address.getUser();
  if (const auto *Call = dyn_cast<CallBase>(Reader))
    return Call->isArgOperand(&Address) && Call->doesNotCapture(Address.getOperandNo());
  if (isa<AtomicRMWInst, AtomicCmpXchgInst, StoreInst>(Reader))
    return Address.getOperandNo() == (isa<StoreInst>(Reader) ? 1 : 0);
  return isa<LoadInst, ICmpInst>(Reader);
}

/// Finds the functions that may put in memory an address that is not global.
class Leaks {
public:
  explicit Leaks(const Module &M) {
    for (const GlobalVariable &Var : M.globals())
      if (isInOtherSpace(Var))
        follow(Var, /*Lasting=*/Var.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED);
    for (const Function &F : M) {
      if (F.isDeclaration() && !F.isIntrinsic())
        Leaking.insert(&F);
      for (const Argument &Arg : F.args())
        if (Arg.hasByValAttr())
          follow(Arg);
      for (const Instruction &I : instructions(F))
        note(I);
    }
  }

  bool isAmong(const GlobalSet &Reached) const {
    return Everywhere || any_of(Reached, [&](const GlobalValue *G) { return Leaking.contains(G); });
  }

private:
  void note(const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    const auto *Asm = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
    if (Asm && StringRef(Asm->getAsmString()).contains("cvta"))
      Leaking.insert(I.getFunction());
    if (isa<AllocaInst>(I) || (isa<IntrinsicInst>(I) && I.getType()->isPointerTy()) ||
        (isa<AddrSpaceCastInst>(I) && isInOtherSpace(*I.getOperand(0))))
      follow(I);
  }

  /// A `Lasting` address is still good in later launches.
  void follow(const Value &Start, bool Lasting = false) {
    SetVector<const Value *> Derived;
    Derived.insert(&Start);
    for (std::size_t Next = 0; Next < Derived.size(); ++Next)
      for (const Use &Address : Derived[Next]->uses()) {
        const User *Reader = Address.getUser();
        if (isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst, FreezeInst>(Reader))
          Derived.insert(Reader);
        else if (keepsNoCopy(Address))
          continue;
        else if (const auto *I = dyn_cast<Instruction>(Reader); I && !Lasting)
          Leaking.insert(I->getFunction());
        else
          Everywhere = true;
      }
  }

  DenseSet<const GlobalValue *> Leaking;
  bool Everywhere = false;
};

/// The loads of the generic pointers that `F` reads or writes through.
SmallVector<LoadInst *> followedPointers(Function &F) {
  DenseSet<const Value *> Followed;
  for (const Instruction &I : instructions(F))
    if (const Value *Address = getLoadStorePointerOperand(&I)) {
      SmallVector<const Value *> Objects;
      getUnderlyingObjects(Address, Objects, nullptr, /*MaxLookup=*/64);
      Followed.insert_range(Objects);
    }
  SmallVector<LoadInst *> Loads;
  for (Instruction &I : instructions(F))
    if (isa<LoadInst>(I) && Followed.contains(&I) && I.getType()->getPointerAddressSpace() == 0) {
      // `llc` knows it of a pointer in a parameter.
      const auto *Holder = dyn_cast<Argument>(getUnderlyingObject(I.getOperand(0)));
      if (!Holder || !Holder->hasByValAttr())
        Loads.push_back(cast<LoadInst>(&I));
    }
  return Loads;
}

/// `llc` carries the address space from such a pair of casts to the accesses.
void markGlobal(LoadInst &Pointer) {
  IRBuilder<> B(Pointer.getNextNode());
  Value *Global = B.CreateAddrSpaceCast(&Pointer, B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL));
  Pointer.replaceUsesWithIf(B.CreateAddrSpaceCast(Global, Pointer.getType()),
                            [&](const Use &Each) { return Each.getUser() != Global; });
}

} // namespace

void placeLoadedPointers(Module &M, Unit &U) {
  if (U.Options.OptLevel == 0)
    return;
  const Leaks Found(M);
  ReferenceGraph Graph;
  std::vector<LoadInst *> Global;
  for (Function *Entry : entryPoints(M)) {
    // An exported function runs in a launch of CUDA's, which may keep any address in memory.
    if (Entry->hasFnAttribute(mark::DeviceFunction))
      continue;
    if (const auto Loads = followedPointers(*Entry);
        !Loads.empty() && !Found.isAmong(Graph.reachableInLaunch(*Entry)))
      append_range(Global, Loads);
  }
  for (LoadInst *Pointer : Global)
    markGlobal(*Pointer);
}

} // namespace cxo
