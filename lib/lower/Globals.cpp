// Decides what each static variable means on a device, where the host's instance is out of reach.
//
//   known at compile time                      a constant in the image
//   const, or never changed; built on first use   the device builds its own
//   const, initialised before main             a snapshot of the host's
//   not const, but not seen to be changed      a copy that each launch refreshes
//   device_global, or a mutable local static   one instance on each device, behind a pointer
//   anything else                              refused, since the kernel's copy would be stale
#include "extract/Extract.h"
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "ir/Source.h"
#include "pipeline/Passes.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cxo {
namespace {

using abi::VariableKind;

constexpr StringLiteral MutableHelp =
    "declare it const, pass its value to the kernel, or make it a "
    "cxo::device_global or cxo::device_constant";

constexpr StringLiteral DeepHelp =
    "declare it const, with all that it points to, or put the data in a cxo::buffer";

std::string nameOf(const GlobalVariable &Var) {
  const std::optional<StringRef> Written = markOf(Var, mark::SourceName);
  return Written ? Written->str() : readableName(Var.getName());
}

void refuseVariable(GlobalVariable &Var, const Twine &Why, const Twine &Help) {
  markRefused(Var, "a kernel cannot use '" + nameOf(Var) + "', " + Why, Help);
  Var.setInitializer(nullptr);
  Var.setLinkage(GlobalValue::ExternalLinkage);
  Var.setConstant(false);
}

bool anyUser(const Value &V, function_ref<bool(const Instruction &)> Holds) {
  return any_of(V.users(), [&](const User *Reader) {
    const auto *I = dyn_cast<Instruction>(Reader);
    return I ? Holds(*I) : isa<ConstantExpr>(Reader) && anyUser(*Reader, Holds);
  });
}

class GlobalLowering {
public:
  GlobalLowering(Module &M, Unit &U) : M(M), U(U), Sources(M) {}

  void lower(GlobalVariable &Var) {
    const std::optional<StringRef> Role = markOf(Var, mark::Role);
    // `residue` knows what the host library's variables are for.
    if (Var.isThreadLocal() && !Var.hasAttribute(mark::HostLibrary))
      refuseVariable(Var, "which is thread_local", "make it a local variable, and pass it down");
    else if (Role == "shared")
      makeShared(Var);
    else if (Role)
      mirror(Var, Role == "global" ? VariableKind::Global : VariableKind::Constant);
    else if (Var.isConstant() && Var.hasInitializer())
      return;
    else if (!Var.hasAttribute(mark::SourceName))
      lowerUnnamed(Var);
    else if (Var.hasAttribute(mark::Local))
      lowerLocal(Var);
    else if (Var.isDeclarationForLinker())
      lowerDeclared(Var);
    else
      lowerDefined(Var);
  }

private:
  static bool isFixed(const GlobalVariable &Var) {
    return Var.hasAttribute(mark::Const) || Var.hasAttribute(mark::Unchanged);
  }

  static void makeShared(GlobalVariable &Var) {
    if (Var.hasInitializer())
      Var.setInitializer(UndefValue::get(Var.getValueType()));
  }

  /// Guards, and temporaries that a reference keeps alive.
  void lowerUnnamed(GlobalVariable &Var) {
    if (Var.isDeclaration())
      return;
    if (Var.hasAttribute(mark::Local))
      return mirror(Var, VariableKind::Static);
    const bool BuiltHere = anyUser(Var, [](const Instruction &I) {
      return I.getFunction()->getName().starts_with("__cxx_global_var_init") ||
             any_of(instructions(I.getFunction()), [](const Instruction &Other) {
               return calleeName(Other) == "__cxa_guard_acquire";
             });
    });
    if (!Var.getName().starts_with("_ZGV") && !BuiltHere)
      refuseVariable(Var, "which is not const", MutableHelp);
  }

