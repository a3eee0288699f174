// Earlier passes need variables in registers, whatever the level, and there a debugger loses each
// after its last use. So each of the user's gets a copy on the stack, which only the debugger
// reads. The kernel thus means the same with and without --device-debug.
//
//   %sum = add ...; #dbg_value(%sum, "x")   =>   #dbg_declare(%x, "x"); ...; store %sum, %x
#include "optimize/DebugInfo.h"

#include "ir/DebugVariables.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "ir/Unit.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr Align SlotAlign = Align::Constant<8>();

auto recordsAt(Instruction &I) { return filterDbgVars(I.getDbgRecordRange()); }

/// Lets an entry point be the kernel that was inlined into it, so that there is one frame of that
/// name and a breakpoint on it stops once.
class FrameMerger {
public:
  static void run(Function &Entry) {
    DISubprogram *Kernel = inlinedKernel(Entry);
    if (!Kernel ||
        any_of(*Entry.getParent(), [&](const Function &F) { return F.getSubprogram() == Kernel; }))
      return;
    FrameMerger Merger(Kernel);
    for (Instruction &I : instructions(Entry))
      Merger.move(I);
    Entry.setSubprogram(Kernel);
  }

private:
  explicit FrameMerger(DISubprogram *Kernel) : Kernel(Kernel) {}

  static DISubprogram *inlinedKernel(Function &Entry) {
    const DISubprogram *Own = Entry.getSubprogram();
    for (const Instruction &I : instructions(Entry))
      for (const DILocation *At = I.getDebugLoc(); At && At->getInlinedAt();
           At = At->getInlinedAt())
        if (DISubprogram *Inlined = At->getScope()->getSubprogram();
            Own && !At->getInlinedAt()->getInlinedAt() && Inlined->getName() == Own->getName() &&
            Inlined->getLine() == Own->getLine())
          return Inlined;
    return nullptr;
  }

  void move(Instruction &I) {
    for (DbgRecord &Record : make_early_inc_range(I.getDbgRecordRange()))
      if (Record.getDebugLoc().getInlinedAt())
        Record.setDebugLoc(moved(Record.getDebugLoc()));
      else
        Record.eraseFromParent();
    updateLoopMetadataDebugLocations(I, [&](Metadata *Each) -> Metadata * {
      return isa<DILocation>(Each) ? moved(cast<DILocation>(Each)) : Each;
    });
    if (!I.getDebugLoc())
      return;
    // What has no line counts as prologue, and so runs before a breakpoint on the kernel.
    const auto *Callee = isa<CallBase>(I) ? cast<CallBase>(I).getCalledFunction() : nullptr;
    const bool NeedsLine = I.getDebugLoc().getInlinedAt() || (Callee && Callee->getSubprogram());
    I.setDebugLoc(NeedsLine ? moved(I.getDebugLoc()) : nullptr);
  }

  DILocation *moved(const DILocation *At) {
    if (DILocation *Known = Moved.lookup(At))
      return Known;
    LLVMContext &Context = At->getContext();
    DILocation *Caller = At->getInlinedAt();
    const bool InKernel =
        Caller && !Caller->getInlinedAt() && At->getScope()->getSubprogram() == Kernel;
    TempDILocation New =
        Caller ? DILocation::getTemporary(Context, At->getLine(), At->getColumn(), At->getScope(),
                                          InKernel ? nullptr : moved(Caller))
               : DILocation::getTemporary(Context, Kernel->getScopeLine(), 0, Kernel);
    return Moved[At] = At->isDistinct() ? MDNode::replaceWithDistinct(std::move(New))
                                        : MDNode::replaceWithUniqued(std::move(New));
  }

  DISubprogram *Kernel;
  DenseMap<const DILocation *, DILocation *> Moved;
};

/// A builder whose instructions have no line, so that no step stops at them.
struct QuietBuilder : IRBuilder<> {
  explicit QuietBuilder(Instruction *Before) : IRBuilder<>(Before) { SetCurrentDebugLocation({}); }
  explicit QuietBuilder(DbgVariableRecord &At) : QuietBuilder(At.getMarker()->MarkedInstr) {}

