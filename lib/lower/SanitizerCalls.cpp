// With --device-sanitize, makes the CPU device's code tell the sanitizer of each access to memory.
// It runs before the optimiser can merge, move or drop any, so they are those of the source.
//
//   %v = load i32, ptr %p   =>   __cxo_sanitize_access(block, site, origin of %p, %p, 4, 4, Reads)
//                                %v = load i32, ptr %p
#include "runtime/SanitizerCalls.h"
#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cxo {
namespace {

/// Calls by which the headers say how a GPU would differ. Each has a hook of its name.
constexpr StringLiteral NotePrefix = "__cxo_cpu_";
constexpr StringLiteral Notes[] = {"ordering", "async_start", "async_commit", "async_wait"};

std::uint32_t flagsOf(AtomicOrdering Order) {
  return (isAcquireOrStronger(Order) ? abi::Acquires : 0U) |
         (isReleaseOrStronger(Order) ? abi::Releases : 0U);
}

Value *originOf(Value *Address) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Address, Objects, nullptr, 0);
  return Objects.size() == 1 ? const_cast<Value *>(Objects.front())
                             : getUnderlyingObject(Address, 0);
}

/// The block, which primitives read.
bool isContext(const Value &Origin) {
  return isa<CallBase>(Origin) && calleeName(cast<CallBase>(Origin)) == "__cxo_context";
}

bool isLocal(const Value &Origin) {
  return isa<AllocaInst>(Origin) ||
         (isa<Argument>(Origin) && cast<Argument>(Origin).hasByValAttr());
}

/// The assignment of a bit-field reads its neighbours.
bool isPutBack(const LoadInst &Load) {
  using namespace PatternMatch;
  if (!Load.hasOneUse() || !match(Load.user_back(), m_OneUse(m_And(m_Value(), m_ConstantInt()))))
    return false;
  const User *Next = Load.user_back()->user_back();
  if (match(Next, m_OneUse(m_Or(m_Value(), m_Value()))))
    Next = Next->user_back();
  return match(Next, m_Store(m_Value(), m_Specific(Load.getPointerOperand())));
}

const Value *objectRead(const Instruction &I) {
  const Value *Address = isa<LoadInst>(I)          ? I.getOperand(0)
                         : isa<MemTransferInst>(I) ? I.getOperand(1)
                                                   : nullptr;
  return Address ? Address->stripInBoundsConstantOffsets() : nullptr;
}

/// SROA turns the copy of a struct into a run of reads, and one of them may be for padding alone.
bool isPieceOfCopy(const Instruction &Read) {
  if (!all_of(Read.users(), IsaPred<StoreInst, PHINode, SelectInst>))
    return false;
  for (const auto Step : {+[](const Instruction *I) { return I->getPrevNode(); },
                          +[](const Instruction *I) { return I->getNextNode(); }})
    for (const Instruction *Other = Step(&Read);
         Other && (Other->getDebugLoc() == Read.getDebugLoc() || !Other->mayReadOrWriteMemory());
         Other = Step(Other))
      if (objectRead(*Other) == objectRead(Read))
        return true;
  return false;
}

std::uint32_t paddingFlags(const Instruction &Read) {
  if ((isa<LoadInst>(Read) && isPutBack(cast<LoadInst>(Read))) || isPieceOfCopy(Read))
    return abi::OnlyPadding;
  // x86 passes small structs as integers.
  return Read.getType()->isFloatingPointTy() || Read.getType()->isPointerTy() ? 0U
                                                                              : abi::SomePadding;
}

class Instrumenter {
public:
  Instrumenter(Function &F, const SourceMap &Sources, Unit &U)
      : F(F), Layout(F.getDataLayout()), Sources(Sources), U(U), B(F.getContext()) {}

