#include "runtime/cuda/PtxText.h"

#include "runtime/Error.h"
#include "runtime/Text.h"

#include <algorithm>
#include <charconv>
#include <set>

namespace cxo::rt::cuda::ptx {
namespace {

constexpr std::size_t None = std::string_view::npos;

bool isDigit(char C) { return C >= '0' && C <= '9'; }

bool inWord(char C) {
  return isDigit(C) || (C >= 'a' && C <= 'z') || (C >= 'A' && C <= 'Z') || C == '_' || C == '$' ||
         C == '%' || C == '.';
}

/// Removes up to `Size` characters from the start of `Text`, and the spaces after them.
std::string_view take(std::string_view &Text, std::size_t Size) {
  const std::string_view Taken = Text.substr(0, Size);
  Text = trim(Text.substr(Taken.size()));
  return Taken;
}

std::string_view firstWord(std::string_view Text) {
  std::size_t Size = 0;
  while (Size < Text.size() && (inWord(Text[Size]) || Text.substr(Size, 2) == "::"))
    Size += inWord(Text[Size]) ? 1 : 2;
  return Text.substr(0, Size);
}

int nesting(char C) {
  return (C == '{' || C == '(' || C == '[') - (C == '}' || C == ')' || C == ']');
}

/// The first of the `Wanted` characters that is outside all brackets.
std::size_t findOutside(std::string_view Text, std::string_view Wanted, std::size_t From = 0) {
  for (int Depth = 0; From < Text.size(); Depth += nesting(Text[From++]))
    if (Depth + std::min(nesting(Text[From]), 0) == 0 && Wanted.find(Text[From]) != None)
      return From;
  return None;
}

/// Also drops the lines of the line table, whose strings may hold anything.
std::string withoutComments(std::string_view Ptx) {
  std::string Kept;
  Kept.reserve(Ptx.size());
  for (std::size_t At = 0; At < Ptx.size();) {
    const std::string_view Rest = Ptx.substr(At);
    const bool Directive = Rest[0] == '.' && (At == 0 || !inWord(Ptx[At - 1]));
    if (Rest.starts_with("//") ||
        (Directive && (firstWord(Rest) == ".loc" || firstWord(Rest) == ".file"))) {
      At = Ptx.find('\n', At);
    } else if (Rest.starts_with("/*")) {
      At = std::min(Ptx.find("*/", At + 2), Ptx.size()) + 2;
      Kept += ' ';
    } else {
      Kept += Ptx[At++];
    }
  }
  return Kept;
}

std::size_t sizeOfItem(std::string_view Text) {
  std::size_t End = findOutside(Text, ";={");
  if (End != None && Text[End] != ';')
    End = findOutside(Text, Text[End] == '=' ? ";" : "}", End);
  if (End == None)
    throw Unsuitable("its PTX ends early");
  return End + 1;
}

Item describe(std::string_view Text) {
  Item Found = {Item::Kind::Other, {}, Text};
  for (std::string_view Rest = Text; !Rest.empty() && Found.Name.empty();) {
    const std::string_view Word = firstWord(Rest);
    if (Word == ".entry" || Word == ".func")
      Found.What = Item::Kind::Function;
    else if (Word == ".global")
      Found.What = Item::Kind::Global;
    else if (Word == ".const")
      Found.What = Item::Kind::Constant;
    else if (!Word.empty() && Word[0] != '.' && !isDigit(Word[0]))
      Found.Name = Word;
    // A function's result comes before its name.
    take(Rest, std::max<std::size_t>(Rest[0] == '(' ? findOutside(Rest, ")") : Word.size(), 1));
  }
  return Found;
}

Statement takeStatement(std::string_view &Text) {
  Statement Next;
  const std::string_view Word = firstWord(Text);
  if (Text[0] == '{' || Text[0] == '}') {
    Next.Verbatim = take(Text, 1);
  } else if (!Word.empty() && trim(Text.substr(Word.size())).starts_with(':')) {
    Next.Verbatim = take(Text, Text.find(':', Word.size()) + 1);
  } else if (Text.find(';') == None) {
    throw Unsuitable("a statement in its PTX does not end");
  } else if (Text[0] == '.') {
    Next.Verbatim = take(Text, Text.find(';') + 1);
  } else {
    std::string_view Rest = take(Text, Text.find(';') + 1);
    Rest.remove_suffix(1);
    if (Rest.starts_with('@'))
      Next.Guard = take(Rest, Rest.find_first_of(Spaces, Rest.find_first_not_of("@! \t")));
    Next.Opcode = take(Rest, firstWord(Rest).size());
    while (!Rest.empty()) {
      Next.Operands.emplace_back(trim(take(Rest, findOutside(Rest, ","))));
      take(Rest, 1);
    }
  }
  return Next;
}

} // namespace

std::vector<std::string_view> wordsOf(std::string_view Text) {
  std::vector<std::string_view> Words;
  while (!Text.empty()) {
    const std::string_view Word = firstWord(Text);
    if (!Word.empty())
      Words.push_back(Word);
    Text.remove_prefix(std::max<std::size_t>(Word.size(), 1));
  }
  return Words;
}

std::string replaceWord(std::string_view Text, std::string_view Old, std::string_view New) {
  std::string Result;
  std::size_t Copied = 0;
  for (const std::string_view Word : wordsOf(Text)) {
    if (Word == Old) {
      const std::size_t At = Word.data() - Text.data();
      Result.append(Text.substr(Copied, At - Copied)).append(New);
      Copied = At + Word.size();
    }
  }
  return Result.append(Text.substr(Copied));
}

std::optional<std::uint64_t> integerOf(std::string_view Text) {
  const bool Negative = Text.starts_with('-');
  Text.remove_prefix(Negative);
  std::uint64_t Value = 0;
  const auto [End, Error] = std::from_chars(Text.data(), Text.data() + Text.size(), Value);
  // A leading zero makes it octal.
  if (Error != std::errc() || End != Text.data() + Text.size() || (Text[0] == '0' && Value != 0))
    return std::nullopt;
  return Negative ? -Value : Value;
}

Module::Module(std::string_view Ptx) : Text(withoutComments(Ptx)) {
  for (std::string_view Rest = trim(Text); !Rest.empty();) {
    const std::string_view Word = firstWord(Rest);
    if (Word == ".version" || Word == ".target" || Word == ".address_size") {
      Header += concat(take(Rest, Rest.find('\n')), "\n");
    } else if (Word == ".pragma") {
      Header += concat(take(Rest, sizeOfItem(Rest)), "\n");
    } else if (Word == ".section") {
      take(Rest, sizeOfItem(Rest));
    } else {
      Items.push_back(describe(take(Rest, sizeOfItem(Rest))));
      Places.emplace(Items.back().Name, Items.size() - 1);
    }
  }
}

std::vector<Item> Module::reach(std::string_view Entry) const {
  std::set<std::size_t> Reached;
  for (std::vector<std::string_view> Names = {Entry}; !Names.empty();) {
    auto [Place, End] = Places.equal_range(Names.back());
    Names.pop_back();
    for (; Place != End; ++Place) {
      const Item &Found = Items[Place->second];
      if (Reached.insert(Place->second).second && Found.What != Item::Kind::Global)
        std::ranges::copy(wordsOf(Found.Text), std::back_inserter(Names));
    }
  }
  std::vector<Item> Ordered;
  Ordered.reserve(Reached.size());
  for (const std::size_t Place : Reached)
    Ordered.push_back(Items[Place]);
  return Ordered;
}

std::string_view Statement::operation() const {
  return std::string_view(Opcode).substr(0, Opcode.find('.'));
}

std::string_view Statement::type() const {
  return std::string_view(Opcode).substr(Opcode.rfind('.') + 1);
}

bool Statement::has(std::string_view Modifier) const {
  return (Opcode + '.').find(concat(".", Modifier, ".")) != None;
}

std::vector<std::string_view> Statement::results() const {
  if (Operands.empty() || Operands[0].starts_with('['))
    return {};
  return wordsOf(Operands[0]);
}

Function::Function(std::string_view Text) {
  Head = take(Text, findOutside(Text, "{"));
  while (!Text.empty())
    Body.push_back(takeStatement(Text));
}

std::string Function::text() const {
  std::string Text = Head;
  for (const Statement &Each : Body) {
    if (!Each.Verbatim.empty()) {
      Text += Each.Verbatim + '\n';
      continue;
    }
    std::string Line = concat(Each.Guard, Each.Guard.empty() ? "" : " ", Each.Opcode);
    for (const std::string &Operand : Each.Operands)
      Line += concat(&Operand == Each.Operands.data() ? " " : ", ", Operand);
    Text += Each.Before.empty() && Each.After.empty()
                ? concat(Line, ";\n")
                : concat("{ ", Each.Before, Line, "; ", Each.After, "}\n");
  }
  return Text;
}

Writers writersIn(const Function &Code) {
  Writers Found;
  for (const Statement &Each : Code.Body)
    for (const std::string_view Register : Each.results())
      Found[std::string(Register)].push_back(&Each);
  return Found;
}

} // namespace cxo::rt::cuda::ptx
