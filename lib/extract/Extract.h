// The `extract` stage: parts host code from device code.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <memory>
#include <string>

namespace llvm {
class BasicBlock;
class GlobalValue;
class GlobalVariable;
class LLVMContext;
class Module;
template <class Pointer> class SmallPtrSetImpl;
} // namespace llvm

namespace cxo {

/// Marks how the whole file treats each variable, which a device module alone cannot show.
void markHostVariables(llvm::Module &Host);

/// The guard of a variable that is initialised on first use, or null.
llvm::GlobalVariable *guardOf(const llvm::GlobalVariable &Var);
/// Precedes a variable's symbol to name the guard that the pass `initialisers` gives it.
inline constexpr llvm::StringLiteral BuiltGuardPrefix = "_ZGV.cxo.";

/// The blocks that run between taking and releasing `Guard`, which may be null.
llvm::SmallPtrSet<const llvm::BasicBlock *, 8> guardedBlocks(const llvm::GlobalVariable *Guard);

/// Makes sure that the host's instances of variables survive optimisation and that an image in
/// another object can name them. `FileId` makes the names of internal ones unique.
void exposeHostVariables(llvm::Module &Host, llvm::StringRef FileId);
std::string exposedName(const llvm::GlobalVariable &Internal, llvm::StringRef FileId);

/// Replaces kernels and device primitives with stubs, and gives each kernel a descriptor that
/// points to the image `ImageSymbol`.
void stubDeviceCode(llvm::Module &Host, llvm::StringRef ImageSymbol);

/// Links `From` into `Into`, whose target it takes.
llvm::Error joinModules(llvm::Module &Into, std::unique_ptr<llvm::Module> From);

/// A file's whole, unoptimised IR. Function bodies are read as they are needed.
struct SourceModule {
  std::unique_ptr<llvm::Module> IR;
  std::string FileId;
};

llvm::Expected<SourceModule> openSource(llvm::MemoryBufferRef Bitcode, llvm::StringRef FileId,
                                        llvm::LLVMContext &Context);

/// Finds the file that defines a symbol, or returns null. Asked for one file twice, it returns the
/// same `SourceModule`.
using SourceFinder = llvm::function_ref<SourceModule *(llvm::StringRef Symbol)>;

/// One module with all that `Roots`, which are in `First`, reach there and in the files that `Find`
/// offers. Consumes every source that it uses.
llvm::Expected<std::unique_ptr<llvm::Module>>
extractReachable(SourceModule &First, llvm::ArrayRef<llvm::GlobalValue *> Roots,
                 SourceFinder Find = {});

/// Links in what `M` leaves undefined and the bitcode library `Path` defines. Returns whether there
/// was any. `Prepare` sees the library's part before it joins `M`.
llvm::Expected<bool> linkLibrary(llvm::Module &M, const std::string &Path,
                                 llvm::function_ref<void(llvm::Module &)> Prepare);

} // namespace cxo