  void run() {
    // The calls that are added would hide an access's neighbours.
    std::vector<std::pair<Instruction *, std::uint32_t>> Work;
    for (Instruction &I : instructions(F))
      if (I.mayReadOrWriteMemory() && !I.hasMetadata(LLVMContext::MD_nosanitize))
        Work.emplace_back(&I, objectRead(I) ? paddingFlags(I) : 0);
    for (const auto &[I, Padding] : Work) {
      At = I;
      B.SetInsertPoint(I);
      visit(Padding);
    }
  }

private:
  void visit(std::uint32_t Padding) {
    if (auto *Load = dyn_cast<LoadInst>(At))
      scalar(Load->getPointerOperand(), Load->getType(), Load->getAlign(), abi::Reads | Padding,
             Load->getOrdering());
    else if (auto *Store = dyn_cast<StoreInst>(At))
      scalar(Store->getPointerOperand(), Store->getValueOperand()->getType(), Store->getAlign(),
             abi::Writes, Store->getOrdering());
    else if (auto *Update = dyn_cast<AtomicRMWInst>(At))
      scalar(Update->getPointerOperand(), Update->getType(), Update->getAlign(),
             abi::Reads | abi::Writes | (isBlindExchange(*Update) ? abi::OnlyPadding : 0U),
             Update->getOrdering());
    else if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(At))
      compareAndSwap(*Swap);
    else if (auto *Fence = dyn_cast<FenceInst>(At))
      fence(*Fence);
    else if (auto *Bulk = dyn_cast<MemIntrinsic>(At))
      bulk(*Bulk, Padding);
    else if (auto *Call = dyn_cast<CallInst>(At))
      call(*Call);
  }

  static bool isBlindExchange(const AtomicRMWInst &Update) {
    return Update.getOperation() == AtomicRMWInst::Xchg && Update.use_empty();
  }

  void scalar(Value *Address, Type *Contents, Align Alignment, std::uint32_t Flags,
              AtomicOrdering Order) {
    Value *Size = B.getInt64(Layout.getTypeStoreSize(Contents));
    // A GPU's volatile accesses are relaxed atomic ones.
    if (At->isAtomic() || At->isVolatile())
      Flags |= abi::Atomic | flagsOf(Order);
    access(Address, Size, Alignment, Flags);
    if (!(Flags & abi::Atomic))
      return;
    // Other threads may run just before it, so only afterwards is its place in the order known.
    moveAfter();
    hook("atomic", {site(), Address, Size, B.getInt32(Flags)});
  }

  void compareAndSwap(AtomicCmpXchgInst &Swap) {
    constexpr std::uint32_t Read = abi::Reads | abi::Atomic;
    Value *Size = B.getInt64(Layout.getTypeStoreSize(Swap.getNewValOperand()->getType()));
    access(Swap.getPointerOperand(), Size, Swap.getAlign(), Read | abi::Writes);
    moveAfter();
    Value *Flags =
        B.CreateSelect(B.CreateExtractValue(&Swap, 1),
                       B.getInt32(Read | abi::Writes | flagsOf(Swap.getSuccessOrdering())),
                       B.getInt32(Read | flagsOf(Swap.getFailureOrdering())));
    hook("atomic", {site(), Swap.getPointerOperand(), Size, Flags});
  }

  void fence(FenceInst &Fence) {
    if (Fence.getSyncScopeID() != SyncScope::SingleThread)
      hook("fence", {B.getInt32(flagsOf(Fence.getOrdering()))});
  }

  void bulk(MemIntrinsic &Bulk, std::uint32_t Padding) {
    Value *Size = B.CreateZExt(Bulk.getLength(), B.getInt64Ty());
    const Align ToAlign = Bulk.getDestAlign().valueOrOne();
    auto *Copy = dyn_cast<MemTransferInst>(&Bulk);
    if (!Copy) {
      access(Bulk.getRawDest(), Size, ToAlign, abi::Writes);
      return;
    }
    // A copy of some length, as in `realloc`, only moves what is unwritten, unless it is to a
    // variable, where that could not be followed.
    const bool Moves = !isa<Constant>(Size) && !isLocal(*originOf(Copy->getRawDest()));
    access(Copy->getRawSource(), Size, Copy->getSourceAlign().valueOrOne(),
           abi::Reads | (Moves ? abi::OnlyPadding : Padding));
    if (access(Copy->getRawDest(), Size, ToAlign, abi::Writes | abi::Copies))
      hook("copy", {Copy->getRawDest(), Copy->getRawSource(), Size});
  }

  void call(CallInst &Call) {
    if (StringRef Name = calleeName(Call);
        Name.consume_front(NotePrefix) && is_contained(Notes, Name)) {
      SmallVector<Value *> Args = {site()};
      append_range(Args, Call.args());
      hook(Name, Args);
      return;
    }
    const Function *Callee = Call.getCalledFunction();
    const bool ToLibrary =
        Call.isIndirectCall() || (Callee && !Callee->isDeclaration() && Sources.isLibrary(*Callee));
    if (!ToLibrary || Call.isMustTailCall() || !Sources.hasUserPlace(Call))
      return;
    Value *Before = hook("caller", {site()}, B.getInt32Ty());
    moveAfter();
    hook("caller", {Before}, B.getInt32Ty());
  }

  /// Returns whether the memory may be other than a local variable.
  bool access(Value *Address, Value *Size, Align Alignment, std::uint32_t Flags) {
    Value *Origin = originOf(Address);
    if (isContext(*Origin))
      return false;
    const bool Local = isLocal(*Origin);
    if (Local)
      if (Value *Extent = extentOf(*Origin); !isWithin(*Origin, *Extent, *Address, *Size))
        hook("local", {site(), Origin, Address, Size, Extent, B.getInt32(Flags)});
    // The host reads a misaligned local variable, and a GPU faults.
    if (!Local || (isa<AllocaInst>(Origin) && getKnownAlignment(Address, Layout) < Alignment))
      hook("access",
           {site(), Origin, Address, Size, B.getInt64(Alignment.value()), B.getInt32(Flags)});
    return !Local;
  }

  /// In bytes. That of a variable-length array is no constant.
  Value *extentOf(Value &Local) {
    auto *Slot = dyn_cast<AllocaInst>(&Local);
    if (!Slot)
      return B.getInt64(cast<Argument>(Local).getPassPointeeByValueCopySize(Layout));
    return B.CreateMul(B.CreateZExtOrTrunc(Slot->getArraySize(), B.getInt64Ty()),
                       B.getInt64(Layout.getTypeAllocSize(Slot->getAllocatedType())));
  }

  bool isWithin(Value &Origin, Value &Extent, Value &Address, Value &Size) const {
    const std::optional<std::int64_t> Offset = Address.getPointerOffsetFrom(&Origin, Layout);
    const auto *Bytes = dyn_cast<ConstantInt>(&Size), *Room = dyn_cast<ConstantInt>(&Extent);
    return Offset && Bytes && Room && Bytes->getZExtValue() <= Room->getZExtValue() &&
           static_cast<std::uint64_t>(*Offset) <= Room->getZExtValue() - Bytes->getZExtValue();
  }

  void moveAfter() { B.SetInsertPoint(At->getParent(), std::next(At->getIterator())); }

  Value *site() {
    const Place Where = Sources.userPlace(*At);
    return B.getInt32(U.siteIndex({Where.File, "", Where.Line}) |
                      (Sources.hasUserPlace(*At) ? 0 : abi::LibrarySite));
  }

  /// The call may fault or let other threads run, so no access to their memory moves across it. It
  /// does not look at what its pointers point to, so the optimiser still sees through locals.
  CallInst *hook(StringRef Name, SmallVector<Value *> Args, Type *Result = nullptr) {
    Args.insert(Args.begin(), emitCall(B, "__cxo_context", B.getPtrTy()));
    CallInst *Call =
        emitCall(B, ("__cxo_sanitize_" + Name).str(), Result ? Result : B.getVoidTy(), Args);
    Call->setDoesNotThrow();
    for (const unsigned Index : seq<unsigned>(1, Args.size()))
      if (Args[Index]->getType()->isIntegerTy(1)) {
        Call->addParamAttr(Index, Attribute::ZExt);
      } else if (Args[Index]->getType()->isPointerTy()) {
        Call->addParamAttr(Index, Attribute::ReadNone);
        Call->addParamAttr(Index, Attribute::getWithCaptureInfo(
                                      B.getContext(), CaptureInfo(CaptureComponents::Address)));
      }
    return Call;
  }

  Function &F;
  const DataLayout &Layout;
  const SourceMap &Sources;
  Unit &U;
  IRBuilder<> B;
  Instruction *At = nullptr;
};

