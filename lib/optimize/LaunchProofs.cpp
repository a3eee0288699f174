// Most indices follow from the parameters and the shape of the launch, so the host can tell once,
// for all threads, that their checks will pass. This writes that test as a host function, and gives
// each check that it covers an excuse: a bit that the launch passes down. `hoist-checks` and
// `merge-checks` then branch around the checks on that bit.
//
//   if (i < c.size()) c[i] = a[i];   =>   host: bit = c.size() - 1 < a.size()
#include "ir/Arguments.h"
#include "ir/Checks.h"
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "optimize/RangeTest.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace cxo {
namespace {

/// A launch runs all of a kernel's tests, and must stay quick.
constexpr unsigned MostChecks = 256;
/// In a larger kernel, a check outside its loops takes no time that matters.
constexpr unsigned LargestWithLoneChecks = 600;

Function *declareProof(Module &Host, const Function &Entry, Unit &U) {
  IRBuilder<> B(Entry.getContext());
  Function *Proof = Function::Create(
      FunctionType::get(B.getInt32Ty(), {B.getPtrTy(), B.getPtrTy()}, false),
      GlobalValue::ExternalLinkage, Entry.getName() + ".proof." + Twine(U.LaunchCode.size()), Host);
  Proof->addFnAttr(U.Device.Gpu ? mark::GpuProof : mark::CpuProof,
                   std::to_string(U.kernelOf(Entry).Info.Index));
  Proof->setDoesNotThrow();
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Proof));
  B.CreateRet(B.getInt32(~0U));
  return Proof;
}

Value *readBit(Function &Entry, unsigned Bit, bool Gpu) {
  IRBuilder<> B(&gatherSlots(Entry));
  B.SetCurrentDebugLocation({});
  CallInst *Hidden = Gpu ? emitCall(B, "__cxo_launch_tag", B.getInt64Ty())
                         : emitCall(B, "__cxo_context", B.getPtrTy());
  Hidden->getCalledFunction()->setDoesNotAccessMemory();
  Value *Bits = Gpu ? B.CreateTrunc(B.CreateLShr(Hidden, abi::ProofShift), B.getInt32Ty())
                    : B.CreateLoad(B.getInt32Ty(),
                                   B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Hidden,
                                                                offsetof(abi::CpuBlock, Proved)));
  return B.CreateIsNotNull(B.CreateAnd(Bits, 1U << Bit), "proved");
}

/// Each nest of loops, and each stretch between them, has its own bit while they last.
SmallVector<SmallVector<Check>> groupChecks(Function &Entry, const LoopInfo &Loops, Unit &U) {
  // Elsewhere, the CPU device's loop over threads has tests of its own.
  const bool Anywhere = U.Device.Gpu || (U.flagsOf(Entry) & detail::waits);
  SmallVector<SmallVector<Check>> Groups;
  const Loop *Previous = nullptr;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Entry)) {
    const std::optional<Check> Found = checkAt(*Block);
    const Loop *Nest = Loops.getLoopFor(Block);
    Nest = Nest ? Nest->getOutermostLoop() : nullptr;
    if (!Found || !isBoundsFault(*Found->Fault) ||
        !(Anywhere || (Nest && !stridesOverCpuGrid(*Nest))))
      continue;
    if (Groups.empty() || Nest != Previous)
      Groups.emplace_back();
    Groups.back().push_back(*Found);
    Previous = Nest;
  }
  // One check costs no more than its excuse, unless `proved-entries` removes both.
  if (!U.Device.Gpu || Entry.getInstructionCount() > LargestWithLoneChecks)
    erase_if(Groups, [&](ArrayRef<Check> Group) {
      return Group.size() == 1 && !Loops.getLoopFor(Group.front().Branch->getParent());
    });
  return Groups;
}

void prove(Function &Entry, Module &Host, Unit &U) {
  const DominatorTree Tree(Entry);
  const LoopInfo Loops(Tree);
  Function *Proof = declareProof(Host, Entry, U);
  Instruction &Return = Proof->back().back();
  TestSite Site(Return, nullptr, Scope::Launch, Loops, Tree);
  IRBuilder<> B(&Return);
  for (auto [Param, Arg] : zip_first(U.kernelOf(Entry).Info.Params, Entry.args()))
    Site.Fixed[&Arg] = loadArgument(B, Proof->getArg(1), Arg, Param);

  SmallVector<std::pair<Check, unsigned>> Covered;
  for (const auto [Index, Group] : enumerate(groupChecks(Entry, Loops, U)))
    for (const Check &Each : Group) {
      Value *Passes = Covered.size() < MostChecks ? buildRangeTest(Site, Each).Passes : nullptr;
      if (!Passes)
        continue;
      const unsigned Bit = Index % abi::ProofBits;
      Return.setOperand(
          0, B.CreateAnd(B.CreateSelect(Passes, B.getInt32(~0U), B.getInt32(~(1U << Bit))),
                         Return.getOperand(0)));
      Covered.emplace_back(Each, Bit);
    }
  if (Covered.empty())
    return Proof->eraseFromParent();
  std::array<Value *, abi::ProofBits> Bits = {};
  for (const auto &[Each, Bit] : Covered) {
    if (!Bits[Bit])
      Bits[Bit] = readBit(Entry, Bit, U.Device.Gpu.has_value());
    Each.setExcuse(*Bits[Bit]);
  }
}

} // namespace

void proveChecksAtLaunch(Module &M, Unit &U) {
  if (U.Options.OptLevel == 0)
    return;
  const auto Host = std::make_shared<Module>("proofs", M.getContext());
  Host->setDataLayout(M.getDataLayout());
  for (Function *Entry : entryPoints(M))
    if (!Entry->hasFnAttribute(mark::Foreign) && any_of(instructions(*Entry), isBoundsFault))
      prove(*Entry, *Host, U);
  if (Host->empty())
    return;
  runLlvmPasses(*Host, U, "function(early-cse,adce),globaldce");
  // They are short and have no loops, so compiling them well would gain a launch little.
  for (Function &Proof : *Host)
    if (!Proof.isDeclaration()) {
      Proof.addFnAttr(Attribute::NoInline);
      Proof.addFnAttr(Attribute::OptimizeNone);
    }
  U.LaunchCode.push_back(Host);
}

} // namespace cxo