  Value *primitive(StringRef Name, Type *Result) {
    CallInst *Call = emitCall(*this, Name, Result);
    Call->setDebugLoc({});
    return Call;
  }
  AllocaInst *slot(std::uint64_t Bytes) {
    return createSlot(*this, ArrayType::get(getInt8Ty(), Bytes), SlotAlign);
  }
  void store(Value *Held, AllocaInst *Slot, std::uint64_t Offset = 0) {
    CreateAlignedStore(Held, CreateConstInBoundsGEP1_64(getInt8Ty(), Slot, Offset),
                       commonAlignment(SlotAlign, Offset), /*isVolatile=*/true);
  }
};

void declareSlot(AllocaInst *Slot, DILocalVariable *Variable, const DILocation *At) {
  Slot->getParent()->insertDbgRecordAfter(
      DbgVariableRecord::createDVRDeclare(Slot, Variable, DIExpression::get(Slot->getContext(), {}),
                                          At),
      Slot);
}

/// Whether the record gives whole bytes of its variable a value, with no arithmetic.
bool isPlainValue(const DbgVariableRecord &Record) {
  if (!Record.isDbgValue() || Record.hasArgList() || Record.isKillLocation())
    return false;
  const auto Part = Record.getExpression()->getFragmentInfo();
  const DataLayout &Layout = Record.getInstruction()->getDataLayout();
  return Record.getExpression()->getNumElements() == (Part ? 3 : 0) &&
         (!Part || Part->OffsetInBits % 8 == 0) && Record.getVariable()->getSizeInBits() &&
         Layout.getTypeStoreSizeInBits(Record.getValue()->getType()) <=
             Record.getFragmentSizeInBits().value_or(0);
}

void copyValues(ArrayRef<DbgVariableRecord *> Records) {
  DILocalVariable *Variable = Records.front()->getVariable();
  AllocaInst *Slot =
      QuietBuilder(*Records.front()).slot(divideCeil(Variable->getSizeInBits().value_or(0), 8));
  declareSlot(Slot, Variable, Records.front()->getDebugLoc());
  for (DbgVariableRecord *Record : Records) {
    const auto Part = Record->getFragment();
    QuietBuilder(*Record).store(Record->getValue(), Slot, Part ? Part->OffsetInBits / 8 : 0);
    Record->eraseFromParent();
  }
}

/// For a variable that is not on its function's stack. One in a kernel's parameters is copied, and
/// any other becomes a reference.
void copyAddress(DbgVariableRecord &Record) {
  LLVMContext &Context = Record.getContext();
  QuietBuilder B(Record);
  DILocalVariable *Old = Record.getVariable();
  const auto *Param = dyn_cast<Argument>(Record.getAddress());
  if (const std::uint64_t Bytes =
          Param ? Param->getPassPointeeByValueCopySize(Record.getInstruction()->getDataLayout())
                : 0) {
    AllocaInst *Slot = B.slot(Bytes);
    B.CreateMemCpy(Slot, SlotAlign, Record.getAddress(), Param->getParamAlign(), Bytes);
    declareSlot(Slot, Old, Record.getDebugLoc());
  } else {
    AllocaInst *Slot = B.slot(sizeof(void *));
    B.store(Record.getAddress(), Slot);
    DIType *Reference = DIBuilder(*Record.getModule())
                            .createReferenceType(dwarf::DW_TAG_reference_type, Old->getType(), 64);
    declareSlot(Slot,
                DILocalVariable::get(Context, Old->getScope(), Old->getName(), Old->getFile(),
                                     Old->getLine(), Reference, Old->getArg(), Old->getFlags(), 0,
                                     nullptr),
                Record.getDebugLoc());
  }
  Record.eraseFromParent();
}

void copyVariablesToStack(Function &F, const SourceMap &Sources, bool Gpu) {
  MapVector<DebugVariableAggregate, SmallVector<DbgVariableRecord *>> Variables;
  for (Instruction &I : instructions(F))
    for (DbgVariableRecord &Record : recordsAt(I))
      Variables[DebugVariableAggregate(&Record)].push_back(&Record);

  for (const auto &[Variable, Records] : Variables) {
    const DbgVariableRecord &First = *Records.front();
    const bool Declared = Records.size() == 1 && First.isDbgDeclare() && First.getAddress() &&
                          !First.isKillLocation();
    if (Declared && isa<AllocaInst>(First.getAddress()))
      continue;
    const bool Own = !Sources.isLibrary(Variable.getVariable()->getFile());
    if (Own && Declared && First.getExpression()->getNumElements() == 0)
      copyAddress(*Records.front());
    else if (Own && all_of(make_pointee_range(Records), isPlainValue))
      copyValues(Records);
    // cuda-gdb takes a part's value for its address, and would show nonsense.
    else if (!Own || Gpu)
      for (DbgVariableRecord *Record : Records)
        Record->eraseFromParent();
  }
}

