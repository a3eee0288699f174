#include "compile/FileKernels.h"

#include "ir/Marks.h"
#include "object/Image.h"
#include "object/Payload.h"
#include "pipeline/Kernels.h"
#include "pipeline/Pipeline.h"
#include "support/File.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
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

class OneFile : public ImageSources {
public:
  OneFile(StringRef Bitcode, StringRef File, StringRef FileId)
      : Bitcode(Bitcode, File), FileId(FileId) {}

  SourceModule &open() override {
    Source = {};
    return Source = cantFail(openSource(Bitcode, FileId, Context.emplace()));
  }

private:
  MemoryBufferRef Bitcode;
  StringRef FileId;
  std::optional<LLVMContext> Context;
  SourceModule Source;
};

/// Clang's own numbers for places in the source mean nothing outside this process, and depend on
/// whether headers were precompiled.
std::string portableBitcodeOf(Module &Host) {
  const unsigned Kind = Host.getContext().getMDKindID("srcloc");
  std::vector<std::pair<Instruction *, MDNode *>> Places;
  for (Function &F : Host)
    for (Instruction &I : instructions(F))
      if (MDNode *Where = isa<CallBase>(I) ? I.getMetadata(Kind) : nullptr) {
        Places.emplace_back(&I, Where);
        I.setMetadata(Kind, nullptr);
      }
  std::string Bitcode = bitcodeOf(Host);
  for (const auto &[I, Where] : Places)
    I->setMetadata(Kind, Where);
  return Bitcode;
}

} // namespace

FileKernels::FileKernels(StringRef File, DeviceOptions Options, ArrayRef<std::string> LlvmArguments,
                         Observer *Watcher)
    : File(File), Options(std::move(Options)), LlvmArguments(LlvmArguments), Watcher(Watcher),
      Current(Stage(Watcher, File, "parse")) {}

void FileKernels::start(Module &Host) {
  markHostVariables(Host);
  storeOptions(Options, Host);
  Bitcode = portableBitcodeOf(Host);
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

  OneFile Source(Bitcode, File, FileId);
  Image = makeImage(Source, Watcher, LlvmArguments);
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
  if (!Image.Bitcode.empty())
    if (Error Failure = embedImage(Host, Image.read(Host.getContext()), FileId))
      Image.Diagnostics.push_back({Severity::Error, {}, toString(std::move(Failure)), {}});
  return std::move(Image.Diagnostics);
}

void FileKernels::objectWritten(StringRef Path) {
  Current->show("symbols", "symbols.txt",
                [&] { return describeSymbols(expectedToOptional(readFile(Path)).value_or("")); });
  Current->finish();
}

} // namespace cxo
