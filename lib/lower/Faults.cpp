// Turns `throw`, `assert`, `abort` and every other call that never returns into a fault, and drops
// the code that can only lead there. That code builds a message, often with streams that no device
// has. Calls that print are kept.
//
//   if (n < 0) { ostringstream s; s << "bad " << n; throw runtime_error(s.str()); }
//   =>  if (n < 0) __cxo_fault("threw std::runtime_error: bad");
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr std::size_t LongestDetail = 240;

struct Cause {
  std::string What, Detail;

  std::string text() const { return Detail.empty() ? What : What + ": " + Detail; }
};

/// Prints, or may end the thread with no fault.
bool mustRun(const Instruction &I) {
  return is_contained({"printf", "__printf_chk", "vprintf", "__vprintf_chk", "puts", "putchar",
                       "__cxo_printf", "__cxo_write_stdout", "__cxo_ptx", "__cxo_nvvm.exit",
                       "llvm.nvvm.exit"},
                      calleeName(I));
}

/// In a loop, this may be a server's whole life, however that ends.
bool communicates(const Instruction &I) { return I.isVolatile() || I.isAtomic(); }

std::string textOf(const Value *Pointer) {
  const StringRef Whole = constantText(Pointer).value_or("");
  // A format's conversions would show unfilled, and so would an aside that holds one.
  StringRef Text = Whole.take_front(LongestDetail).split('%').first;
  if (Whole.drop_front(Text.size()).starts_with('%') && Text.count('(') > Text.count(')'))
    Text = Text.rsplit('(').first;
  return Text.rtrim(" :=([").trim().str();
}

/// The first literal on the way to `Fault` that reads like a message.
std::string messageBefore(const CallBase &Fault) {
  std::string Found;
  bool Replace = true;
  for (const Instruction &I : *Fault.getParent()) {
    Replace |= calleeName(I) == "__cxa_allocate_exception";
    if (const auto *Call = dyn_cast<CallBase>(&I); Call && !isa<IntrinsicInst>(Call))
      for (const Value *Arg : Call->args())
        if (const std::string Text = textOf(Arg);
            Replace && !Text.empty() && Arg->getName().starts_with(".str") &&
            !(StringRef(Text).contains('/') && !StringRef(Text).contains(' '))) {
          Found = Text;
          Replace = false;
        }
    if (&I == &Fault)
      break;
  }
  return Found;
}

/// For a function that has no body here.
std::optional<Cause> knownCause(const CallBase &Call, const Function &Callee) {
  const StringRef Symbol = Callee.getName();
  if (Symbol == "llvm.trap" || Symbol == "llvm.debugtrap")
    return Call.getFunction()->hasFnAttribute(mark::DeviceLibrary)
               ? std::nullopt
               : std::optional(Cause{"trapped", ""});
  if (!Call.doesNotReturn() || Callee.isIntrinsic() || Symbol.starts_with(mark::PrimitivePrefix) ||
      Symbol.contains("longjmp") || Symbol == "pthread_exit")
    return std::nullopt;

  const std::string Name = readableName(Symbol);
  const auto Expression = [&](unsigned Index) {
    return constantText(Call.getArgOperand(Index)).value_or("").take_front(LongestDetail).str();
  };
  if (Name == "__assert_fail")
    return Cause{"assertion failed", Expression(0)};
  if (Name == "std::__glibcxx_assert_fail")
    return Cause{"assertion failed", Expression(3)};
  if (Name == "__cxa_throw") {
    const std::string Thrown = readableName(Call.getArgOperand(1)->getName());
    return Cause{"threw " + StringRef(Thrown).split("typeinfo for ").second.str(),
                 messageBefore(Call)};
  }
  if (StringRef Thrown = Name; Thrown.consume_front("std::__throw_")) {
    Thrown.consume_back("_fmt");
    return Cause{"threw std::" + Thrown.str(),
                 Call.arg_empty() ? "" : textOf(Call.getArgOperand(0))};
  }
  if (Name == "__cxa_bad_cast")
    return Cause{"threw std::bad_cast", ""};
  if (Name == "__cxa_rethrow")
    return Cause{"threw", ""};
  return Cause{"called " + Name, messageBefore(Call)};
}

class FaultCutter {
public:
  explicit FaultCutter(Module &M)
      : Sources(M), MustRun(functionsReaching(M, mustRun)),
        Communicate(functionsReaching(M, communicates)) {}

