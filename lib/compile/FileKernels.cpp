#include "compile/FileKernels.h"

#include "ir/Marks.h"
#include "object/Image.h"
#include "object/Payload.h"
#include "pipeline/Kernels.h"
#include "pipeline/Pipeline.h"
#include "support/File.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Signals.h"

#include <atomic>
#include <mutex>

using namespace llvm;

namespace cxo {
namespace {

/// The bitcode that the device stages are working on, if any.
std::atomic<const std::string *> InProgress;

void keepInputOnCrash(void *) {
  if (const std::string *Bitcode = InProgress)
    errs() << keepEvidence(*Bitcode, "bc") << '\n';
}

} // namespace

FileKernels::FileKernels(StringRef File, DeviceOptions Options, Observer *Watcher)
    : File(File), Options(std::move(Options)), Watcher(Watcher),
      Current(Stage(Watcher, File, "parse")) {}

void FileKernels::start(Module &Host) {
  markHostVariables(Host);
  storeOptions(Options, Host);
  Bitcode = bitcodeOf(Host);
  FileId = fileIdOf(Bitcode);
  Current->show("kernels", "kernels.txt", [&] { return describeKernels(Host); });
  Current->finish();

  if (any_of(Host, [](const Function &F) { return F.hasFnAttribute(mark::Kernel); }))
    Worker = thread(std::optional(CompilerStackBytes), [this] { compile(); });
  if (isFollowed(Watcher))
    wait();

  Current.emplace(Watcher, File, "object");
  exposeHostVariables(Host, FileId);
  stubDeviceCode(Host, (ImagePrefix + FileId).str());
}

void FileKernels::compile() {
  static std::once_flag Once;
  std::call_once(Once, sys::AddSignalHandler, keepInputOnCrash, nullptr);
  InProgress = &Bitcode;
  const scope_exit Done([] { InProgress = nullptr; });

  LLVMContext Context;
  SourceModule Source = cantFail(openSource({Bitcode, File}, FileId, Context));
  FinishedImage Image = compileKernels(Source, {}, Watcher);
  Diagnostics = std::move(Image.Diagnostics);
  if (Image.IR)
    ImageBitcode = bitcodeOf(*Image.IR);
}

void FileKernels::wait() {
  if (Worker.joinable())
    Worker.join();
}

std::vector<Diagnostic> FileKernels::finish(Module &Host) {
  if (FileId.empty())
    return {};
  embedPayload(Host, Bitcode, FileId);
  wait();
  if (!ImageBitcode.empty())
    if (Error Failure = embedImage(Host, ImageBitcode, FileId))
      Diagnostics.push_back({Severity::Error, {}, toString(std::move(Failure)), {}});
  return std::move(Diagnostics);
}

void FileKernels::objectWritten(StringRef Path) {
  Current->show("symbols", "symbols.txt",
                [&] { return describeSymbols(expectedToOptional(readFile(Path)).value_or("")); });
  Current->finish();
}

} // namespace cxo
