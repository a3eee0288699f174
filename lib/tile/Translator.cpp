#include "tile/Translator.h"

#include "ir/Marks.h"
#include "ir/Rewrite.h"

#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace cxo::tile {
namespace {

constexpr unsigned LowestArch = 80, ClusterArch = 90;

/// The bits of `Mask` are zero in `V`.
void noteZeros(Value &V, std::uint64_t Mask, Facts &Known) {
  using namespace PatternMatch;
  Value *X = nullptr, *Y = nullptr;
  if (match(&V, m_Or(m_Value(X), m_Value(Y)))) {
    noteZeros(*X, Mask, Known);
    noteZeros(*Y, Mask, Known);
  } else if (match(&V, m_CombineOr(m_PtrToInt(m_Value(X)), m_ZExtOrSExt(m_Value(X))))) {
    noteZeros(*X, Mask, Known);
  } else if (const std::optional<Piece> Part = pieceAt(V)) {
    unsigned &Multiple = Known[*Part].Multiple;
    Multiple = 1U << std::min(countr_one(Mask | (Multiple - 1)), 16);
  }
}

void noteCondition(Value &Holds, Facts &Known) {
  using namespace PatternMatch;
  Value *X = nullptr, *Y = nullptr;
  std::uint64_t Number = 0;
  const auto IsZero = [](auto Pattern) {
    return m_SpecificICmp(CmpInst::ICMP_EQ, Pattern, m_Zero());
  };
  if (match(&Holds, m_LogicalAnd(m_Value(X), m_Value(Y)))) {
    noteCondition(*X, Known);
    noteCondition(*Y, Known);
  } else if (match(&Holds, IsZero(m_And(m_Value(X), m_ConstantInt(Number))))) {
    noteZeros(*X, Number, Known);
  } else if (match(&Holds, IsZero(m_IRem(m_Value(X), m_ConstantInt(Number))))) {
    noteZeros(*X, (Number & -Number) - 1, Known);
  }
}

std::string describe(const abi::TileArgument &Given) {
  std::string Text = formatv("parameter {}, byte {}", Given.ParamIndex, Given.Offset);
  if (Given.Multiple > 1)
    Text += formatv(", multiple of {}", Given.Multiple);
  if (Given.Least > 0)
    Text += formatv(", {} {}", Given.Least, Given.Least == Given.Most ? "only" : "or more");
  return Text;
}

} // namespace

Facts usefulFacts(Function &Entry, const KernelInfo &Info) {
  const std::vector<std::pair<Piece, Fact>> Aligned = alignmentFacts(Info);
  Facts Known(Aligned.begin(), Aligned.end());
  // Those of later blocks may hold only on some paths.
  for (Instruction &I : Entry.getEntryBlock())
    if (isa<AssumeInst>(I))
      noteCondition(*I.getOperand(0), Known);
  return Known;
}

std::optional<Translation> translate(Function &Entry, const Facts &Assumed, Unit &U) {
  const Kernel &K = U.kernelOf(Entry);
  Translation Result;
  Program &P = Result.Code;
  P.Name = K.Symbol;
  P.Where = K.Info.Where;

  Translator T(Entry, U, P);
  if (U.Device.Gpu->Number < LowestArch)
    T.refuse("run on " + U.Device.name(), "tile kernels need sm_80 or later");
  Result.Arguments = T.takeArguments(Assumed);
  T.translateBody(Entry);

  const TileHints &Given = *K.Info.Tile;
  SmallVector<std::pair<StringRef, unsigned>> Hints = {
      {"num_cta_in_cga",
       U.Device.Gpu->Number >= ClusterArch && T.AllowsClusters ? Given.Cluster : 0},
      {"occupancy", Given.Occupancy},
      {"num_worker_warps_per_cta", Given.Warps}};
  erase_if(Hints, [](const auto &Hint) { return Hint.second == 0; });
  if (!Hints.empty())
    P.addHints(P.Hints, Hints);
  return T.failed() ? std::nullopt : std::optional(std::move(Result));
}