  /// Returns whether `F` has turned out to do nothing but fault.
  bool cut(Function &F) {
    DenseMap<const BasicBlock *, Outlook> Outlooks = findFaults(F);
    if (Outlooks.empty())
      return false;
    const DenseSet<const BasicBlock *> Needed = neededBlocks(F, Outlooks);
    spreadBackwards(Outlooks, Needed);

    struct Cut {
      BasicBlock *Block;
      Cause Why;
      DebugLoc Where;
    };
    std::vector<Cut> Cuts;
    SetVector<BasicBlock *> Walk;
    Walk.insert(&F.getEntryBlock());
    for (std::size_t Next = 0; Next < Walk.size(); ++Next) {
      BasicBlock *Block = Walk[Next];
      const Outlook Ahead = Outlooks.lookup(Block);
      // Where several faults lie ahead, the code that chooses among them is kept if it can be.
      if (Ahead.Fault && (!Ahead.Several || callsUndefined(*Block)))
        Cuts.push_back({Block,
                        Ahead.Several ? Cause{"threw or aborted", ""} : *causeOf(*Ahead.Fault),
                        lineOf(*Ahead.Fault)});
      else
        Walk.insert_range(successors(Block));
    }

    for (const Cut &Each : Cuts) {
      changeToUnreachable(&*Each.Block->getFirstNonPHIOrDbgOrAlloca());
      IRBuilder<> B(Each.Block->getTerminator());
      B.SetCurrentDebugLocation(Each.Where);
      emitFault(B, detail::site_kind::message, Each.Why.text());
    }
    removeUnreachableBlocks(F);
    return !Cuts.empty() && Cuts.front().Block->isEntryBlock() && !F.isInterposable() &&
           OnlyFault.try_emplace(&F, Cuts.front().Why).second;
  }

private:
  /// The faults that a block leads to, if it leads to nothing else.
  struct Outlook {
    const CallBase *Fault = nullptr;
    bool Several = false;
  };

  std::optional<Cause> causeOf(const Instruction &I) const {
    const auto *Call = dyn_cast<CallBase>(&I);
    const auto *Callee = Call ? dyn_cast<Function>(Call->getCalledOperand()) : nullptr;
    if (!Callee)
      return std::nullopt;
    if (Callee->isDeclaration())
      return knownCause(*Call, *Callee);
    const auto Known = OnlyFault.find(Callee);
    if (Known == OnlyFault.end())
      return std::nullopt;
    Cause Why = Known->second;
    if (any_of(Call->args(), [](const Value *Arg) { return Arg->getType()->isPointerTy(); }))
      if (std::string Message = messageBefore(*Call); !Message.empty())
        Why.Detail = std::move(Message);
    return Why;
  }

  /// Where a library calls a function of the user's that only faults, such as a lambda that is
  /// launched, the line is the one in that function.
  DebugLoc lineOf(const CallBase &Call) const {
    const Function *Callee = Call.getCalledFunction();
    if (!OnlyFault.contains(Callee) || !Call.getDebugLoc() ||
        (Sources.hasUserPlace(Call) && !Call.getFunction()->hasFnAttribute(mark::Entry)))
      return Call.getDebugLoc();
    const Instruction *Inner = Callee->getEntryBlock().getTerminator()->getPrevNode();
    if (!Inner || !Inner->getDebugLoc() || !Sources.hasUserPlace(*Inner))
      return Call.getDebugLoc();
    const DILocation *At = Inner->getDebugLoc();
    DenseMap<const MDNode *, MDNode *> Cache;
    return DILocation::get(
        Call.getContext(), At->getLine(), At->getColumn(), At->getScope(),
        DebugLoc::appendInlinedAt(At, Call.getDebugLoc(), Call.getContext(), Cache));
  }

