// Typed access to a TOML file, with errors that show the line.
#pragma once

#include "project/Manifest.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"

#include <toml++/toml.h>

namespace cxo {

/// Keeps the first error and lets reading go on with defaults, so that readers need no error paths.
class TomlFile {
public:
  /// A file that cannot be read or parsed is empty and has failed.
  explicit TomlFile(llvm::StringRef Path);

  const toml::table &root() const { return Root; }
  std::string where(toml::source_position Position) const;

  /// The first line of `Message` goes above the quoted source, and the rest below it.
  void fail(toml::source_position Position, const llvm::Twine &Message);
  void fail(const toml::node &Node, const llvm::Twine &Message) {
    fail(Node.source().begin, Message);
  }
  bool failed() const { return !Failure.empty(); }
  llvm::Error error() const;

private:
  void load(llvm::StringRef Path);
  void checkNesting();

  std::string Name, Text, Failure;
  toml::table Root;
};

using TomlString = toml::value<std::string>;

/// A table of a `TomlFile`. One that is absent, or is no table, has no keys.
class TomlTable {
public:
  /// `Title` is what messages call it: "[build]".
  TomlTable(TomlFile &File, const toml::node *Node, std::string Title);

  const std::string &title() const { return Title; }
  const toml::node *find(llvm::StringRef Key) const;
  /// In the order of the file.
  std::vector<const toml::key *> keys() const;
  /// Fails, showing `Example` as its value, unless the table has `Key`.
  void require(llvm::StringRef Key, llvm::StringRef Example) const;

  /// Null if absent. Control characters are refused.
  const TomlString *string(llvm::StringRef Key) const;
  /// A list of strings, or one string. Empty strings are refused too.
  std::vector<const TomlString *> strings(llvm::StringRef Key) const;
  /// Each `[[Key]]`.
  std::vector<TomlTable> tables(llvm::StringRef Key) const;

  // These leave `Value` alone if the key is absent.
  void read(llvm::StringRef Key, bool &Value) const;
  void read(llvm::StringRef Key, int &Value, int Lowest, int Highest) const;
  void read(llvm::StringRef Key, std::string &Value) const;
  void read(llvm::StringRef Key, std::vector<std::string> &Value) const;
  void readChoice(llvm::StringRef Key, std::string &Value,
                  llvm::ArrayRef<std::string> Choices) const;

private:
  void wrongType(const toml::node &Node, llvm::StringRef Key, llvm::StringRef Wanted) const;
  const TomlString *asString(const toml::node &Node, llvm::StringRef Key,
                             llvm::StringRef Wanted) const;

  TomlFile *File;
  const toml::table *Table = nullptr;
  std::string Title;
};

} // namespace cxo
