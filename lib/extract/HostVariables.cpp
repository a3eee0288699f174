// Finds out, while the whole file is at hand, who writes each variable and what initialises it.
#include "extract/Extract.h"
#include "ir/Marks.h"
#include "ir/PointerFate.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cxo {
namespace {

using FunctionSet = SetVector<const Function *>;

void collectUsers(const Value &V, FunctionSet &Found) {
  for (const User *Reader : V.users())
    if (const auto *I = dyn_cast<Instruction>(Reader))
      Found.insert(I->getFunction());
    else if (isa<ConstantExpr>(Reader))
      collectUsers(*Reader, Found);
}

FunctionSet initialisersUsing(const GlobalVariable &Var) {
  FunctionSet Users;
  collectUsers(Var, Users);
  Users.remove_if(
      [](const Function *F) { return !F->getName().starts_with("__cxx_global_var_init"); });
  return Users;
}

/// Null if in doubt: other variables' initialisers may use `Var` too.
const Function *initialiserOf(const GlobalVariable &Var) {
  const GlobalVariable *Guard = guardOf(Var);
  const FunctionSet Users = initialisersUsing(Guard ? *Guard : Var);
  if (Users.size() == 1)
    return Users.front();
  if (Users.empty() || Guard || markOf(Var, mark::Dynamic) != "first")
    return nullptr;
  for (const Function &F : *Var.getParent())
    if (Users.contains(&F))
      return &F;
  return nullptr;
}

bool writesBeyondStack(const Instruction &I) {
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return !isa<AllocaInst>(Store->getPointerOperand());
  return isa<AtomicRMWInst, AtomicCmpXchgInst, AnyMemIntrinsic>(I);
}

void markWrites(GlobalVariable &Var, const Function *Initialiser, const SourceMap &Sources) {
  const bool Local = Var.hasAttribute(mark::Local);
  const bool Const = Var.hasAttribute(mark::Const);
  const bool Owns = Var.hasAttribute(mark::Dynamic) && Var.hasAttribute(mark::Opaque);
  // A const object may still hand out what it points to. With no known initialiser, the writes that
  // build it cannot be told from later ones, and it is refused anyway.
  if (Const && (!Owns || (!Local && !Initialiser)))
    return;
  const auto Guarded = guardedBlocks(Local ? guardOf(Var) : nullptr);
  const auto Harmless = [&](const Instruction &I) {
    if (Local && isa<ReturnInst>(I) && I.getFunction()->hasFnAttribute(mark::ReturnsConst)) {
      FunctionSet Owners;
      collectUsers(Var, Owners);
      return Owners.contains(I.getFunction());
    }
    // What a library changes in a const object, such as a reference count, is no part of its value.
    if (Const && writesBeyondStack(I) && Sources.isLibrary(*I.getFunction()))
      return true;
    return I.getFunction() == Initialiser || Guarded.contains(I.getParent()) ||
           calleeName(I) == "__cxa_atexit" ||
           I.getFunction()->getName().starts_with("__cxx_global_array_dtor");
  };
  const PointerFate Fate = followPointer(Var, Harmless, Owns);
  if (Fate.Write) {
    Var.setAttributes(Var.getAttributes().removeAttribute(Var.getContext(), mark::Const));
    const Place Where = Sources.userPlace(*Fate.Write);
    const bool Known = Where.Line && !Sources.isLibrary(*Fate.Write->getFunction());
    Var.addAttribute(mark::Written, Known ? Where.File + ":" + std::to_string(Where.Line) : "");
  } else if (!Fate.Escape && (Local || Var.hasLocalLinkage()) &&
             markOf(Var, mark::Dynamic) != "caller") {
    Var.addAttribute(mark::Unchanged);
  }
}

GlobalSet reachedByHost(Module &Host) {
  SmallVector<GlobalValue *, 2> Roots;
  for (const char *Name : {"main", "llvm.global_ctors"})
    if (GlobalValue *Root = Host.getNamedValue(Name))
      Roots.push_back(Root);
  return ReferenceGraph().reachableFrom(
      Roots, [](GlobalValue &G) { return markOf(G, mark::Kernel).has_value(); });
}

bool mayBeMirrored(const GlobalVariable &Var) {
  return !Var.isDeclarationForLinker() && !Var.isThreadLocal() &&
         markOf(Var, mark::Role) != "shared" &&
         (Var.hasAttribute(mark::Role) ||
          (Var.hasAttribute(mark::SourceName) && !Var.isConstant()) ||
          (Var.getName().starts_with("_ZGV") && Var.hasAttribute(mark::Local)));
}

} // namespace

