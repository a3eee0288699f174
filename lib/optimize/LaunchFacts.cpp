// Tells LLVM what a launch has checked: that a writable slice overlaps no other. Values then stay
// in registers across stores, and a slice that nothing can write is read through `ld.global.nc`.
//
//   for (...) c[i] += a[k];   =>   t = c[i]; for (...) t += a[k]; c[i] = t;
//
// The facts are scopes on plain loads and stores. `noalias` on a parameter would also let a load
// cross a barrier, and would hold against raw pointers, which no launch has checked.
#include "optimize/LaunchFacts.h"

#include "ir/Arguments.h"
#include "ir/Checks.h"
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/RelaxedUpdate.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include <cxo/detail/simt.hpp>

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace cxo {
namespace {

/// Stands beside the slices' indices for the stack and shared memory, where no launch can point.
constexpr unsigned Private = ~0U;

/// Later passes know this one's scopes by these names.
constexpr StringRef DomainName = "launch", SliceName = "slice", PrivateName = "private";

/// Those of a list that this pass made. An inlined function's scopes hold only within one call.
SmallVector<const MDNode *> launchScopes(const Instruction &I, unsigned Kind) {
  SmallVector<const MDNode *> Found;
  if (const MDNode *List = I.getMetadata(Kind))
    for (const MDOperand &Each : List->operands()) {
      const MDNode *Domain = AliasScopeNode(cast<MDNode>(Each)).getDomain();
      if (Domain->getNumOperands() == 2 && Domain->getOperand(1).equalsStr(DomainName))
        Found.push_back(cast<MDNode>(Each));
    }
  return Found;
}

/// All the places that an access may reach.
using Regions = std::set<unsigned>;

bool orders(const Instruction &I) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return isStrongerThanMonotonic(Load->getOrdering());
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return isStrongerThanMonotonic(Update->getOrdering());
  if (const auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
    return isStrongerThanMonotonic(Exchange->getMergedOrdering());
  return isa<FenceInst>(I) || calleeName(I).contains("griddepcontrol");
}

/// Whether `Call` makes no change to memory, beyond showing what the block's other threads wrote.
bool isQuiet(const CallBase &Call) {
  const StringRef Name = calleeName(Call);
  return Call.onlyReadsMemory() || Call.onlyAccessesInaccessibleMemory() ||
         Name.starts_with("llvm.nvvm.barrier.cta.") || Name == "llvm.nvvm.bar.warp.sync" ||
         Call.isLifetimeStartOrEnd();
}

/// Whether the user has promised, with `__restrict`, that nothing changes what `Load` reads.
bool readsRestricted(const LoadInst &Load) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Load.getPointerOperand(), Objects, nullptr, /*MaxLookup=*/64);
  return Load.isSimple() && all_of(Objects, [](const Value *Object) {
           const auto *Arg = dyn_cast<Argument>(Object);
           return Arg && Arg->onlyReadsMemory() &&
                  Arg->getParent()->getAttributes().hasParamAttr(Arg->getArgNo(), mark::Restrict);
         });
}

/// Whether `I` may be, or may call, a wait for data from another kernel or from the host.
bool mayAcquire(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return orders(I) ||
         (Call && !isa<MemIntrinsic>(I) && !relaxedUpdateAddress(I) && !isQuiet(*Call));
}

/// Reads through such pointers become like those of a slice that nothing writes.
void applyRestrict(Function &Entry) {
  if (any_of(instructions(Entry), mayAcquire))
    return;
  for (Instruction &I : instructions(Entry))
    if (isa<LoadInst>(I) && readsRestricted(cast<LoadInst>(I)))
      I.setMetadata(LLVMContext::MD_invariant_load, MDNode::get(I.getContext(), {}));
}

class FactWriter {
public:
  FactWriter(Function &Entry, const KernelInfo &Info) : Entry(Entry), Info(Info) {}

  /// Returns whether it found anything to say.
  bool run() {
    for (Instruction &I : instructions(Entry))
      if (I.mayReadOrWriteMemory())
        note(I);
    if (Scopes.empty() || (Scopes.size() == 1 && Scopes.contains(Private)))
      return false;
    MDBuilder Builder(Entry.getContext());
    MDNode *Domain = Builder.createAnonymousAliasScopeDomain(DomainName);
    for (auto &[Region, Scope] : Scopes)
      Scope =
          Builder.createAnonymousAliasScope(Domain, Region == Private ? PrivateName : SliceName);
    for (const auto &[Reached, Instructions] : Accesses)
      describe(Reached, Instructions);
    return true;
  }

private:
  bool areApart(unsigned X, unsigned Y) const {
    if (X == Y || X == Private || Y == Private)
      return X != Y;
    const KernelSlice &A = Info.Slices[X], &B = Info.Slices[Y];
    return !(A.Kind == abi::SliceKind::ReadOnly && B.Kind == abi::SliceKind::ReadOnly) &&
           !(A.MayAlias && B.MayAlias);
  }

