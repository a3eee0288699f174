// Only the sources of values are replaced, and the assembler folds and unrolls what follows:
//
//   ld.param.b32 %r1, [k_param_0];       { ld.param.b32 %r1, [k_param_0]; mov.b32 %r1, 16; }
//   mov.u32 %r2, %ntid.x;            =>  mov.u32 %r2, 256;
//   shr.u64 %rd2, %tag, 56;              shr.u64 %rd2, 18374686479671623680, 56;
//
// Launches still pass every argument, so whatever is not recognised stays right.
#include "runtime/cuda/PtxConstants.h"

#include "runtime/Error.h"
#include "runtime/cuda/PtxRounding.h"

#include <algorithm>

namespace cxo::rt::cuda::ptx {
namespace {

/// The process cannot exit while the driver assembles.
constexpr std::size_t LargestText = std::size_t{1} << 20;

std::uint64_t lowBits(unsigned Count) { return Count < 64 ? (1ULL << Count) - 1 : ~0ULL; }

/// Zero unless it is one of `llc`'s registers.
unsigned widthOf(std::string_view Register) {
  const std::string_view Class = Register.substr(0, Register.find_last_not_of("0123456789") + 1);
  return Class == "%rs" ? 16 : Class == "%r" ? 32 : Class == "%rd" ? 64 : 0;
}

class Parameters {
public:
  Parameters(Function &Entry, const Facts &Known)
      : Entry(Entry), Known(Known), Written(writersIn(Entry)) {
    const std::size_t Open = Entry.Head.find('(');
    const std::string_view List = std::string_view(Entry.Head).substr(0, Entry.Head.find(')'));
    for (const std::string_view Word : wordsOf(List.substr(std::min(Open, List.size()))))
      if (Word[0] != '.' && !integerOf(Word))
        Names.push_back(Word);
  }

  void fix() {
    std::vector<std::string> Tags;
    for (Statement &Each : Entry.Body) {
      const std::optional<Place> From = placeLoadedBy(Each);
      if (!From)
        continue;
      if (From->Index + 1 != Names.size())
        fixLoad(Each, *From);
      else if (Known.TagBits && Each.type().ends_with("64") && From->Offset == 0 &&
               onlyWriter(Each.Operands[0]))
        Tags.push_back(Each.Operands[0]);
    }
    for (Statement &Each : Entry.Body) {
      if (Each.Operands.size() > 2 && std::ranges::count(Tags, Each.Operands[1]) &&
          readsOnlyTagBits(Each)) {
        Each.Operands[1] = concat(knownTag());
        Each.Fixed = true;
      }
    }
  }

private:
  struct Place {
    std::size_t Index;
    std::uint64_t Offset;
  };

  const Statement *onlyWriter(std::string_view Register) const {
    const auto Found = Written.find(Register);
    return Found != Written.end() && Found->second.size() == 1 ? Found->second[0] : nullptr;
  }

  std::optional<Place> placeLoadedBy(const Statement &Load) const {
    if (Load.operation() != "ld" || !(Load.has("param") || Load.has("param::entry")) ||
        !Load.Guard.empty() || Load.Operands.size() != 2)
      return std::nullopt;
    const std::string &Address = Load.Operands[1];
    const std::vector<std::string_view> Parts = wordsOf(Address);
    if (Parts.empty() || Parts.size() > 2 || Address.find('-') != std::string::npos)
      return std::nullopt;
    std::string_view Base = Parts[0];
    if (const Statement *Move = onlyWriter(Base); Move && Move->operation() == "mov")
      Base = Move->Operands.back();
    const auto Name = std::ranges::find(Names, Base);
    const std::optional<std::uint64_t> Offset = Parts.size() == 2 ? integerOf(Parts[1]) : 0;
    if (Name == Names.end() || !Offset)
      return std::nullopt;
    return Place{static_cast<std::size_t>(Name - Names.begin()), *Offset};
  }

  void fixLoad(Statement &Load, Place From) const {
    const std::string_view Type = Load.type();
    const unsigned Bits = integerOf(Type.substr(1)).value_or(0);
    if (Type.find_first_of("bus") != 0 || Bits == 0 || Bits > 64)
      return;
    for (const std::string_view Register : Load.results()) {
      auto [Mask, Value] = knownAt(From, Bits / 8);
      From.Offset += Bits / 8;
      const unsigned Width = widthOf(Register);
      const bool Whole = Mask == lowBits(Bits), Extends = Type[0] == 's' && Width > Bits;
      if (Mask == 0 || Width < Bits || (Extends && !Whole))
        continue;
      if (Extends && (Value >> (Bits - 1)))
        Value |= lowBits(Width) & ~Mask;
      const std::string Target = concat(".b", Width, " ", Register, ", ");
      Load.After += Whole ? concat("mov", Target, Value, "; ")
                          : concat("and", Target, Register, ", ", lowBits(Width) & ~Mask, "; or",
                                   Target, Register, ", ", Value, "; ");
      Load.Fixed = true;
    }
  }