GlobalVariable *guardOf(const GlobalVariable &Var) {
  const StringRef Name = Var.getName();
  const std::string Suffix =
      Name.starts_with("_Z") ? Name.drop_front(2).str() : std::to_string(Name.size()) + Name.str();
  return const_cast<Module *>(Var.getParent())->getNamedGlobal("_ZGV" + Suffix);
}

SmallPtrSet<const BasicBlock *, 8> guardedBlocks(const GlobalVariable *Guard) {
  SmallPtrSet<const BasicBlock *, 8> Blocks;
  if (!Guard)
    return Blocks;
  const auto Ends = [&](const Instruction &I) {
    return (calleeName(I) == "__cxa_guard_release" || calleeName(I) == "__cxa_guard_abort") &&
           I.getOperand(0) == Guard;
  };
  SmallVector<const BasicBlock *> Stack;
  for (const User *Reader : Guard->users())
    if (const auto *I = dyn_cast<Instruction>(Reader); I && calleeName(*I) == "__cxa_guard_acquire")
      Stack.push_back(I->getParent()->getTerminator()->getSuccessor(0));
  while (!Stack.empty())
    if (const BasicBlock *Next = Stack.pop_back_val();
        Blocks.insert(Next).second && none_of(*Next, Ends))
      append_range(Stack, successors(Next));
  return Blocks;
}

void markHostVariables(Module &Host) {
  const SourceMap Sources(Host);
  std::optional<GlobalSet> HostUsed;
  for (GlobalVariable &Var : Host.globals()) {
    if (Var.isConstant() || !Var.hasAttribute(mark::SourceName) || Var.hasAttribute(mark::Role))
      continue;
    const bool Local = Var.hasAttribute(mark::Local);
    const Function *Initialiser =
        !Local && Var.hasAttribute(mark::Dynamic) ? initialiserOf(Var) : nullptr;
    markWrites(Var, Initialiser, Sources);
    const bool Fixed = Var.hasAttribute(mark::Const) || Var.hasAttribute(mark::Unchanged);
    // Plain bytes are copied from the host, which is cheaper than building them again.
    if (Initialiser && Fixed &&
        (Var.hasAttribute(mark::Opaque) || Var.hasAttribute(mark::Pointers)))
      Var.addAttribute(mark::Initialiser, Initialiser->getName());
    if (!Local || Fixed)
      continue;
    if (GlobalVariable *Guard = guardOf(Var))
      Guard->addAttribute(mark::Local);
    if (!HostUsed)
      HostUsed = reachedByHost(Host);
    if (HostUsed->contains(&Var))
      Var.addAttribute(mark::HostUsed);
  }
}

std::string exposedName(const GlobalVariable &Internal, StringRef FileId) {
  return (Internal.getName() + ".cxo." + FileId).str();
}

void exposeHostVariables(Module &Host, StringRef FileId) {
  std::vector<GlobalValue *> Kept;
  for (GlobalVariable &Var : Host.globals()) {
    // These are never read from the host: the device has the same constant, or builds its own.
    const bool Fixed = Var.hasAttribute(mark::Const) || Var.hasAttribute(mark::Unchanged);
    if (!mayBeMirrored(Var) || Var.hasAttribute(mark::Initialiser) ||
        (Fixed && (Var.hasAttribute(mark::Local) || !Var.hasAttribute(mark::Dynamic))))
      continue;
    if (Var.hasLocalLinkage())
      GlobalAlias::create(GlobalValue::WeakAnyLinkage, exposedName(Var, FileId), &Var)
          ->setVisibility(GlobalValue::HiddenVisibility);
    else if (Var.isDiscardableIfUnused())
      Kept.push_back(&Var);
  }
  if (!Kept.empty())
    appendToCompilerUsed(Host, Kept);
}

} // namespace cxo
