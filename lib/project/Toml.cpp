#include "project/Toml.h"

#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Suggest.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr uint64_t MaxBytes = 1 << 20;
constexpr int MaxDepth = 16;
constexpr size_t MaxQuotedLine = 160;

size_t countCharacters(StringRef Text) {
  return count_if(Text, [](unsigned char C) { return (C & 0xc0) != 0x80; });
}

toml::source_position positionAt(StringRef Text, size_t Offset) {
  StringRef Before = Text.take_front(Offset);
  size_t Column = countCharacters(Before.substr(Before.rfind('\n') + 1));
  return {static_cast<toml::source_index>(Before.count('\n') + 1),
          static_cast<toml::source_index>(Column + 1)};
}

StringRef lineAt(StringRef Text, size_t Number) {
  for (; Number > 1; --Number)
    Text = Text.split('\n').second;
  return Text.split('\n').first.rtrim('\r');
}

std::string quoteLine(StringRef Text, toml::source_position Position) {
  std::string Line = validUtf8(lineAt(Text, Position.line));
  std::ranges::replace(Line, '\t', ' ');
  if (Line.empty() || Line.size() > MaxQuotedLine || hasControlCharacter(Line))
    return "";
  std::string Number = std::to_string(Position.line);
  size_t Indent = std::min<size_t>(std::max(Position.column, 1U) - 1, Line.size());
  return "\n " + Number + " | " + Line + "\n " + std::string(Number.size(), ' ') + " | " +
         std::string(Indent, ' ') + "^";
}

/// The offset of the last character of the string that opens at `Start`.
size_t endOfString(StringRef Text, size_t Start) {
  const char Quote = Text[Start];
  const bool Multiline = Text.substr(Start, 3) == std::string(3, Quote);
  const size_t Width = Multiline ? 3 : 1;
  for (size_t At = Start + Width; At < Text.size(); ++At) {
    if (Quote == '"' && Text[At] == '\\')
      ++At;
    else if (!Multiline && (Text[At] == Quote || Text[At] == '\n'))
      return At;
    else if (Multiline && Text.substr(At, 3) == Text.substr(Start, 3))
      return std::min(Text.find_first_not_of(Quote, At), Text.size()) - 1;
  }
  return Text.size();
}

/// What editors and habits from other formats do to a line.
StringRef syntaxHelp(StringRef Line) {
  if (Line.contains("“") || Line.contains("”") || Line.contains("‘") || Line.contains("’"))
    return "\nhelp: use straight quotes, \"like these\"";
  if (Line.contains("\u00a0") || Line.contains("\u200b") || Line.contains("\ufeff"))
    return "\nhelp: the line holds an invisible character, such as a no-break space; type it again";
  if (Line.contains('\r'))
    return "\nhelp: end lines with LF or CRLF";
  if (Line.contains('\\'))
    return "\nhelp: write paths with '/', and a backslash as '\\\\'";
  if (StringRef Value = Line.split('=').second.ltrim(" \t["); !Value.empty() && isAlpha(Value[0]))
    return "\nhelp: put strings in quotes, and write true and false in lower case";
  return "";
}

StringRef describeType(const toml::node &Node) {
  if (Node.is_table())
    return "a table";
  if (Node.is_array())
    return "a list";
  if (Node.is_string())
    return "a string";
  if (Node.is_boolean())
    return "a boolean";
  if (Node.is_number())
    return Node.is_integer() ? "a number" : "a fraction";
  return "a date or time";
}

} // namespace

TomlFile::TomlFile(StringRef Path) : Name(displayPath(Path)) {
  load(Path);
  if (!failed())
    checkNesting();
  if (failed())
    return;
  try {
    Root = toml::parse(Text);
  } catch (const toml::parse_error &Wrong) {
    StringRef Reason = Wrong.description();
    toml::source_position Position = Wrong.source().begin;
    fail(Position, Reason.take_front().lower() + validUtf8(Reason.substr(1)) +
                       syntaxHelp(lineAt(Text, Position.line)));
  }
}

void TomlFile::load(StringRef Path) {
  if (sys::fs::file_status Status; !sys::fs::status(Path, Status)) {
    if (!sys::fs::is_regular_file(Status))
      Failure = "'" + Name + "' is not a file";
    else if (Status.getSize() > MaxBytes)
      Failure = "'" + Name + "' is larger than 1 MiB, the limit for a manifest";
    if (failed())
      return;
  }
  Expected<std::string> Bytes = readFile(Path);
  if (!Bytes) {
    Failure = toString(Bytes.takeError());
    return;
  }

  constexpr StringLiteral SaveAsUtf8 = "\nhelp: save the file as UTF-8";
  ArrayRef<char> Units(Bytes->data(), Bytes->size());
  if (!hasUTF16ByteOrderMark(Units))
    Text = *Bytes;
  else if (!convertUTF16ToUTF8String(Units, Text))
    return fail({1, 1}, "this is not valid UTF-16" + SaveAsUtf8);
  if (StringRef Rest = Text; Rest.consume_front("\ufeff"))
    Text = Rest.str();
  if (size_t Offset = Text.find('\0'); Offset != std::string::npos || !json::isUTF8(Text, &Offset))
    fail(positionAt(Text, Offset), "this is not UTF-8 text" + SaveAsUtf8);
}

