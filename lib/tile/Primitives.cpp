#include "tile/Primitives.h"

#include "ir/Rewrite.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace cxo::tile {

CallInst *emitPrimitive(IRBuilderBase &B, const Twine &Name, Type *Result, Op Which, Kind Element,
                        std::uint64_t Detail, ArrayRef<Value *> Operands) {
  SmallVector<Value *> Args = {B.getInt32(to_underlying(Which)),
                               B.getInt64(detail::tiling::type_code(Element)), B.getInt64(Detail)};
  append_range(Args, Operands);
  auto *Signature =
      FunctionType::get(Result, {B.getInt32Ty(), B.getInt64Ty(), B.getInt64Ty()}, true);
  return B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(Name.str(), Signature),
                      Args);
}

std::optional<std::uint64_t> Primitive::detail() const {
  const auto *Fixed = dyn_cast<ConstantInt>(Call->getArgOperand(2));
  return Fixed ? std::optional(Fixed->getZExtValue()) : std::nullopt;
}

std::optional<Primitive> primitiveAt(Value &V) {
  auto *Call = dyn_cast<CallBase>(&V);
  const StringRef Name = Call ? calleeName(*Call).split('.').first : "";
  if (Name != PureName && Name != AccessName)
    return std::nullopt;
  const auto *Which = dyn_cast<ConstantInt>(Call->getArgOperand(0));
  const auto *Type = dyn_cast<ConstantInt>(Call->getArgOperand(1));
  if (!Which || !Type)
    return std::nullopt;
  return Primitive{Call, static_cast<Op>(Which->getZExtValue()),
                   static_cast<Kind>(Type->getZExtValue() & 0xff),
                   TileType::decode(Type->getZExtValue())};
}

std::optional<TileType> scalarTypeOf(const Type &Type) {
  if (Type.isPointerTy())
    return TileType(Kind::i8, {}, true);
  for (const Kind Each : {Kind::boolean, Kind::i8, Kind::i16, Kind::i32, Kind::i64})
    if (Type.isIntegerTy(bitsOf(Each)))
      return TileType(Each);
  if (Type.isHalfTy() || Type.isBFloatTy())
    return TileType(Type.isHalfTy() ? Kind::f16 : Kind::bf16);
  if (Type.isFloatTy() || Type.isDoubleTy())
    return TileType(Type.isFloatTy() ? Kind::f32 : Kind::f64);
  return std::nullopt;
}

Value *emitTokenOperation(IRBuilderBase &B, Op Which, ArrayRef<Value *> Operands) {
  CallInst *Call = emitPrimitive(B, PureName, B.getInt64Ty(), Which, Kind::token, 0, Operands);
  Call->setDoesNotAccessMemory();
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
  return Call;
}

CallInst *emitScalarAccess(IRBuilderBase &B, Op Which, AccessDetail Detail, Value *Token,
                           Value *Address, ArrayRef<Value *> Values, Value *Mask) {
  Type *Result = Values.front()->getType();
  const Kind Element = scalarTypeOf(*Result)->Element;
  SmallVector<Value *> Operands = {Token ? Token : B.getInt64(0), Address, B.getInt64(0),
                                   Mask ? Mask : B.getTrue()};
  append_range(Operands, Values);
  return emitPrimitive(B, AccessName + "." + Twine(unsigned{to_underlying(Element)}), Result, Which,
                       Element, std::bit_cast<std::uint64_t>(Detail), Operands);
}

std::optional<Piece> pieceAt(const Value &V) {
  const Value *Whole = &V;
  std::int64_t Offset = 0;
  const auto *Load = dyn_cast<LoadInst>(&V);
  if (Load)
    Whole =
        GetPointerBaseWithConstantOffset(Load->getPointerOperand(), Offset, Load->getDataLayout());
  const auto *Param = dyn_cast<Argument>(Whole);
  if (!Param || Param->hasByValAttr() != (Load != nullptr) || !scalarTypeOf(*V.getType()))
    return std::nullopt;
  const DataLayout &Layout = Param->getParent()->getDataLayout();
  const std::uint64_t Size = Layout.getTypeStoreSize(V.getType());
  if (Load && (Offset < 0 || Offset + Size > Param->getPassPointeeByValueCopySize(Layout)))
    return std::nullopt;
  return Piece{Param->getArgNo(), static_cast<unsigned>(Offset), static_cast<unsigned>(Size)};
}

TensorPieces::TensorPieces(const KernelSlice &Tensor) : Address{Tensor.Param, Tensor.Offset, 8} {
  // They follow the address and the span.
  for (unsigned Index = 0; Index < 2 * Tensor.Rank; ++Index)
    (Index < Tensor.Rank ? Extents : Strides)
        .push_back({Tensor.Param, Tensor.Offset + 16 + 4 * Index, 4});
}

std::vector<std::pair<Piece, Fact>> alignmentFacts(const KernelInfo &Info) {
  constexpr unsigned Bytes = detail::tiling::alignment;
  std::vector<std::pair<Piece, Fact>> Facts;
  for (const KernelSlice &Tensor : Info.Slices) {
    if (Tensor.Rank == 0)
      continue;
    const TensorPieces Parts(Tensor);
    const unsigned Run = Bytes / Tensor.ElementSize;
    Facts.push_back({Parts.Address, {Bytes}});
    for (unsigned Axis = 0; Axis < Tensor.Rank; ++Axis) {
      const bool Last = Axis + 1 == Tensor.Rank;
      Facts.push_back({Parts.Extents[Axis], {Last ? Run : 1, 1}});
      Facts.push_back({Parts.Strides[Axis], Last ? Fact{1, 1, 1} : Fact{Run, 1}});
    }
  }
  return Facts;
}

Value *loadPiece(IRBuilderBase &B, Piece Wanted) {
  Value *Whole = B.GetInsertBlock()->getParent()->getArg(Wanted.Param);
  return B.CreateAlignedLoad(Wanted.Size == 8 ? cast<Type>(B.getPtrTy()) : B.getInt32Ty(),
                             B.CreateConstGEP1_32(B.getInt8Ty(), Whole, Wanted.Offset), Align(1));
}

} // namespace cxo::tile
