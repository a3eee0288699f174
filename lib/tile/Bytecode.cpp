// Writes Tile IR bytecode: a header, and sections for the function, its constants, its lines, its
// types and its strings. Values are numbered in the order of their definitions, and a region's
// numbers are free again after it.
#include "tile/Opcodes.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace cxo::tile {
namespace {

constexpr char Header[] = {0x7f, 'T', 'i', 'l', 'e', 'I', 'R', 0, /*version*/ 13, 3, 0, 0};
constexpr char Filler = '\xcb';
constexpr unsigned FunctionTypeTag = 16, EntryFlag = 2, HintsFlag = 4, AlignedFlag = 0x80;

enum Section : std::uint8_t { End, StringTable, Functions, DebugInfo, ConstantTable, TypeTable };
enum DebugTag : std::uint8_t { CompileUnit = 1, File = 2, Location = 4, Subprogram = 5 };

struct Stream : Attributes {
  void pad(unsigned Alignment) { Bytes.resize(alignTo(size(), Alignment), Filler); }
  void append(StringRef More) { Bytes += More; }
  std::size_t size() const { return str().size(); }
  const std::string &str() const { return Bytes; }

  void fixed(std::uint64_t Value, unsigned Width) {
    for (unsigned Byte = 0; Byte < Width; ++Byte)
      Bytes += static_cast<char>(Value >> 8 * Byte);
  }

  void table(const Table &Rows, unsigned OffsetWidth) {
    number(Rows.Items.size());
    pad(OffsetWidth);
    std::uint64_t Offset = 0;
    for (const std::string &Item : Rows.Items)
      fixed(std::exchange(Offset, Offset + Item.size()), OffsetWidth);
    for (const std::string &Item : Rows.Items)
      append(Item);
  }

  void section(Section Id, unsigned Alignment, const Stream &Content) {
    fixed(Id | AlignedFlag, 1);
    number(Content.size()).number(Alignment);
    pad(Alignment);
    append(Content.str());
  }

  void section(Section Id, unsigned Alignment, const Table &Rows) {
    Stream Content;
    Content.table(Rows, Alignment);
    section(Id, Alignment, Content);
  }
};

class Writer {
public:
  Writer(const Program &P, bool Lines)
      : P(P), Types(P.Types), Strings(P.Strings), Numbers(P.Values) {
    const unsigned Name = Strings.add(P.Name);
    // The reader refuses an empty table.
    const unsigned Path = Strings.add(Lines ? P.Where.File : "");
    const unsigned Source = debug(Attributes().number(File).number(Path).number(Strings.add("")));
    if (!Lines)
      return;
    const unsigned Whole = debug(Attributes().number(CompileUnit).number(Source));
    Attributes Function;
    Function.number(Subprogram).number(Source).number(P.Where.Line).number(Name).number(Name);
    Scope = debug(Function.number(Whole).number(P.Where.Line));
  }

  std::string run() {
    Stream Out;
    Out.append({Header, sizeof Header});
    Out.section(Functions, 8, function());
    Out.section(ConstantTable, 8, P.Constants);
    Out.section(DebugInfo, 8, lines());
    Out.section(TypeTable, 4, Types);
    Out.section(StringTable, 4, Strings);
    Out.fixed(End, 1);
    return Out.str();
  }

private:
  /// These count from 1, and 0 is none.
  unsigned debug(const Attributes &Encoded) { return Debug.add(Encoded.Bytes) + 1; }

  void locate(const Place &Given) {
    if (!Scope)
      return Locations.push_back(0);
    const Place &Where = Given.File.empty() ? P.Where : Given;
    Attributes Encoded;
    Encoded.number(Location).number(Scope).number(Strings.add(Where.File));
    Locations.push_back(debug(Encoded.number(Where.Line).number(Where.Column)));
  }

  void define(ArrayRef<Definition> Values) {
    for (const Definition Each : Values)
      Numbers[Each.Id] = Next++;
  }

  static void writeTypes(Attributes &Out, ArrayRef<Definition> Values, bool Counted) {
    if (Counted)
      Out.number(Values.size());
    for (const Definition Each : Values)
      Out.number(Each.Type);
  }

  void write(Stream &Out, const Operation &Op) {
    locate(Op.Where);
    Out.number(Op.Code->Number);
    writeTypes(Out, Op.Results, Op.Code->Counted != Opcode::None);
    Out.append(Op.Fixed.Bytes);
    if (Op.Code->Counted == Opcode::ResultsAndOperands)
      Out.number(Op.Operands.size());
    for (const Operand Each : Op.Operands)
      Out.number(Each.IsCount ? Each.Number : Numbers[Each.Number]);
    if (!Op.Regions.empty())
      Out.number(Op.Regions.size());
    for (const Region &Inner : Op.Regions) {
      const unsigned Outside = Next;
      Out.number(/*blocks*/ 1);
      writeTypes(Out, Inner.Arguments, true);
      define(Inner.Arguments);
      Out.number(Inner.Operations.size());
      for (const Operation &Each : Inner.Operations)
        write(Out, Each);
      Next = Outside;
    }
    define(Op.Results);
  }

  Stream function() {
    Attributes Signature;
    writeTypes(Signature.number(FunctionTypeTag), P.Body.Arguments, true);
    Signature.number(/*results*/ 0);

    Stream Out, Body;
    locate(P.Where);
    define(P.Body.Arguments);
    for (const Operation &Each : P.Body.Operations)
      write(Body, Each);

    const bool HasHints = !P.Hints.Bytes.empty();
    Out.number(/*functions*/ 1).number(Strings.add(P.Name)).number(Types.add(Signature.Bytes));
    Out.number(EntryFlag | (HasHints ? HintsFlag : 0)).number(/*its place among the lines*/ 1);
    if (HasHints)
      Out.number(code::HintsTag);
    Out.append(P.Hints.Bytes);
    Out.number(Body.size());
    Out.append(Body.str());
    return Out;
  }

  Stream lines() const {
    Stream Out;
    Out.number(/*functions*/ 1);
    Out.pad(4);
    Out.fixed(0, 4);
    Out.number(Locations.size());
    Out.pad(8);
    for (const unsigned Each : Locations)
      Out.fixed(Each, 8);
    Out.table(Debug, 4);
    return Out;
  }

  const Program &P;
  Table Types, Strings, Debug;
  std::vector<unsigned> Numbers, Locations;
  unsigned Next = 0, Scope = 0;
};

} // namespace

std::string Program::bytecode(bool Lines) const { return Writer(*this, Lines).run(); }

} // namespace cxo::tile
