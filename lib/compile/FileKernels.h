// The device's side of compiling one file. Its stages run on a thread of their own, in their own
// LLVM context, while Clang optimises the host's code.
#pragma once

#include "ir/Options.h"
#include "pipeline/CachedImage.h"
#include "pipeline/Stage.h"

#include "llvm/Support/thread.h"

#include <optional>

namespace cxo {

class FileKernels {
public:
  /// Starts the clock of the `parse` stage.
  FileKernels(llvm::StringRef File, DeviceOptions Options,
              llvm::ArrayRef<std::string> LlvmArguments, Observer *Watcher);
  FileKernels(const FileKernels &) = delete;
  FileKernels &operator=(const FileKernels &) = delete;
  ~FileKernels() { wait(); }

  /// Takes a copy of the annotated, unoptimised module, and leaves stubs for its device code.
  void start(llvm::Module &Host);
  /// Waits for the device stages, and adds their image unless it is left to the link step.
  std::vector<Diagnostic> finish(llvm::Module &Host);
  void objectWritten(llvm::StringRef Path);

private:
  void compile();
  void wait();

  std::string File;
  DeviceOptions Options;
  std::vector<std::string> LlvmArguments;
  Observer *Watcher;
  /// `parse`, and then `object`.
  std::optional<Stage> Current;
  std::string Bitcode, FileId;

  llvm::thread Worker;
  ImageBitcode Image;
};

} // namespace cxo
