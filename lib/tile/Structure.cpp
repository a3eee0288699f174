// Tile IR has nested `if`, `for` and `loop`, with `break` and `continue` for the innermost loop,
// and no other jumps. This writes any reducible control flow that way, and copies no block.
//
// It follows the dominator tree. A block with one predecessor goes inside that one's `if`. A block
// where paths meet goes after its dominator, and the code before it yields the values of its phis,
// and a label that says which block is next, if there is a choice.
//
//   if (a && b) x(); else y();
//   =>  next = if a { if b { x(); yield End } else { yield Y } } else { yield Y }
//       if next == Y { y() }
#include "tile/Steps.h"
#include "tile/Translator.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace cxo::tile {
namespace {

/// It bounds this file's recursion.
constexpr unsigned DeepestNesting = 400;

using Blocks = SmallVector<BasicBlock *, 2>;

/// Where control may go from some code. With no target, the code has ended its region.
struct Outcome {
  Blocks Targets;
  /// The number of the target, if there are several.
  Term Label;
  DenseMap<const PHINode *, Term> Phis = decltype(Phis)();
};

class Structurizer {
public:
  Structurizer(Translator &T, Function &F)
      : T(T), B(T.B), Dominators(F), Loops(Dominators), IsOperator(!F.getReturnType()->isVoidTy()) {
    for (BasicBlock *Block : ReversePostOrderTraversal(&F)) {
      Numbers.try_emplace(Block, Numbers.size());
      if (!Block->isEntryBlock())
        place(*Block);
    }
  }

  Outcome emitBlock(BasicBlock &Block) {
    emitInstructions(Block);
    T.moveTo(*Block.getTerminator());
    if (Depth > DeepestNesting)
      T.refuse("nest its branches more than " + Twine(DeepestNesting) + " deep");
    if (T.failed())
      return {};
    ++Depth;
    Outcome Next = emitEach(Meetings.lookup(&Block), emitTerminator(Block));
    --Depth;
    return Next;
  }

private:
  using Arm = function_ref<Outcome()>;

  /// The loop whose body is being written.
  struct OpenLoop {
    const Loop *L = nullptr;
    SmallVector<PHINode *> Carried;
    Blocks Exits;
  };

  void place(BasicBlock &Block) {
    BasicBlock *Above = Dominators[&Block]->getIDom()->getBlock();
    const Loop *Left = nullptr;
    for (const Loop *L = Loops.getLoopFor(Above); L && !L->contains(&Block); L = L->getParentLoop())
      Left = L;
    const auto IsForward = [&](BasicBlock *From) { return !Dominators.dominates(&Block, From); };
    if (Left)
      AfterLoop[Left].push_back(&Block);
    else if (count_if(predecessors(&Block), IsForward) == 1)
      Nested.insert(&Block);
    else
      Meetings[Above].push_back(&Block);
  }

  void emitInstructions(BasicBlock &Block) {
    for (Instruction &I :
         make_range(Block.getFirstNonPHIIt(), Block.getTerminator()->getIterator()))
      T.translate(I);
  }

  Outcome emitTerminator(BasicBlock &Block) {
    Instruction &Last = *Block.getTerminator();
    if (auto *Branch = dyn_cast<BranchInst>(&Last)) {
      const auto Follow = [&](unsigned Side) {
        return jump(edge(Block, *Branch->getSuccessor(Side)));
      };
      if (Branch->isUnconditional())
        return Follow(0);
      return branch(
          T.termOf(*Branch->getCondition(), TileType(Kind::boolean)), [&] { return Follow(0); },
          [&] { return Follow(1); });
    }
    if (isa<ReturnInst, UnreachableInst>(Last) && !IsOperator)
      B.add(code::Return, {});
    else if (isa<ReturnInst>(Last))
      B.add(code::Yield, T.termOf(*Last.getOperand(0)));
    else
      T.refuse("jump in this way");
    return {};
  }

