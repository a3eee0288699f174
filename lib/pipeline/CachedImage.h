// The device stages, skipped if they have had the same input before.
#pragma once

#include "extract/Extract.h"
#include "foreign/ForeignFile.h"
#include "ir/Diagnostic.h"

#include <vector>

namespace cxo {

class Observer;

/// The files that one image is made from.
class ImageSources {
public:
  virtual ~ImageSources() = default;

  /// Opens the kernels' own file, and forgets all that were open, which the stages consume.
  virtual SourceModule &open() = 0;
  /// Whether this is the link step.
  virtual bool hasOtherFiles() const { return false; }
  /// As a `SourceFinder`.
  virtual SourceModule *definerOf(llvm::StringRef /*Symbol*/) { return nullptr; }
  virtual llvm::ArrayRef<ForeignFile> foreignFiles() const { return {}; }
};

struct ImageBitcode {
  /// Empty after an error, and if the kernels need other files.
  std::string Bitcode;
  /// The image was made with these files' places in this list where their ids should be.
  std::vector<std::string> FileIds;
  std::vector<Diagnostic> Diagnostics;

  /// The module that `compileKernels` gives, with the real ids.
  std::unique_ptr<llvm::Module> read(llvm::LLVMContext &Context) const;
};

/// `compileKernels`, through the cache. `LlvmArguments` are those of -mllvm.
ImageBitcode makeImage(ImageSources &Sources, Observer *Watcher,
                       llvm::ArrayRef<std::string> LlvmArguments = {});

} // namespace cxo
