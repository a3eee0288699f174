// Gives variables types and initial values that `llc` prints correctly.
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "optimize/Repairs.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace cxo {
namespace {

/// `llc` leaves out the padding after a vector of three or an integer of an odd width, cuts such an
/// integer short, gives each bit of a vector a byte, and aborts on `__float128`.
bool isMisprinted(Type *T, const DataLayout &Layout) {
  if (T->isAggregateType())
    return any_of(T->subtypes(), [&](Type *Part) { return isMisprinted(Part, Layout); });
  if (T->isVectorTy() && T->getScalarSizeInBits() == 1)
    return true;
  return T->getScalarType()->isFP128Ty() ||
         (!T->isIntegerTy(1) && Layout.getTypeSizeInBits(T) != Layout.getTypeAllocSizeInBits(T));
}

/// Spells out a constant as a packed struct of bytes and of the values that hold addresses.
class Speller {
public:
  explicit Speller(const Module &M) : Layout(M.getDataLayout()), Context(M.getContext()) {}

  Constant *spell(Constant &Whole) {
    add(Whole, 0);
    endBytesAt(Layout.getTypeAllocSize(Whole.getType()));
    return ConstantStruct::getAnon(Context, Pieces, true);
  }

private:
  void add(Constant &Part, std::uint64_t Offset) {
    Type *T = Part.getType();
    if (Part.isNullValue() || isa<UndefValue>(Part))
      return;
    if (T->isAggregateType() || (T->isVectorTy() && T->getScalarSizeInBits() % 8 == 0)) {
      for (unsigned Index = 0; Constant *Element = Part.getAggregateElement(Index); ++Index)
        add(*Element, Offset + offsetOf(T, Index, Element->getType()));
      return;
    }
    const std::uint64_t Size = Layout.getTypeStoreSize(T);
    if (const std::optional<APInt> Bits = bitsOf(Part)) {
      Bytes.resize(Offset - Start);
      const APInt Padded = Bits->zext(8 * Size);
      for (unsigned Index = 0; Index < Size; ++Index)
        Bytes.push_back(Padded.extractBitsAsZExtValue(8, 8 * Index));
      return;
    }
    endBytesAt(Offset);
    Pieces.push_back(&Part);
    Start += Layout.getTypeAllocSize(T);
  }

  std::uint64_t offsetOf(Type *Outer, unsigned Index, Type *Element) const {
    if (auto *Struct = dyn_cast<StructType>(Outer))
      return Layout.getStructLayout(Struct)->getElementOffset(Index);
    return Index * (Outer->isVectorTy() ? Layout.getTypeStoreSize(Element)
                                        : Layout.getTypeAllocSize(Element));
  }

  std::optional<APInt> bitsOf(Constant &Part) const {
    if (Part.getType()->isPointerTy())
      return std::nullopt;
    Type *Integer = IntegerType::get(Context, Layout.getTypeSizeInBits(Part.getType()));
    const auto *Bits = dyn_cast_or_null<ConstantInt>(
        ConstantFoldCastOperand(Instruction::BitCast, &Part, Integer, Layout));
    return Bits ? std::optional(Bits->getValue()) : std::nullopt;
  }

  void endBytesAt(std::uint64_t End) {
    Bytes.resize(End - Start);
    if (!Bytes.empty())
      Pieces.push_back(ConstantDataArray::get(Context, Bytes));
    Bytes.clear();
    Start = End;
  }

  const DataLayout &Layout;
  LLVMContext &Context;
  std::vector<Constant *> Pieces;
  /// What follows the pieces, from the offset `Start` on.
  std::vector<std::uint8_t> Bytes;
  std::uint64_t Start = 0;
};

void spellOutBytes(Module &M) {
  const DataLayout &Layout = M.getDataLayout();
  for (GlobalVariable &Var : make_early_inc_range(M.globals())) {
    Type *T = Var.getValueType();
    // A lone 16-bit float would be printed as a double.
    if (!Var.hasInitializer() || !(T->is16bitFPTy() || isMisprinted(T, Layout)))
      continue;
    Var.setAlignment(Var.getAlign().value_or(Layout.getPrefTypeAlign(T)));
    Constant *Spelled = isa<UndefValue>(Var.getInitializer())
                            ? UndefValue::get(ArrayType::get(Type::getInt8Ty(M.getContext()),
                                                             Layout.getTypeAllocSize(T)))
                            : Speller(M).spell(*Var.getInitializer());
    replaceVariable(Var, Spelled->getType(), Spelled, Var.getAddressSpace());
  }
}

/// `llc` cannot order constants that point to each other. A reference that closes a cycle goes to a
/// stand-in, which the `ptx` stage turns into a forward declaration.
class CycleBreaker {
public:
  void visit(GlobalVariable &Var) {
    if (!Var.hasInitializer() || !Seen.insert(&Var).second)
      return;
    Open.insert(&Var);
    GlobalSet Named;
    collectGlobals(*Var.getInitializer(), Named);
    ValueToValueMapTy Forward;
    for (GlobalValue *G : Named) {
      auto *Other = dyn_cast<GlobalVariable>(G);
      if (Other && Open.contains(Other))
        Forward[Other] = standInFor(*Other);
      else if (Other)
        visit(*Other);
    }
    if (!Forward.empty())
      Var.setInitializer(MapValue(Var.getInitializer(), Forward));
    Open.erase(&Var);
    Finished.push_back(&Var);
  }

  /// Each comes after those that it names.
  std::vector<GlobalVariable *> Finished;

private:
  GlobalVariable *standInFor(GlobalVariable &Var) {
    GlobalVariable *&StandIn = StandIns[&Var];
    if (StandIn)
      return StandIn;
    Var.setName("cxo_cyclic_" + Twine(StandIns.size()));
    Var.setLinkage(GlobalValue::ExternalLinkage);
    return StandIn = new GlobalVariable(*Var.getParent(), Var.getValueType(), Var.isConstant(),
                                        GlobalValue::ExternalLinkage, nullptr,
                                        Var.getName() + mark::ForwardSuffix, &Var,
                                        GlobalValue::NotThreadLocal, Var.getAddressSpace());
  }

  DenseSet<const GlobalVariable *> Seen, Open;
  DenseMap<const GlobalVariable *, GlobalVariable *> StandIns;
};

} // namespace

void repairVariables(Module &M) {
  spellOutBytes(M);
  CycleBreaker Breaker;
  for (GlobalVariable &Var : M.globals())
    Breaker.visit(Var);
  // Where `llc` has to reorder variables, it goes by their addresses, which differ from run to run.
  for (GlobalVariable *Var : Breaker.Finished) {
    M.removeGlobalVariable(Var);
    M.insertGlobalVariable(Var);
  }
}

} // namespace cxo
