// The folder in which compilations leave work for later ones. It only ever saves time: if it is
// full, read-only or damaged, entries are missing and nothing fails.
//
// An entry is one file, named by the hash of its key: "CXOCACHE", a 64-bit version, the 128-bit
// hash of the content, and the content. It appears whole, by renaming, and never changes.
#pragma once

#include "support/Record.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>
#include <optional>

namespace cxo::cache {

/// Fails if CXO_CACHE or CXO_CACHE_SIZE has a value that means nothing.
llvm::Error checkSettings();
bool isOn();
llvm::Expected<std::string> folder();
/// Removes every entry, and returns how many bytes they took.
llvm::Expected<std::uint64_t> clear();

/// All that an entry depends on. cxo and its shared libraries are part of every key.
class Key : public RecordWriter {
public:
  explicit Key(llvm::StringRef Kind);

  /// Adds which file a program or library is, so that replacing or changing it changes the key.
  void tool(llvm::Expected<std::string> Path);

  std::string fileName() const;

private:
  std::string Kind;
};

struct Entry {
  /// Aligned to eight bytes.
  llvm::StringRef Content;
  std::unique_ptr<llvm::MemoryBuffer> Storage;
};

std::optional<Entry> load(const Key &Wanted);

/// The right to write an entry, which one process has at a time. It passes to a forked child.
class Draft {
public:
  /// None if the entry is being written already, or cannot be.
  static std::optional<Draft> claim(const Key &Wanted);
  Draft(Draft &&Other) noexcept;
  ~Draft();

  /// Then removes the entries that were used longest ago, if the cache has outgrown its limit.
  void commit(llvm::StringRef Content);

private:
  Draft(std::string Path, int Descriptor) : Path(std::move(Path)), Descriptor(Descriptor) {}

  bool isStillDraft() const;

  std::string Path;
  int Descriptor;
};

void store(const Key &Wanted, llvm::StringRef Content);

} // namespace cxo::cache