Translator::Translator(Function &Entry, Unit &U, Program &P)
    : B(P), Entry(Entry), U(U), Sources(*Entry.getParent()),
      Current(&Entry.getEntryBlock().back()) {
  B.FastMath = U.Options.FastMath;
}

std::vector<abi::TileArgument> Translator::takeArguments(const Facts &Assumed) {
  std::vector<Value *> Used;
  for (Argument &Param : Entry.args())
    Used.push_back(&Param);
  for (Instruction &I : instructions(Entry))
    Used.push_back(&I);
  erase_if(Used, [](const Value *V) { return V->use_empty() || !pieceAt(*V); });

  std::set<Piece> Sizes;
  for (const auto &[Part, Known] : alignmentFacts(U.kernelOf(Entry).Info))
    if (Part.Size == 4)
      Sizes.insert(Part);

  std::vector<abi::TileArgument> Arguments;
  for (Value *V : Used) {
    const Piece Part = *pieceAt(*V);
    Term Given = B.define(B.P.Body.Arguments, *scalarTypeOf(*V->getType()));
    const auto Found = Assumed.find(Part);
    const Fact Known =
        Found == Assumed.end() || isFloat(Given.Type.Element) ? Fact() : Found->second;
    Arguments.push_back(
        {Part.Param, Part.Offset, Part.Size, Known.Multiple, Known.Least, Known.Most});
    B.P.Notes += "// %" + std::to_string(Given.Id) + ": " + describe(Arguments.back()) + "\n";
    if (Sizes.contains(Part) && Given.Type.Element == Kind::i32)
      Given = B.assumeNotNegative(Given);
    if (Known.Least == Known.Most)
      Given = B.integer(Given.Type, static_cast<std::int64_t>(Known.Least));
    else if (Known.Multiple > 1)
      Given = B.assumeMultiple(Given, Known.Multiple);
    bind(*V, Given);
  }

  Hidden[StateName] = B.define(B.P.Body.Arguments, TileType(Kind::i8, {}, true));
  Hidden[TagName] = B.define(B.P.Body.Arguments, TileType(Kind::i64));
  Hidden[NumberName] = B.define(B.P.Body.Arguments, TileType(Kind::i32));
  for (const auto &[Code, Name] :
       {std::pair(&code::BlockId, "ctaid."), {&code::GridSize, "nctaid."}}) {
    Operation &Query = B.add(*Code, {});
    for (const char Axis : {'x', 'y', 'z'})
      Hidden[(RegisterPrefix + Name + Twine(Axis)).str()] =
          B.define(Query.Results, TileType(Kind::i32));
  }
  return Arguments;
}

void Translator::findTileTypes(Function &F) {
  SmallVector<const Value *> Found;
  for (Instruction &I : instructions(F))
    if (const std::optional<Primitive> Call = primitiveAt(I)) {
      Handles[&I] = Call->Type;
      if (Call->Type != scalarTypeOf(*I.getType()))
        Found.push_back(&I);
    }
  while (!Found.empty()) {
    const Value *Handle = Found.pop_back_val();
    const TileType Type = Handles[Handle];
    for (const User *Each : Handle->users())
      if (isa<PHINode, SelectInst, FreezeInst>(Each) && Handles.try_emplace(Each, Type).second)
        Found.push_back(Each);
  }
}

void Translator::translateBody(Function &F) {
  findTileTypes(F);
  translateControlFlow(*this, F);
}

void Translator::translate(Instruction &I) {
  if (Failed || (I.getFunction() == &Entry && pieceAt(I)))
    return;
  moveTo(I);
  const std::optional<Primitive> Call = primitiveAt(I);
  const Term Made = Call ? translatePrimitive(*Call) : translateScalar(I);
  bind(I, Made);
}