  /// Which bits of those bytes are known, and their values.
  std::pair<std::uint64_t, std::uint64_t> knownAt(Place From, unsigned Size) const {
    std::uint64_t Mask = 0, Value = 0;
    for (const auto &[Field, Whole] : Known.Fields) {
      for (unsigned Byte = 0; Byte < Size && Field.ParamIndex == From.Index; ++Byte) {
        if (const std::uint64_t Within = From.Offset + Byte - Field.Offset; Within < Field.Size) {
          Mask |= 0xffULL << (8 * Byte);
          Value |= ((Whole >> (8 * Within)) & 0xff) << (8 * Byte);
        }
      }
    }
    return {Mask, Value};
  }

  std::uint64_t knownTag() const {
    return std::uint64_t{Known.TagBits.value_or(0)} << abi::ProofShift;
  }

  /// The rest of the tag changes, and the assembler does not follow single bits.
  bool readsOnlyTagBits(const Statement &Use) const {
    const std::optional<std::uint64_t> Other = integerOf(Use.Operands[2]);
    const std::uint64_t Rest = lowBits(abi::ProofShift);
    if (!Other)
      return false;
    if (Use.operation() == "and")
      return (*Other & Rest) == 0;
    if (Use.operation() == "shr" || Use.operation() == "bfe")
      return *Other >= abi::ProofShift && *Other < 64;
    if (Use.operation() != "setp" || Use.type().starts_with('f'))
      return false;
    return (*Other & ~Rest) != knownTag() ||
           ((Use.has("lt") || Use.has("ge")) && (*Other & Rest) == 0) ||
           ((Use.has("gt") || Use.has("le")) && (*Other & Rest) == Rest);
  }