  Outcome edge(BasicBlock &From, BasicBlock &To) {
    T.moveTo(*From.getTerminator());
    Outcome Edge{{&To}, {}};
    for (const PHINode &Phi : To.phis())
      Edge.Phis[&Phi] = T.termOf(*Phi.getIncomingValueForBlock(&From), T.typeOf(Phi));
    return Edge;
  }

  /// `Edge` has one target.
  Outcome jump(Outcome Edge) {
    BasicBlock *To = Edge.Targets.front();
    if (Open.L && To == Open.L->getHeader())
      B.add(code::Continue, valuesOf(Open.Carried, Edge));
    else if (Open.L && !Open.L->contains(To))
      B.add(code::Break, pack(Edge, Open.Exits));
    else
      return Nested.contains(To) ? enter(*To, Edge) : Edge;
    return {};
  }

  Outcome enter(BasicBlock &Block, const Outcome &From) {
    if (Loops.isLoopHeader(&Block))
      return emitLoop(*Loops.getLoopFor(&Block), From);
    for (const PHINode &Phi : Block.phis())
      T.bind(Phi, From.Phis.lookup(&Phi));
    return emitBlock(Block);
  }

  static Terms valuesOf(ArrayRef<PHINode *> Phis, const Outcome &From) {
    return Terms(map_range(Phis, [&](const PHINode *Phi) { return From.Phis.lookup(Phi); }));
  }

  Term labelOf(BasicBlock *Block) { return B.integer(TileType(Kind::i32), Numbers[Block]); }

  /// What code that may go to any of `All` yields, if it goes as `Taken` says.
  Terms pack(const Outcome &Taken, const Blocks &All) {
    Terms Packed;
    if (All.size() > 1)
      Packed.push_back(Taken.Targets.size() > 1 ? Taken.Label : labelOf(Taken.Targets.front()));
    for (BasicBlock *Target : All)
      for (const PHINode &Phi : Target->phis())
        Packed.push_back(is_contained(Taken.Targets, Target) ? Taken.Phis.lookup(&Phi)
                                                             : B.filler(T.typeOf(Phi)));
    return Packed;
  }

  /// Gives the last operation the results that `pack` makes.
  Outcome unpack(const Blocks &All) {
    std::vector<Definition> Results;
    const std::size_t Last = B.Into->Operations.size() - 1;
    Outcome Result = unpack(All, [&](const TileType &Type) { return B.define(Results, Type); });
    B.Into->Operations[Last].Results = std::move(Results);
    return Result;
  }

  Outcome unpack(const Blocks &All, function_ref<Term(const TileType &)> Next) {
    Outcome Result{All, {}};
    if (All.size() > 1)
      Result.Label = Next(TileType(Kind::i32));
    for (BasicBlock *Target : All)
      for (const PHINode &Phi : Target->phis())
        Result.Phis[&Phi] = Next(T.typeOf(Phi));
    return Result;
  }

  static Blocks targetsOf(const Outcome &First, const Outcome &Second) {
    Blocks All = First.Targets;
    for (BasicBlock *Target : Second.Targets)
      if (!is_contained(All, Target))
        All.push_back(Target);
    return All;
  }

  /// Runs both arms, and selects their results.
  Outcome blend(const Term &Condition, Arm Then, Arm Else) {
    const Outcome Taken[] = {Then(), Else()};
    if (T.failed())
      return {};
    const Blocks All = targetsOf(Taken[0], Taken[1]);
    const Terms Yes = pack(Taken[0], All), No = pack(Taken[1], All);
    unsigned Next = 0;
    return unpack(All, [&](const TileType &Type) {
      const unsigned Each = Next++;
      return B.emit(code::Select, Type, {Condition, Yes[Each], No[Each]});
    });
  }

  template <class F> auto within(Region &Inner, F Emit) {
    const SaveAndRestore Into(B.Into, &Inner);
    return Emit();
  }

