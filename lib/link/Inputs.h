// The objects and archives of a link, and which of them the linker will take.
#pragma once

#include "foreign/ForeignFile.h"
#include "object/Payload.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace cxo {

/// An object file, a member of an archive or a shared library.
struct InputObject {
  std::string Name;
  llvm::MemoryBufferRef Bytes;
  std::vector<std::string> Undefined = {};
  /// Of its file on the command line, from 1.
  unsigned Position = 0;
  bool Shared = false;
  /// The position of the first input that needs it, or 0 if it is taken in any case.
  std::optional<unsigned> NeededAt = {};

  /// Whether the linker takes it.
  bool isTaken() const { return NeededAt.has_value(); }
  /// Empty if it has none of that name.
  llvm::Expected<std::string> section(llvm::StringRef Wanted) const;
};

class LinkInputs {
public:
  /// Reads the files that the linker's arguments name. What it cannot read is left for the linker
  /// to report. Without `Always`, it stays empty if no input leaves work for the link step.
  explicit LinkInputs(llvm::ArrayRef<std::string> LinkerArguments, bool Always = false);

  /// Takes the object that defines `Symbol`, and all that it needs in turn.
  void require(llvm::StringRef Symbol);

  /// The object whose definition the linker would choose, whether or not it is taken; or null.
  const InputObject *definerOf(llvm::StringRef Symbol) const;

  /// Another definer that some linkers would choose, or null. GNU ld and gold pass over an archive
  /// that comes before all that need it, while lld and mold go back to it.
  const InputObject *rivalOf(llvm::StringRef Symbol) const;

  /// In the order of taking. Grows with `require`.
  const std::vector<const InputObject *> &taken() const { return Taken; }

  /// The library functions of which some input has its own version.
  const std::vector<std::string> &replaced() const { return Replaced; }

  /// The device functions that some input only declares, maybe with repeats.
  const std::vector<std::string> &deviceFunctions() const { return DeviceFunctions; }

  /// Those of every input. They define no symbol, so archives' members count though none is taken.
  llvm::Expected<std::vector<ForeignFile>> foreignFiles() const;

private:
  struct Definition {
    InputObject *Object = nullptr;
    bool Weak = false;
  };

  void addFile(llvm::MemoryBufferRef File, bool Whole);
  void addSharedLibrary(llvm::MemoryBufferRef Bytes);
  void addObject(llvm::MemoryBufferRef Bytes, std::string Name, bool Lazy);
  void take(InputObject &Object, unsigned NeededAt);

  std::vector<std::shared_ptr<void>> Storage;
  std::deque<InputObject> Objects;
  llvm::StringMap<Definition> Definitions;
  /// Later definers. A member's strong definition wins if it is taken for another symbol.
  llvm::StringMap<std::vector<const InputObject *>> Further;
  llvm::StringSet<> Wrapped;
  std::vector<std::string> Replaced, DeviceFunctions;
  /// What shared libraries leave for later inputs to define.
  std::vector<std::string> NeededByLibraries;
  std::vector<const InputObject *> Foreign;
  std::vector<const InputObject *> Taken;
  /// How many of `Taken` have had their needs met.
  std::size_t Satisfied = 0;
  /// Of the file that is being added.
  unsigned Position = 0;
};

} // namespace cxo