  bool isApart(unsigned Region, const Regions &Others) const {
    return all_of(Others, [&](unsigned Other) { return areApart(Region, Other); });
  }

  /// Returns false if `Pointer` may point anywhere.
  bool addRegions(const Value *Pointer, Regions &Found) const {
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Pointer, Objects, nullptr, /*MaxLookup=*/64);
    for (const Value *Object : Objects) {
      const auto *Var = dyn_cast<GlobalVariable>(Object);
      if (const std::optional<unsigned> Slice = sliceAt(*Object, Info))
        Found.insert(*Slice);
      else if (isa<AllocaInst>(Object) || (Var && markOf(*Var, mark::Role) == "shared") ||
               (Var && Var->getName() == "__cxo_dynamic_shared"))
        Found.insert(Private);
      else if (!isa<ConstantPointerNull, UndefValue>(Object))
        return false;
    }
    return true;
  }

  void note(Instruction &I) {
    // Another kernel, or the host, may be passing data through a slice that this one only reads.
    AnyMayChange |= orders(I);
    const auto *Copy = dyn_cast<MemTransferInst>(&I);
    const Value *Pointer = getLoadStorePointerOperand(&I);
    if (isa<AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(I))
      Pointer = I.getOperand(0);
    if (!Pointer)
      Pointer = relaxedUpdateAddress(I);
    if (!Pointer) {
      AnyMayChange |= !isa<CallBase>(I) || !isQuiet(cast<CallBase>(I));
      return;
    }

    Regions Reached;
    const bool Known = addRegions(Pointer, Reached);
    const bool Plain = !I.isAtomic() && !I.isVolatile() && !relaxedUpdateAddress(I);
    if (!Plain || !isa<LoadInst>(I)) {
      AnyMayChange |= !Known;
      Changing.insert(Reached.begin(), Reached.end());
    }
    if (!Known || !Plain || (Copy && !addRegions(Copy->getRawSource(), Reached)) || Reached.empty())
      return;
    for (const unsigned Region : Reached)
      Scopes[Region];
    Accesses[Reached].push_back(&I);
  }

  void describe(const Regions &Reached, ArrayRef<Instruction *> Instructions) {
    SmallVector<Metadata *> Own, Apart;
    for (const auto &[Region, Scope] : Scopes)
      if (Reached.contains(Region))
        Own.push_back(Scope);
      else if (isApart(Region, Reached))
        Apart.push_back(Scope);
    const bool Constant = !AnyMayChange && all_of(Reached, [&](unsigned Region) {
      return Region != Private && isApart(Region, Changing);
    });

    LLVMContext &Context = Entry.getContext();
    for (Instruction *I : Instructions) {
      const auto Add = [&](unsigned Kind, ArrayRef<Metadata *> List) {
        I->setMetadata(Kind, MDNode::concatenate(I->getMetadata(Kind), MDNode::get(Context, List)));
      };
      Add(LLVMContext::MD_alias_scope, Own);
      if (!Apart.empty())
        Add(LLVMContext::MD_noalias, Apart);
      if (Constant && isa<LoadInst>(I))
        I->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(Context, {}));
    }
  }

  Function &Entry;
  const KernelInfo &Info;
  std::map<Regions, SmallVector<Instruction *>> Accesses;
  std::map<unsigned, MDNode *> Scopes;
  /// What the kernel writes, or reads in a way that expects another's writes.
  Regions Changing;
  bool AnyMayChange = false;
};

} // namespace

bool reachesSlice(const Instruction &Access) {
  return any_of(launchScopes(Access, LLVMContext::MD_alias_scope),
                [](const MDNode *Scope) { return AliasScopeNode(Scope).getName() == SliceName; });
}

bool reachApartSlices(const Instruction &X, const Instruction &Y) {
  const SmallVector<const MDNode *> Own = launchScopes(X, LLVMContext::MD_alias_scope);
  const SmallVector<const MDNode *> Apart = launchScopes(Y, LLVMContext::MD_noalias);
  return !Own.empty() &&
         all_of(Own, [&](const MDNode *Scope) { return is_contained(Apart, Scope); });
}

void applyLaunchFacts(Module &M, Unit &U) {
  if (U.Options.OptLevel == 0)
    return;
  bool Changed = false;
  for (Function *Entry : entryPoints(M)) {
    if (!(U.flagsOf(*Entry) & detail::waits_for_previous))
      applyRestrict(*Entry);
    if (!Entry->hasFnAttribute(mark::Foreign))
      Changed |= FactWriter(*Entry, U.kernelOf(*Entry).Info).run();
  }
  // A loop's bound that is loaded from a slice must be outside the loop before checks are hoisted.
  if (Changed)
    runLlvmPasses(M, U, "function(loop-mssa(licm),early-cse<memssa>)");
}

} // namespace cxo