/// cuda-gdb stops where a function's second line starts, and `ptxas` records no columns and no line
/// 0. A function on one line would be stopped before its parameters are copied.
void givePrologueOwnLine(Function &F) {
  DISubprogram *Whole = F.getSubprogram();
  if (all_of(instructions(F), [&](const Instruction &I) {
        const DILocation *At = I.getDebugLoc();
        const unsigned Line = At ? At->getInlinedAtLocation()->getLine() : 0;
        return Line == 0 || Line == Whole->getScopeLine();
      }))
    Whole->setScopeLine(1);
}

DIType *describeDim3(Module &M) {
  DIBuilder Types(M);
  DIType *Unsigned = Types.createBasicType("unsigned int", 32, dwarf::DW_ATE_unsigned);
  SmallVector<Metadata *, 3> Members;
  for (const auto [Index, Name] : enumerate(ArrayRef<StringRef>{"x", "y", "z"}))
    Members.push_back(Types.createMemberType(nullptr, Name, nullptr, 0, 32, 0, Index * 32,
                                             DINode::FlagZero, Unsigned));
  return Types.createStructType(nullptr, "uint3", nullptr, 0, 96, 0, DINode::FlagZero, nullptr,
                                Types.getOrCreateArray(Members));
}

/// Gives the CPU device's functions the variables that cuda-gdb has for a thread's place.
void addCoordinates(Function &F, DIType *Dim3) {
  SmallSetVector<const DILocation *, 32> Places;
  for (const Instruction &I : instructions(F))
    if (const DILocation *At = I.getDebugLoc())
      Places.insert(DILocation::get(F.getContext(), 0, 0, At->getScope()->getSubprogram(),
                                    At->getInlinedAt()));
  QuietBuilder B(&gatherSlots(F));
  const auto Add = [&](StringRef Name, function_ref<Value *(unsigned)> Along) {
    AllocaInst *Slot = B.slot(sizeof(abi::Dim3));
    for (const unsigned Axis : {0U, 1U, 2U})
      B.store(Along(Axis), Slot, Axis * sizeof(std::uint32_t));
    for (const DILocation *At : Places)
      declareInFrames(Name, Dim3, *Slot, At);
  };
  Add("threadIdx", [&](unsigned Axis) {
    return B.primitive(std::string("__cxo_cpu_thread_") + "xyz"[Axis], B.getInt32Ty());
  });
  Value *Block = B.primitive("__cxo_context", B.getPtrTy());
  for (const auto &Field : {std::pair("blockIdx", offsetof(abi::CpuBlock, BlockId)),
                            {"blockDim", offsetof(abi::CpuBlock, BlockDim)},
                            {"gridDim", offsetof(abi::CpuBlock, GridDim)}})
    Add(Field.first, [&](unsigned Axis) {
      return B.CreateLoad(
          B.getInt32Ty(),
          B.CreateConstGEP1_64(B.getInt8Ty(), Block, Field.second + Axis * sizeof(std::uint32_t)));
    });
}

/// The units list all that the host's code has too. A variable with no place would hide the host's.
void trimUnits(Module &M) {
  SmallPtrSet<const Metadata *, 16> Present;
  for (const GlobalVariable &Var : M.globals()) {
    SmallVector<DIGlobalVariableExpression *, 1> Described;
    Var.getDebugInfo(Described);
    Present.insert_range(Described);
  }
  for (DICompileUnit *Whole : M.debug_compile_units()) {
    SmallVector<Metadata *> Kept;
    for (DIGlobalVariableExpression *Each : Whole->getGlobalVariables())
      if (Present.contains(Each))
        Kept.push_back(Each);
    Whole->replaceGlobalVariables(MDTuple::get(M.getContext(), Kept));
    Whole->replaceEnumTypes(nullptr);
    Whole->replaceRetainedTypes(nullptr);
    Whole->replaceImportedEntities(nullptr);
    Whole->replaceMacros(nullptr);
  }
  // These would show a second time each variable that has become a reference.
  DebugInfoFinder Found;
  Found.processModule(M);
  for (DISubprogram *Each : Found.subprograms())
    if (Each->isDefinition())
      Each->replaceRetainedNodes(MDTuple::get(M.getContext(), {}));
}