/// Marks what must stay unchecked once it has been inlined.
void markExempt(Function &F) {
  for (Instruction &I : instructions(F))
    if (isa<LoadInst, StoreInst, MemIntrinsic>(I) && !I.isAtomic())
      I.setNoSanitizeMetadata();
}

/// What the source promises of a pointer would let the optimiser use it before it is checked.
template <class Holder> void dropPromises(Holder &H) {
  AttributeMask Promises;
  Promises.addAttribute(Attribute::Dereferenceable).addAttribute(Attribute::DereferenceableOrNull);
  for (const Attribute::AttrKind Kind : {Attribute::NonNull, Attribute::Alignment})
    Promises.addAttribute(Kind);
  H.removeRetAttrs(Promises);
  for (const unsigned Index : seq<unsigned>(H.arg_size()))
    if (!H.getAttributes().hasParamAttr(Index, Attribute::ByVal))
      H.removeParamAttrs(Index, Promises);
}

/// Libraries keep host-only code behind conditions that optimisation decides, and the checks may
/// hinder that. What a kernel does not use without them must not be refused with them.
void stubDeadHostCode(Module &M, Unit &U) {
  SmallVector<GlobalValue *> HostOnly;
  for (GlobalValue &G : M.global_values())
    if (G.isDeclaration() && !G.use_empty() &&
        (markOf(G, mark::HostLibrary) || markOf(G, mark::Refusal)))
      HostOnly.push_back(&G);
  if (HostOnly.empty())
    return;
  const std::unique_ptr<Module> Plain = CloneModule(M);
  simplify(*Plain, U);

  for (GlobalValue *G : HostOnly) {
    if (const GlobalValue *Left = Plain->getNamedValue(G->getName()); Left && !Left->use_empty())
      continue;
    if (auto *F = dyn_cast<Function>(G)) {
      IRBuilder<> B(BasicBlock::Create(M.getContext(), "", F));
      emitFault(B, detail::site_kind::message,
                "'" + readableName(F->getName()) + "' is only on the host");
      B.CreateUnreachable();
      F->setLinkage(GlobalValue::InternalLinkage);
      F->setSubprogram(nullptr);
    } else {
      Constant *Zero = ConstantInt::get(Type::getInt8Ty(M.getContext()), 0);
      G->replaceAllUsesWith(
          new GlobalVariable(M, Zero->getType(), false, GlobalValue::InternalLinkage, Zero));
    }
  }
}

