// Enough of PTX's syntax to take one kernel out of a module and edit its instructions.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cxo::rt::cuda::ptx {

/// Why a kernel is left as it is.
struct Unsuitable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Names, registers, numbers and opcodes, each with its dots: "%tid.x", "ld.param.b32".
std::vector<std::string_view> wordsOf(std::string_view Text);
/// `Text` with `New` for each word that is `Old`.
std::string replaceWord(std::string_view Text, std::string_view Old, std::string_view New);
/// A decimal integer, in two's complement.
std::optional<std::uint64_t> integerOf(std::string_view Text);

/// Something declared or defined at the top level.
struct Item {
  enum class Kind : std::uint8_t { Function, Global, Constant, Other };

  Kind What;
  std::string_view Name, Text;
};

class Module {
public:
  explicit Module(std::string_view Ptx);
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;

  /// The entry and all that it names, in their order. What a `Global` names is left out.
  std::vector<Item> reach(std::string_view Entry) const;

  /// The version and the target.
  std::string Header;

private:
  std::string Text;
  std::vector<Item> Items;
  std::multimap<std::string_view, std::size_t> Places;
};

struct Statement {
  /// For a brace, a label or a directive, all of it. Otherwise empty.
  std::string Verbatim;
  /// "@!%p1", or empty.
  std::string Guard;
  std::string Opcode;
  std::vector<std::string> Operands;
  /// Code to put around it, in a scope of their own.
  std::string Before, After;
  /// Whether an edit has made its result a constant, or part of it.
  bool Fixed = false;

  /// "ld" for "ld.param.b32".
  std::string_view operation() const;
  /// "b32".
  std::string_view type() const;
  bool has(std::string_view Modifier) const;
  /// The registers that it writes. May name one that it only reads.
  std::vector<std::string_view> results() const;
};

/// A definition, without its line table.
struct Function {
  explicit Function(std::string_view Text);
  std::string text() const;

  /// All before the body.
  std::string Head;
  std::vector<Statement> Body;
};

/// For each register, the statements that write it.
using Writers = std::map<std::string, std::vector<const Statement *>, std::less<>>;
Writers writersIn(const Function &Code);

} // namespace cxo::rt::cuda::ptx
