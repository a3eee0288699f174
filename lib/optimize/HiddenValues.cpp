// Devices have no thread-local storage. What a thread carries unseen, such as its stream's state or
// its `errno`, becomes a parameter of each function that needs it.
//
//   void f() { use(__cxo_context()); }   =>   void f(ptr %context) { use(%context); }
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <array>
#include <bitset>

using namespace llvm;

namespace cxo {
namespace {

enum Hidden : unsigned { Context, Tag, X, Y, Z, Errno, StackBase, Count };
constexpr std::array<StringLiteral, Count> Primitives = {
    "__cxo_context",      "__cxo_launch_tag", "__cxo_cpu_thread_x", "__cxo_cpu_thread_y",
    "__cxo_cpu_thread_z", "__cxo_errno",      "__cxo_stack_base"};

using Needs = std::bitset<Count>;
using Values = std::array<Value *, Count>;

Type *typeOf(unsigned Kind, LLVMContext &C) {
  if (Kind == Tag)
    return Type::getInt64Ty(C);
  if (Kind == X || Kind == Y || Kind == Z)
    return Type::getInt32Ty(C);
  return PointerType::getUnqual(C);
}

SmallVector<unsigned> kindsIn(Needs Wanted) {
  return to_vector(
      make_filter_range(seq<unsigned>(Count), [&](unsigned Kind) { return Wanted[Kind]; }));
}

/// What LLVM inferred before faults, polls and these parameters were added.
template <class Holder> void forgetEffects(Holder &H) {
  for (const Attribute::AttrKind Kind :
       {Attribute::Memory, Attribute::WillReturn, Attribute::NoSync, Attribute::NoFree,
        Attribute::Speculatable})
    H.removeFnAttr(Kind);
}

class HiddenValuePasser {
public:
  HiddenValuePasser(Module &M, bool Gpu) : M(M), Gpu(Gpu) {}

  void run() {
    findNeeds();
    std::vector<std::pair<CallBase *, Needs>> Calls;
    for (CallBase *Call : instructionsOf<CallBase>(M))
      if (const Needs Passed =
              Call->isIndirectCall() ? Indirect : Needed.lookup(Call->getCalledFunction());
          Passed.any())
        Calls.emplace_back(Call, Passed);

    for (Function *Entry : entryPoints(M))
      Needed[Entry];
    for (const auto &[F, Wanted] : Needed)
      if (F->hasFnAttribute(mark::Entry))
        supply(*F, Wanted);
      else if (Wanted.any())
        receive(*F, Wanted);

    for (const auto &[Call, Passed] : Calls) {
      const Values &Own = Available[Call->getFunction()];
      const auto Extra =
          to_vector(map_range(kindsIn(Passed), [&](unsigned Kind) { return Own[Kind]; }));
      forgetEffects(*appendArguments(*Call, Call->arg_size(), Extra));
    }
    for (const unsigned Kind : seq<unsigned>(Count))
      for (CallBase *Call : callsOf(M, Primitives[Kind]))
        replaceAndErase(*Call, Available[Call->getFunction()][Kind]);
  }

private:
  void findNeeds() {
    std::vector<std::pair<Function *, Needs>> Work;
    for (const unsigned Kind : seq<unsigned>(Count))
      for (CallBase *Call : callsOf(M, Primitives[Kind]))
        Work.emplace_back(Call->getFunction(), Needs().set(Kind));
    // Any indirect call may reach any function whose address is taken, so they all take the same.
    SetVector<Function *> Linked;
    for (CallBase *Call : instructionsOf<CallBase>(M))
      if (Call->isIndirectCall())
        Linked.insert(Call->getFunction());
    DenseSet<const Function *> Taken;
    for (Function &F : M)
      if (!F.isDeclaration() && F.hasAddressTaken()) {
        Linked.insert(&F);
        Taken.insert(&F);
      }

    while (!Work.empty()) {
      const auto [F, More] = Work.back();
      Work.pop_back();
      if ((More & ~Needed[F]).none())
        continue;
      Needed[F] |= More;
      for (CallBase *Call : callsOf(F))
        Work.emplace_back(Call->getFunction(), More);
      if (Taken.contains(F) && (More & ~Indirect).any()) {
        Indirect |= More;
        for (Function *Other : Linked)
          Work.emplace_back(Other, More);
      }
    }
  }

  Function &receive(Function &Old, Needs Wanted) {
    const SmallVector<unsigned> Kinds = kindsIn(Wanted);
    Function *F = appendParameters(Old, to_vector(map_range(Kinds, [&](unsigned Kind) {
                                     return typeOf(Kind, M.getContext());
                                   })));
    forgetEffects(*F);
    Values &Own = Available[F];
    for (auto [Kind, Arg] : zip_equal(Kinds, drop_begin(F->args(), F->arg_size() - Kinds.size()))) {
      Arg.setName(Primitives[Kind].drop_front(mark::PrimitivePrefix.size()));
      Own[Kind] = &Arg;
    }
    return *F;
  }

  void supply(Function &Old, Needs Wanted) {
    Needs Launched;
    if (!Gpu)
      Launched.set(Context).set(X).set(Y).set(Z);
    else if (!Old.hasFnAttribute(mark::Foreign))
      Launched.set(Context).set(Tag);
    Function &Entry = receive(Old, Launched);
    IRBuilder<> B(&gatherSlots(Entry));
    Values &Own = Available[&Entry];
    for (const unsigned Kind : kindsIn(Wanted & ~Launched)) {
      if (Kind == Errno) {
        Own[Kind] = createSlot(B, B.getInt32Ty(), Align(4));
        B.CreateStore(B.getInt32(0), Own[Kind]);
      } else if (Kind == StackBase) {
        Own[Kind] = B.CreateStackSave();
      } else {
        Own[Kind] = Constant::getNullValue(typeOf(Kind, M.getContext()));
      }
    }
    if (Wanted[Errno])
      forbidTailCalls(Entry);
  }

  Module &M;
  bool Gpu;
  MapVector<Function *, Needs> Needed;
  Needs Indirect;
  DenseMap<const Function *, Values> Available;
};

} // namespace

void passHiddenValues(Module &M, Unit &U) { HiddenValuePasser(M, U.Device.Gpu.has_value()).run(); }

} // namespace cxo