// toml++ recurses once for each part of a dotted key, with no limit.
void TomlFile::checkNesting() {
  int Brackets = 0, Dots = 0;
  for (size_t At = 0; At < Text.size(); ++At) {
    const char C = Text[At];
    if (C == '"' || C == '\'')
      At = endOfString(Text, At);
    else if (C == '#')
      At = std::min(Text.find('\n', At), Text.size()) - 1;
    else if (C == '[' || C == '{')
      ++Brackets;
    else if (C == ']' || C == '}')
      Brackets = std::max(Brackets - 1, 0);
    else if (C == '.')
      ++Dots;
    else if (C == '\n' || C == ',' || C == '=')
      Dots = 0;
    if (Brackets > MaxDepth || Dots >= MaxDepth)
      return fail(positionAt(Text, At), "nested more than " + Twine(MaxDepth) + " levels deep");
  }
}

std::string TomlFile::where(toml::source_position Position) const {
  return Name + ":" + std::to_string(std::max(Position.line, 1U)) + ":" +
         std::to_string(std::max(Position.column, 1U)) + ": ";
}

void TomlFile::fail(toml::source_position Position, const Twine &Message) {
  if (failed())
    return;
  Failure = Message.str();
  Failure.insert(std::min(Failure.find('\n'), Failure.size()), quoteLine(Text, Position));
  Failure.insert(0, where(Position));
}

Error TomlFile::error() const { return failed() ? failure(Failure) : Error::success(); }

TomlTable::TomlTable(TomlFile &File, const toml::node *Node, std::string Title)
    : File(&File), Table(Node ? Node->as_table() : nullptr), Title(std::move(Title)) {
  if (Node && !Table)
    File.fail(*Node, this->Title + " must be a table, not " + describeType(*Node));
}

const toml::node *TomlTable::find(StringRef Key) const {
  return Table ? Table->get(std::string_view(Key)) : nullptr;
}

std::vector<const toml::key *> TomlTable::keys() const {
  std::vector<const toml::key *> Keys;
  if (Table)
    for (const auto &[Key, Value] : *Table)
      Keys.push_back(&Key);
  sort(Keys, [](auto *A, auto *B) { return A->source().begin < B->source().begin; });
  return Keys;
}

void TomlTable::require(StringRef Key, StringRef Example) const {
  if (!find(Key))
    File->fail(Table ? Table->source().begin : toml::source_position{1, 1},
               Title + " has no '" + Key + "'\nhelp: add " + Key + " = " + Example +
                   (Table ? "" : " below a line " + Title));
}

void TomlTable::wrongType(const toml::node &Node, StringRef Key, StringRef Wanted) const {
  File->fail(Node, "'" + Key + "' must be " + Wanted + ", not " + describeType(Node));
}

const TomlString *TomlTable::asString(const toml::node &Node, StringRef Key,
                                      StringRef Wanted) const {
  if (!Node.is_string())
    wrongType(Node, Key, Wanted);
  else if (hasControlCharacter(Node.as_string()->get()))
    File->fail(Node, "'" + Key + "' holds a control character\n" +
                         "help: write paths with '/', and a backslash as '\\\\'");
  else
    return Node.as_string();
  return nullptr;
}

const TomlString *TomlTable::string(StringRef Key) const {
  const toml::node *Node = find(Key);
  return Node ? asString(*Node, Key, "a string in quotes") : nullptr;
}

std::vector<const TomlString *> TomlTable::strings(StringRef Key) const {
  std::vector<const TomlString *> Values;
  auto Add = [&](const toml::node &Node) {
    const TomlString *Value = asString(Node, Key, "a list of strings");
    if (Value && Value->get().empty())
      File->fail(Node, "'" + Key + "' holds an empty string");
    else if (Value)
      Values.push_back(Value);
  };
  if (const toml::node *Node = find(Key); Node && Node->is_array())
    for_each(*Node->as_array(), Add);
  else if (Node)
    Add(*Node);
  return Values;
}

std::vector<TomlTable> TomlTable::tables(StringRef Key) const {
  std::vector<TomlTable> Tables;
  const std::string Header = ("[[" + Key + "]]").str();
  if (const toml::node *Node = find(Key); Node && Node->is_array()) {
    for (const toml::node &Element : *Node->as_array())
      Tables.emplace_back(*File, &Element, Header);
  } else if (Node) {
    File->fail(*Node, "'" + Key + "' must be a list of tables\nhelp: write " + Header +
                          ", with two brackets");
  }
  return Tables;
}

void TomlTable::read(StringRef Key, bool &Value) const {
  if (const toml::node *Node = find(Key); Node && Node->is_boolean())
    Value = Node->as_boolean()->get();
  else if (Node)
    wrongType(*Node, Key, "true or false");
}

void TomlTable::read(StringRef Key, int &Value, int Lowest, int Highest) const {
  const toml::node *Node = find(Key);
  if (!Node)
    return;
  const std::string Range = ("a number from " + Twine(Lowest) + " to " + Twine(Highest)).str();
  if (!Node->is_integer())
    return wrongType(*Node, Key, Range);
  const int64_t Number = Node->as_integer()->get();
  if (Number < Lowest || Number > Highest)
    return File->fail(*Node, "'" + Key + "' must be " + Range + ", not " + Twine(Number));
  Value = static_cast<int>(Number);
}

void TomlTable::read(StringRef Key, std::string &Value) const {
  if (const TomlString *Found = string(Key))
    Value = Found->get();
}

void TomlTable::read(StringRef Key, std::vector<std::string> &Value) const {
  for (const TomlString *Found : strings(Key))
    Value.push_back(Found->get());
}

void TomlTable::readChoice(StringRef Key, std::string &Value, ArrayRef<std::string> Choices) const {
  if (const TomlString *Found = string(Key); Found && is_contained(Choices, Found->get()))
    Value = Found->get();
  else if (Found)
    File->fail(*Found, "'" + Key + "' cannot be '" + Found->get() + "'" +
                           suggest(Found->get(), Choices, "the choices"));
}

} // namespace cxo