void instrument(Module &M, Unit &U) {
  stubDeadHostCode(M, U);
  for (Function &F : M) {
    if (F.hasFnAttribute(Attribute::DisableSanitizerInstrumentation))
      markExempt(F);
    if (!F.isIntrinsic())
      dropPromises(F);
  }
  for (CallBase *Call : instructionsOf<CallBase>(M))
    if (!isa<IntrinsicInst>(Call))
      dropPromises(*Call);
  // Most accesses through a reference turn out to be to local variables.
  if (U.Options.OptLevel > 0)
    runLlvmPasses(M, U, "cgscc(inline,function(sroa<preserve-cfg>)),globaldce");

  const SourceMap Sources(M);
  for (Function &F : M) {
    if (F.isDeclaration() || isKeptForLater(F))
      continue;
    Instrumenter(F, Sources, U).run();
    // A function that the source calls pure now has effects.
    F.removeFnAttr(Attribute::Memory);
    F.removeFnAttr(Attribute::WillReturn);
    for (CallBase *Call : callsOf(&F)) {
      Call->removeFnAttr(Attribute::Memory);
      Call->removeFnAttr(Attribute::WillReturn);
    }
  }
  // The sanitizer follows threads one by one.
  for (Function *Entry : entryPoints(M))
    U.flagsOf(*Entry) |= detail::waits;
}

} // namespace

void insertSanitizerCalls(Module &M, Unit &U) {
  if (U.Options.Sanitize && !U.Device.Gpu)
    instrument(M, U);
  for (const StringRef Name : Notes)
    for (CallBase *Call : callsOf(M, (NotePrefix + Name).str()))
      Call->eraseFromParent();
}

} // namespace cxo
