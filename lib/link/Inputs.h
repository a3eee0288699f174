// The objects and archives of a link, and which of them the linker will take.
#pragma once

#include "foreign/ForeignFile.h"
#include "object/Payload.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"

#include <deque>
#include <memory>
#include <string>
#include <vector>

namespace cxo {

/// An object file, or a member of an archive.
struct InputObject {
  std::string Name;
  llvm::MemoryBufferRef Bytes;
  std::vector<std::string> Undefined;
  /// Whether the linker takes it.
  bool Taken = false;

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
    bool Weak = false, Shared = false;
  };

  void addFile(llvm::MemoryBufferRef File, bool Whole);
  void addSharedLibrary(llvm::MemoryBufferRef Bytes);
  void addObject(llvm::MemoryBufferRef Bytes, std::string Name, bool Lazy);

  std::vector<std::shared_ptr<void>> Storage;
  std::deque<InputObject> Objects;
  llvm::StringMap<Definition> Definitions;
  /// Further strong definitions, which win if their member is taken for another symbol.
  llvm::StringMap<std::vector<const InputObject *>> Strong;
  llvm::StringSet<> Wrapped;
  std::vector<std::string> Replaced, DeviceFunctions;
  /// What shared libraries leave for later inputs to define.
  std::vector<std::string> NeededByLibraries;
  std::vector<const InputObject *> Foreign;
  std::vector<const InputObject *> Taken;
  /// How many of `Taken` have had their needs met.
  std::size_t Satisfied = 0;
};

} // namespace cxo
