#include "ir/Source.h"

#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Unit.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

#include <deque>

using namespace llvm;

namespace cxo {
namespace {

constexpr std::size_t LongestName = 72;

std::string withoutTemplateArguments(StringRef Name) {
  std::string Short;
  unsigned Depth = 0;
  for (std::size_t At = 0; At < Name.size(); ++At) {
    if (Depth == 0 && Name.substr(At).starts_with("operator")) {
      const std::size_t End = Name.find_first_not_of("<>=-", At + StringRef("operator").size());
      return Short + Name.slice(At, End).str() + withoutTemplateArguments(Name.substr(End));
    }
    if (Name[At] == '<' && Depth++ == 0)
      Short += "<...>";
    else if (Name[At] == '>' && Depth > 0)
      --Depth;
    else if (Depth == 0)
      Short += Name[At];
  }
  return Short;
}

Place placeOf(const DILocation &Location) {
  Place Where{Location.getFilename().str(), Location.getDirectory().str(), Location.getLine(),
              Location.getColumn()};
  // Clang splits an absolute path where it parts from the working folder.
  const DICompileUnit *CU = Location.getScope()->getSubprogram()->getUnit();
  if (CU && Where.Directory != CU->getDirectory() && sys::path::is_relative(Where.File)) {
    SmallString<128> Whole(Where.Directory);
    sys::path::append(Whole, Where.File);
    Where.File = Whole.str();
  }
  return Where;
}

/// Optimisation drops the line of an instruction that it moves or merges.
const DILocation *nearestLocation(const Instruction &I) {
  const auto Known = [](const Value *V) -> const DILocation * {
    const auto *At = dyn_cast<Instruction>(V);
    return At && At->getDebugLoc() && At->getDebugLoc().getLine() ? At->getDebugLoc().get()
                                                                  : nullptr;
  };
  if (const DILocation *Own = Known(&I))
    return Own;
  for (const User *Reader : I.users())
    if (const DILocation *Found = Known(Reader))
      return Found;
  for (const Instruction *Next = &I; Next; Next = Next->getNextNode())
    if (const DILocation *Found = Known(Next))
      return Found;
  return I.getDebugLoc().get();
}

} // namespace

std::string readableName(StringRef Symbol) {
  Symbol.consume_front("\01");
  const std::string Plain = Symbol.split('.').first.str();
  std::string Name;
  ItaniumPartialDemangler Demangler;
  if (!Demangler.partialDemangle(Plain.c_str()) && Demangler.isFunction()) {
    char *Text = Demangler.getFunctionName(nullptr, nullptr);
    Name = Text;
    std::free(Text);
  } else {
    Name = demangle(Plain);
  }
  for (const StringRef Noise : {"(anonymous namespace)::", "__cxx11::", "[abi:cxx11]"})
    for (std::size_t At = 0; (At = Name.find(Noise)) != std::string::npos;)
      Name.erase(At, Noise.size());
  return Name.size() > LongestName ? withoutTemplateArguments(Name) : Name;
}

SourceMap::SourceMap(const Module &M) {
  if (const NamedMDNode *Files = M.getNamedMetadata(mark::LibraryFiles))
    for (const MDNode *File : Files->operands())
      LibraryFiles.insert(cast<DIFile>(File));
}

std::vector<Frame> SourceMap::framesOf(const Instruction &I) const {
  std::vector<Frame> Frames;
  for (const DILocation *At = nearestLocation(I); At; At = At->getInlinedAt()) {
    const DISubprogram *Owner = At->getScope()->getSubprogram();
    const StringRef Symbol = Owner->getLinkageName();
    std::string Name = readableName(Symbol);
    // LLVM cannot demangle every generic lambda.
    if (Name.empty() || StringRef(Name).starts_with("_Z"))
      Name = Owner->getName();
    Frames.push_back({Name, placeOf(*At), LibraryFiles.contains(At->getFile())});
  }
  // An entry point's own frame holds nothing but the call of its kernel.
  if (Frames.size() > 1 && I.getFunction()->hasFnAttribute(mark::Entry))
    Frames.pop_back();
  if (Frames.empty())
    Frames.push_back({readableName(I.getFunction()->getName()), {}, true});
  std::reverse(Frames.begin(), Frames.end());
  return Frames;
}

Place SourceMap::userPlace(const Instruction &I) const {
  const DILocation *Innermost = nearestLocation(I);
  for (const DILocation *At = Innermost; At; At = At->getInlinedAt())
    if (!LibraryFiles.contains(At->getFile()))
      return placeOf(*At);
  return Innermost ? placeOf(*Innermost) : Place{};
}

bool SourceMap::hasUserPlace(const Instruction &I) const {
  for (const DILocation *At = nearestLocation(I); At; At = At->getInlinedAt())
    if (!LibraryFiles.contains(At->getFile()))
      return true;
  return false;
}

bool SourceMap::isLibrary(const Function &F) const {
  return !F.getSubprogram() || LibraryFiles.contains(F.getSubprogram()->getFile());
}

CallChains::CallChains(Module &M, Unit &U) : U(U), Sources(M) {
  std::deque<GlobalValue *> Queue;
  const auto Visit = [&](const GlobalSet &Globals, const Instruction *From) {
    for (GlobalValue *G : Globals)
      if (Referrers.try_emplace(G, From).second)
        Queue.push_back(G);
  };
  for (Function &F : M)
    if (F.hasFnAttribute(mark::Entry) && Referrers.try_emplace(&F, nullptr).second)
      Queue.push_back(&F);

  ReferenceGraph Graph;
  for (; !Queue.empty(); Queue.pop_front()) {
    auto *F = dyn_cast<Function>(Queue.front());
    if (!F) {
      Visit(Graph.referencesOf(*Queue.front()), Referrers.lookup(Queue.front()));
      continue;
    }
    for (Instruction &I : instructions(F)) {
      GlobalSet Named;
      for (Value *Operand : I.operand_values())
        collectGlobals(*Operand, Named);
      Visit(Named, &I);
    }
  }
}

Diagnostic CallChains::describe(const Instruction &I, const Twine &Message,
                                const Twine &Help) const {
  std::vector<Frame> Chain;
  const Function *Outermost = nullptr;
  for (const Instruction *At = &I; At; At = Referrers.lookup(Outermost)) {
    Outermost = At->getFunction();
    // An entry point's call of its kernel is none of the user's.
    if (const auto *Call = dyn_cast<CallBase>(At);
        Call && !Chain.empty() && Outermost->hasFnAttribute(mark::Entry) &&
        Call->getAttributes().hasFnAttr(Attribute::AlwaysInline) &&
        Call->getCalledOperand()->getName().ends_with(".body"))
      break;
    const std::vector<Frame> Frames = Sources.framesOf(*At);
    Chain.insert(Chain.begin(), Frames.begin(), Frames.end());
  }

  Diagnostic Result{Severity::Error, Chain.back().Where, Message.str(), {}};
  std::size_t Nearest = Chain.size();
  for (std::size_t At = 0; At < Chain.size(); ++At)
    if (!Chain[At].Library)
      Nearest = At;
  if (Nearest < Chain.size()) {
    Result.Where = Chain[Nearest].Where;
    // The workings of cxo's headers would tell the user nothing.
    const auto IsDetail = [](const Frame &Each) {
      return StringRef(Each.Function).contains("cxo::detail::");
    };
    Chain.erase(find_if(drop_begin(Chain, Nearest + 1), IsDetail), Chain.end());
  }

  // The frames above a lambda that is launched as a kernel are cxo's own.
  std::size_t First = 0;
  while (First < Nearest && Nearest < Chain.size() && Chain[First].Library)
    ++First;
  const auto Title = [&](std::size_t At) {
    if (At == First && Outermost->hasFnAttribute(mark::Entry))
      return "kernel '" + U.kernelOf(*Outermost).Info.Name + "'";
    return "'" + Chain[At].Function + "'";
  };
  for (std::size_t At = First; At + 1 < Chain.size(); ++At)
    Result.Notes.push_back(
        {Chain[At].Where, Title(At) + " calls '" + Chain[At + 1].Function + "'"});
  if (First + 1 == Chain.size() && Outermost->hasFnAttribute(mark::Entry))
    Result.Notes.push_back({U.kernelOf(*Outermost).Info.Where, "in " + Title(First)});
  else if (Nearest + 1 != Chain.size() && !Chain.back().Where.File.empty())
    Result.Notes.push_back({Chain.back().Where, Title(Chain.size() - 1) + " has it here"});
  if (const std::string Advice = Help.str(); !Advice.empty())
    Result.Notes.push_back({{}, Advice});
  return Result;
}

} // namespace cxo