  void lowerLocal(GlobalVariable &Var) {
    const GlobalVariable *Guard = guardOf(Var);
    if (Guard && Var.hasAttribute(mark::Dynamic) && Var.getName().starts_with("_ZZ") &&
        !anyUser(*Guard,
                 [](const Instruction &I) { return calleeName(I) == "__cxa_guard_acquire"; }))
      return refuseVariable(Var, "whose initialisation is not safe among threads",
                            "build without -fno-threadsafe-statics");
    if (isFixed(Var))
      return Var.setConstant(!Var.hasAttribute(mark::Dynamic));

    // A library's own state is left to the check that each launch makes.
    const bool Users =
        anyUser(Var, [&](const Instruction &I) { return !Sources.isLibrary(*I.getFunction()); });
    if (Users && Var.hasAttribute(mark::HostUsed) && markOf(Var, mark::Dynamic) == "caller")
      return refuseVariable(
          Var, "a static that keeps a value from the first call, which host code makes too",
          "initialise it from constants alone, or remove 'static'");
    if (Users && Var.hasAttribute(mark::HostUsed) && Var.hasAttribute(mark::Written))
      return refuseVariable(Var, "a static that host code changes too, in an instance of its own",
                            "declare it const, or make it a cxo::device_global");
    GlobalSet Addresses;
    collectGlobals(*Var.getInitializer(), Addresses);
    if (!Addresses.empty())
      return refuseVariable(Var, "a static that starts with addresses and may change",
                            "declare it const");
    mirror(Var, VariableKind::Static);
  }

  /// What cannot be copied from the host waits for the link step, which sees the definition.
  void lowerDeclared(GlobalVariable &Var) {
    if (Var.hasAttribute(mark::HostLibrary) || Var.hasAttribute(mark::Opaque))
      return;
    if (Var.hasAttribute(mark::Written))
      return refuseChanged(Var);
    mirror(Var, Var.hasAttribute(mark::Const) ? VariableKind::Snapshot : VariableKind::Watched);
  }

  void lowerDefined(GlobalVariable &Var) {
    if (isFixed(Var) && !Var.hasAttribute(mark::Dynamic))
      Var.setConstant(true);
    else if (Var.hasAttribute(mark::Written))
      refuseChanged(Var);
    else if (!Var.hasAttribute(mark::Opaque))
      mirror(Var, isFixed(Var) ? VariableKind::Snapshot : VariableKind::Watched);
    else if (isFixed(Var))
      refuseVariable(Var, "which holds host addresses once it is initialised",
                     "make it constexpr, or a const static inside a function");
    else
      refuseVariable(Var, "which holds host addresses and may change", DeepHelp);
  }

  static void refuseChanged(GlobalVariable &Var) {
    const StringRef Where = *markOf(Var, mark::Written);
    refuseVariable(Var,
                   "a host variable that the program changes" +
                       (Where.empty() ? "" : " (at " + Where.str() + ")") +
                       ": host and device would each have a copy, and one would be stale",
                   Var.hasAttribute(mark::Opaque) ? DeepHelp : MutableHelp);
  }