TileType Translator::typeOf(const Value &V) {
  if (const auto Found = Handles.find(&V); Found != Handles.end())
    return Found->second;
  if (const std::optional<TileType> Type = scalarTypeOf(*V.getType()))
    return *Type;
  std::string Name;
  raw_string_ostream(Name) << *V.getType();
  return refuse("compute with a value of LLVM's type '" + Name + "'",
                "its scalars are bool, integers of 8 to 64 bits, float, double and pointers")
      .Type;
}

Term Translator::termOf(Value &V) {
  if (auto *Fixed = dyn_cast<Constant>(&V))
    return constantTerm(*Fixed);
  const auto Found = Bound.find(&V);
  // The address of a local variable has no term.
  const bool Made =
      Found != Bound.end() && (!V.getType()->isPointerTy() || Found->second.Type.Pointer);
  return Made ? Found->second : refuseLocalMemory();
}

Term Translator::termOf(Value &V, const TileType &Type) {
  if (isa<UndefValue>(V))
    return B.filler(Type);
  Term Found = termOf(V);
  if (Found.Type == Type)
    return Found;
  refuseStorage();
  return B.filler(Type);
}

Term Translator::constantTerm(Constant &C) {
  const TileType Type = typeOf(C);
  if (isa<UndefValue, ConstantPointerNull>(C) || Failed)
    return B.filler(Type);
  if (const auto *Number = dyn_cast<ConstantInt>(&C))
    return B.integer(Type, Number->getSExtValue());
  if (const auto *Number = dyn_cast<ConstantFP>(&C))
    return B.real(Type, Number->getValueAPF().convertToDouble());
  const auto *Var = dyn_cast<GlobalVariable>(C.stripInBoundsOffsets());
  if (!Var)
    return refuse("keep the address of a function or a variable");
  const std::string Name = markOf(*Var, mark::SourceName).value_or("").str();
  if (markOf(*Var, mark::Role) == "shared")
    return refuse("use the shared variable '" + Name + "'",
                  "the compiler puts tiles in shared memory by itself");
  return refuse("reach " + (Name.empty() ? "this static variable" : "'" + Name + "'") +
                    " in memory",
                "it can index constexpr arrays of up to 64 elements; pass anything else as a "
                "parameter or in a tensor");
}

void Translator::moveTo(const Instruction &I) {
  Current = &I;
  B.Where = Sources.userPlace(I);
}

Term Translator::refuse(const Twine &What, const Twine &Help) {
  if (!std::exchange(Failed, true)) {
    Diagnostic Found =
        CallChains(*Entry.getParent(), U).describe(*Current, "a tile kernel cannot " + What, Help);
    // The tile headers' own calls explain nothing.
    erase_if(Found.Notes, [](const Note &Each) {
      const StringRef Text = Each.Message;
      return Text.starts_with("'") &&
             (Text.contains("detail::tiling::") || Text.contains("cxo::tiles::"));
    });
    if (Found.Where.Line == 0)
      Found.Where = U.kernelOf(Entry).Info.Where;
    U.report(std::move(Found));
  }
  return B.integer(TileType(Kind::i32), 0);
}

Term Translator::refuseStorage() {
  return refuse("reach the bytes of a tile, which has no address on a GPU",
                "use cxo::tiles::element, extract or bit_cast");
}

Term Translator::refuseLocalMemory() {
  return refuse("keep this variable in memory, since it has no stack",
                "give its arrays at most 64 elements or index them with constants, and do not keep "
                "or step pointers to local variables; for more, use a tile");
}

void Translator::require(Kind Element) {
  const unsigned Needed = Element == Kind::e4m3 || Element == Kind::e5m2   ? 90
                          : Element == Kind::e8m0 || Element == Kind::e2m1 ? 100
                                                                           : 0;
  if (U.Device.Gpu->Number >= Needed)
    return;
  U.Device.Unmet.insert(std::to_string(Needed));
  refuse(Twine("use ") + (Needed == 90 ? "8-bit floats" : "4-bit floats or block scales") + " on " +
             U.Device.name(),
         "they need sm_" + Twine(Needed) + " or later");
}

} // namespace cxo::tile