  Outcome branch(const Term &Condition, Arm Then, Arm Else) {
    if (IsOperator)
      return blend(Condition, Then, Else);
    const Place Where = B.Where;
    std::vector<Region> Arms(2);
    Outcome Taken[] = {within(Arms[0], Then), within(Arms[1], Else)};
    B.Where = Where;
    // After an arm that ends its region, the other needs no nesting.
    if (Taken[0].Targets.empty() || Taken[1].Targets.empty()) {
      const unsigned Kept = Taken[0].Targets.empty();
      Region Rest = std::exchange(Arms[Kept], {});
      within(Arms[Kept], [&] { B.add(code::Yield, {}); });
      B.add(code::If, Condition).Regions = std::move(Arms);
      append_range(B.Into->Operations, make_range(std::make_move_iterator(Rest.Operations.begin()),
                                                  std::make_move_iterator(Rest.Operations.end())));
      return Taken[Kept];
    }
    const Blocks All = targetsOf(Taken[0], Taken[1]);
    for (const unsigned Side : {0, 1})
      within(Arms[Side], [&] { B.add(code::Yield, pack(Taken[Side], All)); });
    B.add(code::If, Condition).Regions = std::move(Arms);
    return unpack(All);
  }

  /// Runs `Action` on the paths of `From` that lead to `Target`.
  Outcome onPathsTo(BasicBlock *Target, Outcome From, function_ref<Outcome(Outcome)> Action) {
    if (!is_contained(From.Targets, Target))
      return From;
    if (From.Targets.size() == 1)
      return Action(From);
    const Term Chosen = B.compute(Op::equal, false, {From.Label, labelOf(Target)});
    erase(From.Targets, Target);
    return branch(Chosen, [&] { return Action({{Target}, {}, From.Phis}); }, [&] { return From; });
  }

  Outcome emitEach(const Blocks &InOrder, Outcome Next) {
    for (BasicBlock *Block : InOrder)
      Next = onPathsTo(Block, std::move(Next),
                       [&](const Outcome &Edge) { return enter(*Block, Edge); });
    return Next;
  }

  Outcome emitLoop(const Loop &L, const Outcome &From) {
    if (IsOperator) {
      T.moveTo(*L.getHeader()->getTerminator());
      T.refuse("have this loop in the operation of a reduction or a scan",
               "there a loop must have a constant number of steps");
      return {};
    }
    const std::optional<CountedLoop> Counted = countedLoop(L);
    const auto IsToken = [&](const PHINode &Phi) { return T.typeOf(Phi).Element == Kind::token; };
    const auto IsTile = [&](const PHINode &Phi) { return !T.typeOf(Phi).Extents.empty(); };
    const bool IsFor = Counted && carriesFreshValues(L, IsToken) && recursApart(L, IsTile);
    T.AllowsClusters &= IsFor;
    Outcome Next = IsFor ? emitFor(L, *Counted, From) : emitGeneralLoop(L, From);
    for (BasicBlock *Target : Blocks(Next.Targets))
      if (Open.L && !Open.L->contains(Target))
        Next = onPathsTo(Target, std::move(Next), [&](const Outcome &Edge) { return jump(Edge); });
    return emitEach(AfterLoop.lookup(&L), std::move(Next));
  }

  Outcome emitGeneralLoop(const Loop &L, const Outcome &From) {
    OpenLoop Inner{&L, SmallVector<PHINode *>(make_pointer_range(L.getHeader()->phis())), {}};
    L.getUniqueExitBlocks(Inner.Exits);
    T.moveTo(*L.getHeader()->getTerminator());
    if (Inner.Exits.empty())
      T.refuse("have a loop that never ends");
    std::vector<Region> Body(1);
    for (const PHINode *Phi : Inner.Carried)
      T.bind(*Phi, B.define(Body[0].Arguments, T.typeOf(*Phi)));
    const SaveAndRestore Outer(Open, Inner);
    within(Body[0], [&] { return emitBlock(*L.getHeader()); });
    B.add(code::Loop, valuesOf(Inner.Carried, From)).Regions = std::move(Body);
    return unpack(Inner.Exits);
  }