  void mirror(GlobalVariable &Var, VariableKind Kind) {
    Variable Described;
    Described.Name = nameOf(Var);
    Described.Symbol = "cxo_variable_" + std::to_string(U.Variables.size());
    Described.HostSymbol = markOf(Var, mark::HostSymbol).value_or(Var.getName());
    Described.Size = M.getDataLayout().getTypeAllocSize(Var.getValueType());
    Described.Align = Var.getPointerAlignment(M.getDataLayout()).value();
    Described.Kind = Kind;
    if (Kind == VariableKind::Static && !Var.getInitializer()->isNullValue())
      Described.Initial = Var.getInitializer();
    const bool Indirect = Kind == VariableKind::Global || Kind == VariableKind::Static;
    if (const auto Offsets = markOf(Var, mark::Pointers); Offsets && !Indirect)
      for (const StringRef Offset : split(*Offsets, ','))
        to_integer(Offset, Described.PointerOffsets.emplace_back());

    Type *Contents = Indirect ? Var.getType() : Var.getValueType();
    auto *Copy = new GlobalVariable(M, Contents, false, GlobalValue::ExternalLinkage,
                                    Constant::getNullValue(Contents), Described.Symbol, &Var);
    Copy->setExternallyInitialized(true);
    // A watched copy must show the kernel's writes to it, if any, for `watched` to refuse.
    Copy->setConstant(Kind != VariableKind::Watched);
    Copy->setAlignment(Align(Indirect ? 8 : Described.Align));
    Copy->addAttribute(mark::Mirror, std::to_string(U.Variables.size()));
    if (Kind == VariableKind::Constant)
      Copy->addAttribute(mark::Role, "constant");
    U.Variables.push_back(Described);

    if (!Indirect) {
      Copy->copyMetadata(&Var, 0);
      Var.replaceAllUsesWith(Copy);
    } else if (!replaceWithComputedAddress(
                   Var, [&](IRBuilderBase &B) { return loadAddress(B, *Copy, Described); })) {
      return refuseVariable(Var, "through a constant that holds its address",
                            "take the address in a function");
    }
    Var.eraseFromParent();
  }

  static Value *loadAddress(IRBuilderBase &B, GlobalVariable &Pointer, const Variable &Described) {
    LoadInst *Address = B.CreateLoad(B.getPtrTy(), &Pointer);
    const auto Number = [&](std::uint64_t N) {
      return MDNode::get(B.getContext(), ConstantAsMetadata::get(B.getInt64(N)));
    };
    Address->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(B.getContext(), {}));
    Address->setMetadata(LLVMContext::MD_align, Number(Described.Align));
    return Address;
  }

  Module &M;
  Unit &U;
  SourceMap Sources;
};

/// A variable that the host may change, among those that the code under `Guard` reaches.
const Variable *watchedUnder(const GlobalVariable &Guard, ReferenceGraph &Graph, const Unit &U) {
  GlobalSet Named;
  for (const BasicBlock *Block : guardedBlocks(&Guard))
    for (const Instruction &I : *Block)
      for (const Use &Operand : I.operands())
        collectGlobals(*Operand.get(), Named);
  std::optional<unsigned> First;
  for (const GlobalValue *G : Graph.reachableFrom(Named.getArrayRef()))
    if (const auto Index = mirrorIndex(*G);
        Index && U.Variables[*Index].Kind == VariableKind::Watched)
      First = std::min(*Index, First.value_or(*Index));
  return First ? &U.Variables[*First] : nullptr;
}

/// A device builds its own constants, later than the host did. What they are built from must not
/// have changed in between.
void refuseLateReads(Module &M, const Unit &U) {
  ReferenceGraph Graph;
  for (GlobalVariable &Var : M.globals()) {
    if (!Var.hasAttribute(mark::Local) || !Var.hasAttribute(mark::SourceName))
      continue;
    GlobalVariable *Guard = M.getNamedGlobal((BuiltGuardPrefix + Var.getName()).str());
    if (!Guard && !(Guard = guardOf(Var)))
      continue;
    if (const Variable *Source = watchedUnder(*Guard, Graph, U)) {
      markRefused(*Guard,
                  "a kernel cannot use '" + nameOf(Var) + "', which is built from '" +
                      Source->Name + "': that may have changed since the host built its own",
                  "declare '" + Source->Name + "' const");
      Guard->setInitializer(nullptr);
      Guard->setLinkage(GlobalValue::ExternalLinkage);
    }
  }
}

} // namespace

void lowerGlobals(Module &M, Unit &U) {
  GlobalLowering Lowering(M, U);
  // Guards come last, since their variables look for them.
  std::vector<GlobalVariable *> Variables;
  for (const bool Guards : {false, true})
    for (GlobalVariable &Var : M.globals())
      if (Var.getName().starts_with("_ZGV") == Guards)
        Variables.push_back(&Var);
  for (GlobalVariable *Var : Variables)
    Lowering.lower(*Var);
  refuseLateReads(M, U);
  removeUnreached(M);
}

} // namespace cxo