  Function &Entry;
  const Facts &Known;
  const Writers Written;
  std::vector<std::string_view> Names;
};

void fixShape(Function &Code, const Facts &Known) {
  std::map<std::string_view, unsigned> Registers;
  if (const std::optional<dim3> Block = Known.Block)
    Registers.insert({{"%ntid.x", Block->x}, {"%ntid.y", Block->y}, {"%ntid.z", Block->z}});
  if (const std::optional<dim3> Grid = Known.Grid)
    Registers.insert({{"%nctaid.x", Grid->x}, {"%nctaid.y", Grid->y}, {"%nctaid.z", Grid->z}});
  if (Known.SharedBytes)
    Registers.emplace("%dynamic_smem_size", *Known.SharedBytes);
  for (Statement &Each : Code.Body) {
    if (Each.operation() != "mov" || !Each.type().ends_with("32") || Each.Operands.size() != 2)
      continue;
    if (const auto Found = Registers.find(Each.Operands[1]); Found != Registers.end()) {
      Each.Operands[1] = concat(Found->second);
      Each.Fixed = true;
    }
  }
}

/// From `.reqntid`, unlike `.maxntid`, the assembler learns the range of a thread's index.
void requireBlock(std::string &Head, dim3 Block) {
  const std::size_t Directives = Head.find(')');
  for (const std::string_view Old : {".maxntid", ".reqntid"})
    if (const std::size_t At = Head.find(Old, Directives); At != std::string::npos)
      Head.erase(At, Head.find('.', At + 1) - At);
  Head += concat(".reqntid ", Block.x, ", ", Block.y, ", ", Block.z, "\n");
}

/// Makes one statement reach variables in global memory through the table.
void redirect(Statement &Each, const std::vector<std::string> &Globals) {
  for (std::string &Operand : Each.Operands) {
    const std::string Original = Operand;
    for (const std::string_view Word : wordsOf(Original)) {
      const auto Found = std::ranges::find(Globals, Word);
      if (Found == Globals.end())
        continue;
      const std::string Register = concat("%cxo_address", Each.Before.size());
      Each.Before += concat(".reg .b64 ", Register, "; ld.const.b64 ", Register, ", [", TableName,
                            "+", 8 * (1 + Found - Globals.begin()), "]; ");
      Operand = replaceWord(Operand, Word, Register);
    }
  }
}

void refuseUnsuitable(const Function &Code, const std::map<std::string_view, Item::Kind> &Kinds) {
  const auto Names = [&](std::string_view Text, Item::Kind Kind) {
    return std::ranges::any_of(wordsOf(Text), [&](std::string_view Word) {
      const auto Found = Kinds.find(Word);
      return Found != Kinds.end() && Found->second == Kind;
    });
  };
  for (const Statement &Each : Code.Body) {
    if (Each.operation() == "setmaxnreg")
      throw Unsuitable("it counts on its number of registers");
    if (Names(Each.Verbatim, Item::Kind::Global))
      throw Unsuitable("a local name in its PTX hides a variable");
    // Other kernels would be given the address of a copy.
    for (const std::string &Operand : Each.Operands)
      if (Each.operation() != "call" && Names(Operand, Item::Kind::Function))
        throw Unsuitable("it takes the address of a function");
  }
}

void refuseDebugCode(const Module &Original) {
  if (Original.Header.find("debug") != std::string::npos)
    throw Unsuitable("it is built for debugging");
}

/// Returns whether it now needs the table.
bool fix(Function &Code, bool IsEntry, const Facts &Known) {
  if (IsEntry) {
    Parameters(Code, Known).fix();
    if (Known.Block)
      requireBlock(Code.Head, *Known.Block);
  }
  fixShape(Code, Known);
  return keepRounding(Code, IsEntry, TableName);
}

bool isDefinition(const Item &Each) {
  return Each.What == Item::Kind::Function && !Each.Text.ends_with(';');
}

} // namespace

std::string declareTable(std::size_t Globals) {
  return concat(".visible .const .align 8 .b64 ", TableName, "[", 1 + Globals, "];\n");
}

std::string copyEntry(const Module &Original, std::string_view Entry, std::string_view Name,
                      const Facts &Known) {
  refuseDebugCode(Original);
  std::string Text;
  for (const Item &Each : Original.reach(Entry)) {
    if (!isDefinition(Each))
      continue;
    if (Each.Text.size() > LargestText)
      throw Unsuitable("it is too large");
    Function Code(Each.Text);
    refuseUnsuitable(Code, {});
    const bool IsEntry = Each.Name == Entry;
    // The functions that it calls stay as they are, and the assembler may inline them.
    if (fix(Code, IsEntry, Known) && !IsEntry)
      throw Unsuitable("a function that it calls might approximate a constant");
    if (IsEntry) {
      Code.Head = replaceWord(Code.Head, Entry, Name);
      Text = Code.text();
    }
  }
  if (Text.empty())
    throw Unsuitable("its entry is not in the PTX");
  return Text;
}

Specialized specialize(const Module &Original, std::string_view Entry, const Facts &Known) {
  refuseDebugCode(Original);
  const std::vector<Item> Items = Original.reach(Entry);
  Specialized Result;
  std::map<std::string_view, Item::Kind> Kinds;
  std::size_t Size = 0;
  for (const Item &Each : Items) {
    Size += Each.What == Item::Kind::Global ? 0 : Each.Text.size();
    if (!Kinds.emplace(Each.Name, Each.What).second)
      continue;
    if (Each.What == Item::Kind::Global)
      Result.Globals.emplace_back(Each.Name);
    else if (Each.What == Item::Kind::Constant)
      Result.Constants.emplace_back(Each.Name);
  }
  if (!Kinds.contains(Entry))
    throw Unsuitable("its entry is not in the PTX");
  if (Size > LargestText)
    throw Unsuitable(concat("it has more than ", Bytes{LargestText}, " of PTX"));

  std::string Text;
  bool NeedsTable = !Result.Globals.empty();
  for (const Item &Each : Items) {
    if (Each.What == Item::Kind::Global)
      continue;
    if (!isDefinition(Each)) {
      Text += concat(Each.Text, "\n");
      continue;
    }
    Function Code(Each.Text);
    refuseUnsuitable(Code, Kinds);
    NeedsTable |= fix(Code, Each.Name == Entry, Known);
    if (!Result.Globals.empty())
      for (Statement &Instruction : Code.Body)
        redirect(Instruction, Result.Globals);
    Text += Code.text();
  }
  Result.Text = Original.Header;
  if (NeedsTable)
    Result.Text += declareTable(Result.Globals.size());
  Result.Text += Text;
  return Result;
}

} // namespace cxo::rt::cuda::ptx