  /// The bounds and step of a signed `for` from 0 that takes the loop's steps. `tileiras` 13.3 and
  /// 13.5 take the wrong steps in one that is unsigned, or near the ends of its type.
  Terms rangeFromZero(const CountedLoop &Counted, const Term &First) {
    const Term End = T.termOf(*Counted.End, First.Type);
    Term Step = T.termOf(*Counted.Step, First.Type);
    // The operation needs a positive step even if its range is empty.
    if (!Counted.Advances)
      Step = B.compute(Op::max, true, {Step, B.integer(First.Type, 1)});
    const Term Last = B.compute(Op::max, Counted.Signed, {First, End});
    if (Counted.Signed && First.Known == 0 && Step.Known == 1)
      return {First, Last, Step};
    const TileType Wide(Kind::i64);
    const Term Span =
        B.convert(B.compute(Op::subtract, false, {Last, First}), Kind::u32, Kind::i64);
    return {B.integer(Wide, 0), B.compute(Op::min, false, {Span, B.integer(Wide, INT64_MAX)}),
            B.convert(Step, Kind::u32, Kind::i64)};
  }

  Outcome emitFor(const Loop &L, const CountedLoop &Counted, const Outcome &From) {
    BasicBlock &Header = *L.getHeader();
    // The operation does not give the counter's last value, so that is carried too where needed.
    const bool CounterLasts = any_of(Counted.Counter->users(), [&](const User *Each) {
      const BasicBlock *Block = cast<Instruction>(Each)->getParent();
      return Each == Counted.Test ? !Counted.Test->hasOneUse()
                                  : Block == &Header || !L.contains(Block);
    });
    OpenLoop Inner{&L, {}, {}};
    for (PHINode &Phi : Header.phis())
      if (&Phi != Counted.Counter || CounterLasts)
        Inner.Carried.push_back(&Phi);

    const Term First = From.Phis.lookup(Counted.Counter);
    Terms Operands = rangeFromZero(Counted, First);
    Operands.append(valuesOf(Inner.Carried, From));
    std::vector<Region> Body(1);
    const Term Index = B.define(Body[0].Arguments, Operands.front().Type);
    for (const PHINode *Phi : Inner.Carried)
      T.bind(*Phi, B.define(Body[0].Arguments, T.typeOf(*Phi)));
    const auto EmitHeader = [&] {
      for (Instruction &I : make_range(Header.getFirstNonPHIIt(), Header.end()))
        if (!I.isTerminator() && !(&I == Counted.Test && I.hasOneUse()))
          T.translate(I);
    };
    within(Body[0], [&] {
      const SaveAndRestore Outer(Open, Inner);
      const Term Passed = B.convert(Index, Kind::u64, First.Type.Element);
      T.bind(*Counted.Counter,
             First.Known == 0 ? Passed : B.compute(Op::add, false, {First, Passed}));
      EmitHeader();
      return emitEach(Meetings.lookup(&Header), jump(edge(Header, *Counted.Body)));
    });

    T.moveTo(*Header.getTerminator());
    Operation &For = B.add(code::For, Operands, Attributes().number(/*signed*/ 0));
    For.Regions = std::move(Body);
    std::vector<Definition> &Results = For.Results;
    for (const PHINode *Phi : Inner.Carried)
      T.bind(*Phi, B.define(Results, T.typeOf(*Phi)));
    // The header runs once more than the body.
    EmitHeader();
    return edge(Header, *Counted.Exit);
  }

  Translator &T;
  Builder &B;
  DominatorTree Dominators;
  LoopInfo Loops;
  /// The function is the operation of a reduction or a scan, which may have no `if` and no loop.
  bool IsOperator;
  DenseMap<const BasicBlock *, unsigned> Numbers;
  /// Each block is in one of these three. The lists are in an order that control may follow.
  DenseSet<const BasicBlock *> Nested;
  DenseMap<const BasicBlock *, Blocks> Meetings;
  DenseMap<const Loop *, Blocks> AfterLoop;
  OpenLoop Open;
  unsigned Depth = 0;
};

} // namespace

void translateControlFlow(Translator &T, Function &F) {
  Structurizer(T, F).emitBlock(F.getEntryBlock());
}

} // namespace cxo::tile