  static bool callsAny(const Instruction &I, const DenseSet<const Function *> &Functions) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && Functions.contains(Call->getCalledFunction());
  }

  bool isNeeded(const Instruction &I) const {
    return mustRun(I) || (callsAny(I, MustRun) && !causeOf(I));
  }

  static bool callsUndefined(const BasicBlock &Block) {
    return any_of(Block, [](const Instruction &I) {
      const auto *Call = dyn_cast<CallBase>(&I);
      return Call && Call->getCalledFunction() &&
             Call->getCalledFunction()->hasFnAttribute(mark::HostLibrary);
    });
  }

  /// Leaves each fault at the end of a block that holds nothing needed.
  DenseMap<const BasicBlock *, Outlook> findFaults(Function &F) const {
    std::vector<Instruction *> Faults;
    for (BasicBlock &Block : F)
      if (const auto Fault = find_if(Block, [&](Instruction &I) { return causeOf(I).has_value(); });
          Fault != Block.end())
        Faults.push_back(&*Fault);

    DenseMap<const BasicBlock *, Outlook> Outlooks;
    for (Instruction *Fault : Faults) {
      changeToUnreachable(Fault->getNextNode());
      for (Instruction *Before = Fault->getPrevNode(); Before; Before = Before->getPrevNode())
        if (isNeeded(*Before)) {
          Fault->getParent()->splitBasicBlock(Before->getNextNode());
          break;
        }
      Outlooks[Fault->getParent()] = {cast<CallBase>(Fault), false};
    }
    return Outlooks;
  }

  /// The blocks from which the thread may yet return or do something that must be seen.
  DenseSet<const BasicBlock *>
  neededBlocks(const Function &F, const DenseMap<const BasicBlock *, Outlook> &Faulting) const {
    SetVector<const BasicBlock *> Needed;
    for (auto Component = scc_begin(&F); !Component.isAtEnd(); ++Component) {
      const auto Matters = [&](const Instruction &I) {
        const auto *Call = dyn_cast<CallBase>(&I);
        return isa<ReturnInst>(I) || isNeeded(I) || (Call && Call->doesNotReturn()) ||
               (Component.hasCycle() && (communicates(I) || callsAny(I, Communicate)));
      };
      for (const BasicBlock *Block : *Component)
        if (!Faulting.contains(Block) && any_of(*Block, Matters))
          Needed.insert(Block);
    }
    for (std::size_t Next = 0; Next < Needed.size(); ++Next)
      Needed.insert_range(predecessors(Needed[Next]));
    return {Needed.begin(), Needed.end()};
  }

  static void spreadBackwards(DenseMap<const BasicBlock *, Outlook> &Outlooks,
                              const DenseSet<const BasicBlock *> &Needed) {
    std::vector<const BasicBlock *> Stack;
    for (const BasicBlock &Block : *Outlooks.begin()->first->getParent())
      if (Outlooks.contains(&Block))
        Stack.push_back(&Block);
    while (!Stack.empty()) {
      const BasicBlock *Block = Stack.back();
      Stack.pop_back();
      const Outlook Ahead = Outlooks[Block];
      for (const BasicBlock *Before : predecessors(Block)) {
        if (Needed.contains(Before))
          continue;
        Outlook &Own = Outlooks[Before];
        if (Own.Several || (Own.Fault == Ahead.Fault && !Ahead.Several))
          continue;
        Own = Own.Fault ? Outlook{Own.Fault, true} : Ahead;
        Stack.push_back(Before);
      }
    }
  }

  SourceMap Sources;
  DenseSet<const Function *> MustRun, Communicate;
  DenseMap<const Function *, Cause> OnlyFault;
};

/// A vtable or a table of handlers may hold the address of such a function.
void defineAddressTaken(Module &M) {
  for (Function &F : M) {
    const bool Missing =
        F.getName() == "__cxa_pure_virtual" || F.getName() == "__cxa_deleted_virtual";
    if (!F.isDeclaration() || !F.hasAddressTaken() || !(Missing || F.doesNotReturn()))
      continue;
    IRBuilder<> B(BasicBlock::Create(M.getContext(), "", &F));
    emitFault(B, detail::site_kind::message,
              "called " + (Missing ? "a pure virtual function" : readableName(F.getName())));
    B.CreateUnreachable();
  }
}

} // namespace

void lowerFaults(Module &M, Unit &) {
  FaultCutter Cutter(M);
  std::vector<Function *> Stack;
  for (Function &F : M)
    if (!F.isDeclaration())
      Stack.push_back(&F);
  while (!Stack.empty()) {
    Function *F = Stack.back();
    Stack.pop_back();
    if (Cutter.cut(*F))
      for (CallBase *Call : callsOf(F))
        Stack.push_back(Call->getFunction());
  }
  defineAddressTaken(M);
  removeUnreached(M);
}

} // namespace cxo
