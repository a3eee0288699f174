#include "toolchain/Toolchain.h"

#include "support/Error.h"
#include "support/Path.h"
#include "support/Process.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <optional>
#include <vector>

using namespace llvm;

namespace cxo::toolchain {
namespace {

constexpr StringLiteral HowToGetCuda =
    "\nhelp: run 'cxo setup' to install it for this user, or set CUDA_HOME to a CUDA toolkit";

/// The folder above the `bin` that holds `Program`.
std::string prefixOf(StringRef Program) {
  return sys::path::parent_path(sys::path::parent_path(Program)).str();
}

Expected<std::string> ownFile(StringRef Name) {
  std::string Path = joinPath(prefixOf(cxoPath()), "lib/cxo", Name);
  if (sys::fs::is_regular_file(Path))
    return Path;
  return failure("cannot find '" + Path + "', which is part of cxo\n" +
                 "help: finish building cxo, or install it again");
}

/// A variable that names a tool is final: a wrong one is an error, not a reason to look elsewhere.
Expected<std::string> overriddenProgram(const char *Variable) {
  StringRef Value = environment(Variable);
  if (std::optional<std::string> Path = onPath(Value); Path && sys::fs::can_execute(*Path))
    return *Path;
  return failure(Twine(Variable) + " is '" + Value + "', which is not a program\n" +
                 "help: correct it or unset it");
}

/// The tarball brings its own.
const std::string &llvmPrefix() {
  static const std::string Prefix = [] {
    const std::string Bundled = joinPath(prefixOf(cxoPath()), "lib/cxo/llvm");
    return sys::fs::is_directory(Bundled) ? Bundled : CXO_LLVM_PREFIX;
  }();
  return Prefix;
}

Expected<std::string> llvmProgram(StringRef Name) {
  std::string Path = joinPath(llvmPrefix(), "bin", Name);
  if (sys::fs::can_execute(Path))
    return Path;
  std::string Suffix = "-" + std::to_string(LLVM_VERSION_MAJOR);
  if (std::optional<std::string> Found = onPath(Name.str() + Suffix))
    return *Found;
  return failure("cannot find '" + Path + "'\nhelp: install it: apt install llvm" + Suffix);
}

Expected<std::string> systemProgram(const char *Variable, StringRef Name, StringRef Package) {
  if (!environment(Variable).empty())
    return overriddenProgram(Variable);
  if (std::optional<std::string> Path = onPath(Name))
    return *Path;
  return failure("cannot find '" + Name + "' on PATH\nhelp: install it: apt install " + Package);
}

/// The places where a CUDA toolkit may be installed, best first.
std::vector<std::string> installedToolkits() {
  if (environment("CXO_SYSTEM_CUDA") == "0")
    return {};
  std::vector<std::string> Roots;
  for (const char *Variable : {"CUDA_HOME", "CUDA_PATH"})
    if (StringRef Root = environment(Variable); !Root.empty())
      Roots.push_back(absolutePath(Root));
  if (std::optional<std::string> Ptxas = onPath("ptxas"))
    Roots.insert(Roots.end(), {prefixOf(*Ptxas), prefixOf(realPath(*Ptxas))});
  Roots.insert(Roots.end(), {"/usr/local/cuda", "/usr/lib/cuda", "/opt/cuda"});
  return Roots;
}

std::optional<std::string> installedPart(StringRef Part) {
  for (const std::string &Root : installedToolkits())
    if (std::string Path = joinPath(Root, Part); sys::fs::is_regular_file(Path))
      return Path;
  return std::nullopt;
}

std::optional<std::string> installedPtxas() {
  if (environment("CXO_SYSTEM_CUDA") == "0")
    return std::nullopt;
  // A ptxas on PATH need not lie in a folder named bin.
  for (const char *Variable : {"CUDA_HOME", "CUDA_PATH"})
    if (StringRef Root = environment(Variable); !Root.empty())
      if (std::string Path = joinPath(Root, PtxasInToolkit); sys::fs::can_execute(Path))
        return absolutePath(Path);
  std::optional<std::string> Path = onPath("ptxas");
  return Path ? Path : installedPart(PtxasInToolkit);
}

std::optional<std::string> cachedPart(StringRef Part) {
  std::optional<std::string> Root = expectedToOptional(cachedCudaDir());
  if (Root && sys::fs::is_regular_file(joinPath(*Root, Part)))
    return joinPath(*Root, Part);
  return std::nullopt;
}

} // namespace

std::optional<std::string> onPath(StringRef Name) {
  ErrorOr<std::string> Path = sys::findProgramByName(Name);
  return Path ? std::optional(absolutePath(*Path)) : std::nullopt;
}

std::string cxoPath() {
  static const std::string Path =
      sys::fs::getMainExecutable("cxo", reinterpret_cast<void *>(&cxoPath));
  return Path;
}

std::string includeDir() {
  // An installation's `include` may be /usr/include, which must keep its place in the search.
  const std::string Installed = joinPath(prefixOf(cxoPath()), "lib/cxo/include");
  return sys::fs::is_directory(Installed) ? Installed : joinPath(prefixOf(cxoPath()), "include");
}

Expected<std::string> runtimeLibrary() { return ownFile("libcxo_rt.a"); }

Expected<std::string> deviceLibrary() { return ownFile("device.bc"); }

Expected<std::string> gdbPrinters() { return ownFile("gdb_printers.py"); }

std::string examplesDir() { return joinPath(prefixOf(cxoPath()), "share/cxo/examples"); }

Expected<std::string> cacheDir() {
  // The XDG specification has an empty or relative value ignored.
  if (StringRef Cache = environment("XDG_CACHE_HOME"); sys::path::is_absolute(Cache))
    return joinPath(Cache, "cxo");
  if (SmallString<128> Home; sys::path::home_directory(Home) && !Home.empty())
    return joinPath(Home, ".cache/cxo");
  return failure("cannot find a folder for cxo's cache\nhelp: set HOME or XDG_CACHE_HOME");
}

Expected<std::string> cachedCudaDir() {
  Expected<std::string> Cache = cacheDir();
  if (!Cache)
    return Cache.takeError();
  return joinPath(*Cache, "cuda");
}

std::string clangPath() { return joinPath(llvmPrefix(), "bin/clang++"); }

std::string clangHeadersDir() {
  return joinPath(llvmPrefix(), "lib/clang", Twine(LLVM_VERSION_MAJOR), "include");
}

Expected<std::string> llc() {
  return environment("CXO_LLC").empty() ? llvmProgram("llc") : overriddenProgram("CXO_LLC");
}

Expected<std::string> ptxas() {
  if (!environment("CXO_PTXAS").empty())
    return overriddenProgram("CXO_PTXAS");
  std::optional<std::string> Installed = installedPtxas(), Cached = cachedPart(PtxasInToolkit);
  if (Installed && Cached) {
    // The user may have run `cxo setup` because the installed one is too old. Asking costs a
    // process, so it is done only when there is a choice.
    std::optional<VersionTuple> Version = expectedToOptional(ptxasVersion(*Installed));
    return Version && *Version >= OldestCuda ? *Installed : *Cached;
  }
  if (Installed)
    return *Installed;
  if (Cached)
    return *Cached;
  return failure("cannot find 'ptxas', NVIDIA's PTX assembler" + HowToGetCuda);
}

Expected<std::string> libdevice() {
  if (StringRef Path = environment("CXO_LIBDEVICE"); !Path.empty()) {
    if (sys::fs::is_regular_file(Path))
      return absolutePath(Path);
    return failure("CXO_LIBDEVICE is '" + Path + "', which is not a file\n" +
                   "help: correct it or unset it");
  }
  if (std::optional<std::string> Path = installedPart(LibdeviceInToolkit))
    return *Path;
  if (std::optional<std::string> Path = cachedPart(LibdeviceInToolkit))
    return *Path;
  return failure("cannot find libdevice, NVIDIA's math library for kernels" + HowToGetCuda);
}

static Expected<std::string> toolkitProgram(const char *Variable, StringRef Name, StringRef Does,
                                            StringRef Otherwise) {
  if (!environment(Variable).empty())
    return overriddenProgram(Variable);
  if (std::optional<std::string> Path = onPath(Name))
    return *Path;
  if (std::optional<std::string> Path = installedPart(joinPath("bin", Name)))
    return *Path;
  return failure("cannot find '" + Name + "', which " + Does + " kernels on a GPU\n" +
                 "help: install the CUDA Toolkit, or " + Otherwise);
}

Expected<std::string> computeSanitizer() {
  return toolkitProgram("CXO_COMPUTE_SANITIZER", "compute-sanitizer", "checks",
                        "set CXO_DEVICE=cpu to check on the CPU device");
}

Expected<std::string> gdb() { return systemProgram("CXO_GDB", "gdb", "gdb"); }

Expected<std::string> cudaGdb() {
  return toolkitProgram("CXO_CUDA_GDB", "cuda-gdb", "debugs",
                        "add '--device cpu' to debug on the CPU device");
}

Expected<std::string> nsightCompute() {
  return toolkitProgram("CXO_NCU", "ncu", "profiles", "leave '--ncu' out for cxo's own report");
}

Expected<std::string> archiver() { return llvmProgram("llvm-ar"); }

Expected<std::string> ninja() { return systemProgram("CXO_NINJA", "ninja", "ninja-build"); }

Expected<std::string> pkgConfig() {
  return systemProgram("PKG_CONFIG", "pkg-config", "pkg-config");
}

Expected<std::string> pip() {
  for (StringRef Name : {"pip3", "pip"})
    if (std::optional<std::string> Path = onPath(Name))
      return *Path;
  return failure("cannot find 'pip3' on PATH\nhelp: install it: apt install python3-pip");
}

Expected<VersionTuple> ptxasVersion(const std::string &Path) {
  Expected<ProcessResult> Result = runAndCapture({Path, "--version"});
  if (!Result)
    return Result.takeError();
  // "Cuda compilation tools, release 13.0, V13.0.88"
  StringRef Release = StringRef(Result->Stdout).split("release ").second.split(',').first;
  VersionTuple Version;
  if (!Result->succeeded() || Version.tryParse(Release))
    return failure("'" + Path + " --version' does not name a CUDA release" + HowToGetCuda);
  return Version;
}

Expected<std::string> usablePtxas() {
  Expected<std::string> Path = ptxas();
  if (!Path)
    return Path;
  Expected<VersionTuple> Version = ptxasVersion(*Path);
  if (!Version)
    return Version.takeError();
  if (*Version < OldestCuda)
    return failure("'" + *Path + "' is from CUDA " + Version->getAsString() + ", and cxo needs " +
                   OldestCuda.getAsString() + " or later" + HowToGetCuda);
  return Path;
}

} // namespace cxo::toolchain
