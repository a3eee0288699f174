// Tile IR reaches memory only through its own operations, and may reorder any two that no token
// links. This turns loads and stores into such operations, and then links each access to
// the earlier ones that it may depend on. Arguments that a launch keeps apart have separate chains.
//
//   store(c); load(c); load(a)   =>   t = store(c); load(c, after t); load(a)
#include "ir/Rewrite.h"
#include "tile/Steps.h"

#include "llvm/Analysis/ValueTracking.h"

#include <map>

using namespace llvm;

namespace cxo::tile {
namespace {

/// Chains are numbered by their slices, and with these.
constexpr int Anywhere = -1, Printing = -2;

bool isDeviceMemory(const Value *Address) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Address, Objects);
  return none_of(Objects, [](const Value *Object) {
    const auto *Param = dyn_cast<Argument>(Object);
    return isa<AllocaInst, GlobalValue>(Object) || (Param && Param->hasByValAttr());
  });
}

void split(Instruction &Access, unsigned Bytes, Align Part) {
  IRBuilder<> B(&Access);
  // In a word, so that no arithmetic of an odd width is left.
  Value *Word =
      isa<LoadInst>(Access) ? B.getInt64(0) : B.CreateZExt(Access.getOperand(0), B.getInt64Ty());
  Type *Each = B.getIntNTy(8 * Part.value());
  const Align Known = std::min(Part, getLoadStoreAlignment(&Access));
  for (std::uint64_t At = 0; At < Bytes; At += Part.value()) {
    Value *Address = B.CreateConstGEP1_64(B.getInt8Ty(), getLoadStorePointerOperand(&Access), At);
    if (isa<StoreInst>(Access)) {
      B.CreateAlignedStore(B.CreateTrunc(B.CreateLShr(Word, 8 * At), Each), Address, Known);
      continue;
    }
    Value *Loaded = B.CreateZExt(B.CreateAlignedLoad(Each, Address, Known), B.getInt64Ty());
    Word = B.CreateOr(B.CreateShl(Loaded, 8 * At), Word);
  }
  replaceAndErase(Access, isa<LoadInst>(Access) ? B.CreateTrunc(Word, Access.getType()) : nullptr);
}

void lowerAccess(Instruction &I) {
  IRBuilder<> B(&I);
  Type *Moved = getLoadStoreType(&I);
  Value *Address = getLoadStorePointerOperand(&I);
  if (I.isAtomic() || I.isVolatile() || !scalarTypeOf(*Moved) || Moved->isIntegerTy(1) ||
      !isDeviceMemory(Address) ||
      getLoadStoreAlignment(&I) < I.getDataLayout().getABITypeAlign(Moved))
    return;
  Type *Plain = Moved->isPointerTy() ? B.getInt64Ty() : Moved;
  if (isa<LoadInst>(I))
    return replaceAndErase(
        I, B.CreateBitOrPointerCast(
               emitScalarAccess(B, Op::gather, {}, nullptr, Address, Constant::getNullValue(Plain)),
               Moved));
  emitScalarAccess(B, Op::scatter, {}, nullptr, Address,
                   B.CreateBitOrPointerCast(I.getOperand(0), Plain));
  I.eraseFromParent();
}

int chainOf(const Primitive &Access, const KernelInfo &Info) {
  if (Access.Which == Op::print)
    return Printing;
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Access[1], Objects, nullptr, 0);
  const std::optional<Piece> Address = Objects.size() == 1 ? pieceAt(*Objects[0]) : std::nullopt;
  for (const auto [Index, Slice] : enumerate(Info.Slices))
    if (Address && Address->Param == Slice.Param && Address->Offset == Slice.Offset &&
        !Slice.MayAlias)
      return Index;
  return Anywhere;
}

bool synchronises(const Primitive &Access) {
  return Access.Which != Op::print &&
         std::bit_cast<AccessDetail>(Access.detail().value_or(0)).ordering >
             detail::tiling::semantics::relaxed;
}

/// The tokens of a chain's last write, and of all its accesses so far.
struct Chain {
  AllocaInst *Written = nullptr, *Touched = nullptr;
};

void link(const Primitive &Access, const Chain &Tokens) {
  IRBuilder<> B(Access.Call);
  const auto Current = [&](AllocaInst *Slot) { return B.CreateLoad(B.getInt64Ty(), Slot); };
  Access.Call->setArgOperand(Primitive::FirstOperand,
                             Current(Access.reads() ? Tokens.Written : Tokens.Touched));
  B.SetInsertPoint(Access.Call->getNextNode());
  Value *Done = emitTokenOperation(B, Op::token_of, Access.Call);
  if (Access.reads())
    Done = emitTokenOperation(B, Op::join_tokens, {Current(Tokens.Touched), Done});
  else
    B.CreateStore(Done, Tokens.Written);
  B.CreateStore(Done, Tokens.Touched);
}

} // namespace

void splitWideAccesses(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isa<LoadInst, StoreInst>(I) || I.isAtomic() || I.isVolatile() ||
        !getLoadStoreType(&I)->isIntegerTy())
      continue;
    const unsigned Bytes = getLoadStoreType(&I)->getIntegerBitWidth() / 8;
    const bool Far = isDeviceMemory(getLoadStorePointerOperand(&I));
    const Align Part = commonAlignment(Far ? getLoadStoreAlignment(&I) : Align(8), Bytes);
    if (Part.value() < Bytes && Bytes <= 8 && getLoadStoreType(&I)->isIntegerTy(8 * Bytes))
      split(I, Bytes, Part);
  }
}

void lowerScalarAccesses(Function &Entry) {
  for (Instruction &I : make_early_inc_range(instructions(Entry)))
    if (isa<LoadInst, StoreInst>(I))
      lowerAccess(I);
}

void orderAccesses(Function &Entry, const KernelInfo &Info) {
  std::vector<std::pair<Primitive, int>> Accesses;
  bool Mixes = false, WritesAnywhere = false;
  for (Instruction &I : instructions(Entry))
    if (const std::optional<Primitive> Access = primitiveAt(I);
        Access && Access->isAccess() && isa<Constant>((*Access)[0])) {
      const int Number = Accesses.emplace_back(*Access, chainOf(*Access, Info)).second;
      Mixes |= Number == Anywhere || synchronises(*Access);
      WritesAnywhere |= Number == Anywhere && !Access->reads();
    }

  IRBuilder<> B(&*Entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value *Start = emitTokenOperation(B, Op::make_token);
  std::map<int, Chain> Chains;
  for (auto &[Access, Number] : Accesses) {
    const bool Constant = Number >= 0 && Info.Slices[Number].Kind == abi::SliceKind::ReadOnly;
    if (Number >= 0 && (Constant ? WritesAnywhere : Mixes))
      Number = Anywhere;
    if (Access.reads() || Chains.contains(Number))
      continue;
    for (AllocaInst **Slot : {&Chains[Number].Written, &Chains[Number].Touched})
      B.CreateStore(Start, *Slot = createSlot(B, B.getInt64Ty(), Align(8)));
  }
  for (const auto &[Access, Number] : Accesses)
    if (const auto Found = Chains.find(Number); Found != Chains.end())
      link(Access, Found->second);
}

} // namespace cxo::tile
