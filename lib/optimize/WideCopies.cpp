// `llc` copies or fills more than 64 bytes a byte at a time, and fewer in pieces of at most eight.
// This uses the widest accesses that the addresses allow, with several loads in flight.
//
//   memcpy(align 16 %to, align 16 %from, 32)   =>   two loads of 16 bytes, then two stores
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr Align Widest = Align::Constant<16>();
/// In accesses: how many loads go ahead of their stores, and how many need no loop.
constexpr std::uint64_t Batch = 8, MostUnrolled = 32;

class Expander {
public:
  Expander(MemIntrinsic &Bulk, Align Width)
      : Bulk(Bulk), Copy(dyn_cast<MemTransferInst>(&Bulk)), Width(Width.value()), B(&Bulk) {}

  void expandKnown(std::uint64_t Length) {
    const std::uint64_t Step = Batch * Width;
    std::uint64_t Done = 0;
    if (Length > MostUnrolled * Width) {
      Done = alignDown(Length, Step);
      repeat(B.getInt64(0), B.getInt64(Done), Step);
    }
    for (; Done < Length; Done += Step)
      move(B.getInt64(Done), std::min(Step, Length - Done));
  }

  void expandUnknown() {
    Value *Length = B.CreateZExt(Bulk.getLength(), B.getInt64Ty());
    Value *Whole = B.CreateAnd(Length, ~(Width - 1));
    repeat(B.getInt64(0), Whole, Width);
    repeat(Whole, Length, 1);
  }

private:
  /// Moves `Step` bytes at a time, from one offset up to another.
  void repeat(Value *From, Value *To, std::uint64_t Step) {
    Instruction *Enter = SplitBlockAndInsertIfThen(B.CreateICmpNE(From, To), &Bulk, false);
    BasicBlock *Body = Enter->getParent();
    B.SetInsertPoint(Enter);
    PHINode *Offset = B.CreatePHI(B.getInt64Ty(), 2);
    Offset->addIncoming(From, Body->getSinglePredecessor());
    move(Offset, Step);
    Value *Next = B.CreateAdd(Offset, B.getInt64(Step));
    Offset->addIncoming(Next, Body);
    B.CreateCondBr(B.CreateICmpNE(Next, To), Body, Bulk.getParent());
    Enter->eraseFromParent();
    B.SetInsertPoint(&Bulk);
  }

  /// Loads all of the bytes before it stores any.
  void move(Value *Offset, std::uint64_t Bytes) {
    const auto Address = [&](Value *Start, std::uint64_t At) {
      return B.CreatePtrAdd(B.CreatePtrAdd(Start, Offset), B.getInt64(At));
    };
    SmallVector<std::tuple<Value *, std::uint64_t, Align>> Pieces;
    for (std::uint64_t At = 0; At < Bytes;) {
      const std::uint64_t Size = std::min(Width, bit_floor(Bytes - At));
      Type *Piece = B.getIntNTy(8 * Size);
      if (Size == Widest.value())
        Piece = FixedVectorType::get(B.getInt32Ty(), 4);
      Pieces.emplace_back(
          Copy ? B.CreateAlignedLoad(Piece, Address(Copy->getRawSource(), At), Align(Size))
               : filling(Piece),
          At, Align(Size));
      At += Size;
    }
    for (const auto &[Piece, At, Alignment] : Pieces)
      B.CreateAlignedStore(Piece, Address(Bulk.getRawDest(), At), Alignment);
  }

  Value *filling(Type *Piece) {
    Type *Word = Piece->getScalarType();
    Value *Bytes = B.CreateMul(B.CreateZExt(cast<MemSetInst>(Bulk).getValue(), Word),
                               B.getInt(APInt::getSplat(Word->getIntegerBitWidth(), APInt(8, 1))));
    return Piece->isVectorTy() ? B.CreateVectorSplat(4, Bytes) : Bytes;
  }

  MemIntrinsic &Bulk;
  /// Null for a fill.
  MemTransferInst *Copy;
  std::uint64_t Width;
  IRBuilder<> B;
};

Align widthOf(MemIntrinsic &Bulk) {
  Align Width = Widest;
  for (const unsigned Operand : seq(isa<MemTransferInst>(Bulk) ? 2 : 1))
    Width = std::min(Width,
                     std::max(Bulk.getParamAlign(Operand).valueOrOne(),
                              getKnownAlignment(Bulk.getOperand(Operand), Bulk.getDataLayout())));
  return Width;
}

} // namespace

void widenCopies(Module &M, Unit &U) {
  if (U.Options.OptLevel == 0)
    return;
  for (MemIntrinsic *Bulk : instructionsOf<MemIntrinsic>(M)) {
    const Align Width = widthOf(*Bulk);
    const auto *Length = dyn_cast<ConstantInt>(Bulk->getLength());
    // Its ranges may overlap, so all loads must come first.
    const bool NeedsOneBatch = isa<MemMoveInst>(Bulk);
    if (Bulk->isVolatile() || Width == 1 ||
        (NeedsOneBatch && (!Length || Length->getZExtValue() > Batch * Width.value())))
      continue;
    if (Length)
      Expander(*Bulk, Width).expandKnown(Length->getZExtValue());
    else
      Expander(*Bulk, Width).expandUnknown();
    Bulk->eraseFromParent();
  }
}

} // namespace cxo