/// gdb reads no members of a class inside a function that has no code here, such as the closure of
/// a lambda that the host launches.
void liftLocalTypes(Module &M) {
  constexpr unsigned ScopeOperand = 1;
  SmallPtrSet<const DISubprogram *, 32> WithCode;
  for (const Function &F : M)
    WithCode.insert(F.getSubprogram());
  DebugInfoFinder Found;
  Found.processModule(M);
  for (DIType *Each : Found.types())
    if (const auto *Scope = dyn_cast_or_null<DILocalScope>(Each->getScope());
        Scope && Each->isDistinct() && !WithCode.contains(Scope->getSubprogram()))
      Each->replaceOperandWith(ScopeOperand, nullptr);
}

/// With -g, `ptxas` ignores the alignment of dynamic shared memory, and starts it after the largest
/// static amount among the kernels that use it. So one more, which never runs, has a round amount.
void alignDynamicShared(Module &M, const Unit &U) {
  constexpr std::uint64_t MostStatic = 48 << 10;
  GlobalVariable *Dynamic = M.getNamedGlobal("__cxo_dynamic_shared");
  std::uint64_t Bytes = 0;
  for (const Kernel &Each : U.Kernels)
    Bytes = std::max<std::uint64_t>(Bytes, Each.SharedBytes);
  if (!Dynamic || Bytes == 0)
    return;
  for (const GlobalVariable &Var : M.globals())
    if (Var.getAddressSpace() == Dynamic->getAddressSpace() && &Var != Dynamic)
      Bytes += Var.getPointerAlignment(M.getDataLayout()).value() - 1;
  Bytes = std::min(alignTo(Bytes, Dynamic->getAlign().valueOrOne()), MostStatic);

  IRBuilder<> B(M.getContext());
  Type *Contents = ArrayType::get(B.getInt8Ty(), Bytes);
  auto *Round = new GlobalVariable(M, Contents, false, GlobalValue::InternalLinkage,
                                   UndefValue::get(Contents), "__cxo_round_shared", nullptr,
                                   GlobalValue::NotThreadLocal, Dynamic->getAddressSpace());
  Function *User = Function::Create(FunctionType::get(B.getVoidTy(), false),
                                    GlobalValue::InternalLinkage, "__cxo_align_shared", M);
  User->setCallingConv(CallingConv::PTX_Kernel);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", User));
  for (GlobalVariable *Var : {Round, Dynamic})
    B.CreateStore(B.getInt8(0), Var, /*isVolatile=*/true);
  B.CreateRetVoid();
}

} // namespace

void prepareForDebugger(Module &M, const Unit &U) {
  const SourceMap Sources(M);
  for (Function *Entry : entryPoints(M))
    FrameMerger::run(*Entry);
  DIType *Dim3 = describeDim3(M);
  for (Function &F : M) {
    if (F.isDeclaration() || !F.getSubprogram())
      continue;
    if (!U.Device.Gpu && !Sources.isLibrary(F))
      addCoordinates(F, Dim3);
    copyVariablesToStack(F, Sources, U.Device.Gpu.has_value());
    if (U.Device.Gpu && !Sources.isLibrary(F))
      givePrologueOwnLine(F);
    if (U.Device.Gpu || F.hasFnAttribute(Attribute::AlwaysInline))
      continue;
    // The host's code generator takes over, at the host's level.
    F.addFnAttr(Attribute::NoInline);
    F.addFnAttr(Attribute::OptimizeNone);
    F.addFnAttr("frame-pointer", "all");
  }
  trimUnits(M);
  liftLocalTypes(M);
  alignDynamicShared(M, U);
  // `cxo debug` sets a breakpoint on it.
  if (Function *Fault = M.getFunction("__cxo_fault_on_gpu.cxo"))
    Fault->setName("__cxo_fault_on_gpu");
}

} // namespace cxo
