// Opens the bitcode of the objects in a link.
#pragma once

#include "extract/Extract.h"
#include "link/Inputs.h"

#include "llvm/IR/Module.h"

#include <list>
#include <map>

namespace cxo {

/// The source files that one image draws on. Each image has its own, since it consumes them.
class Sources {
public:
  explicit Sources(const LinkInputs &Inputs) : Inputs(Inputs) {}

  /// The files that were compiled into `Object`: several after `ld -r`.
  std::list<SourceModule> &filesOf(const InputObject &Object);

  /// As a `SourceFinder`.
  SourceModule *definerOf(llvm::StringRef Symbol);

  /// The last reason why the sources cannot be used, such as an unreadable object.
  std::string Problem;

private:
  llvm::Error read(const InputObject &Object, std::list<SourceModule> &Opened);

  const LinkInputs &Inputs;
  std::list<std::string> Bitcodes;
  llvm::LLVMContext Context;
  std::map<const InputObject *, std::list<SourceModule>> Files;
};

} // namespace cxo
