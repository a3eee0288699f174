#include "doctor/Checks.h"

#include "project/Plan.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Path.h"
#include "support/Process.h"
#include "support/Text.h"
#include "toolchain/Gpu.h"
#include "toolchain/TileTools.h"
#include "toolchain/Toolchain.h"

#include "llvm-c/Core.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr VersionTuple OldestNinja(1, 10);

constexpr StringLiteral LibraryProbe = R"(#include <span>
#include <string>
int main(int count, char **words) { return std::string(std::span(words, count)[0]).empty(); }
)";

// The cube root takes the math library along.
constexpr StringLiteral KernelProbe = R"(#include <cxo/cxo.hpp>
#include <cstdio>
[[cxo::kernel]] void probe(cxo::disjoint_slice<float> data) {
  if (float *x = data.get(cxo::thread::index_1d()))
    *x = __builtin_cbrtf(*x);
}
int main() try {
  cxo::stream stream;
  auto data = cxo::buffer<float>::from_host(stream, {8.0f, 27.0f});
  cxo::launch<probe>(stream, cxo::launch_config::for_elements(2), data);
  const auto roots = data.to_vector(stream);
  if (!(__builtin_fabsf(roots[0] - 2) + __builtin_fabsf(roots[1] - 3) < 1e-4f)) {
    std::fprintf(stderr, "the cube roots of 8 and 27 came out as %g and %g\n", roots[0], roots[1]);
    return 1;
  }
  std::printf("%s", cxo::device().name());
} catch (const cxo::error &failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
)";

struct OptionalTool {
  StringLiteral Name, Use, Fix;
  /// How the subcommand that runs it finds it. Null for one that is only looked for on PATH.
  Expected<std::string> (*Find)();
};

constexpr OptionalTool OptionalTools[] = {
    {"pkg-config", "the manifest's 'pkg-config' key", "apt install pkg-config",
     toolchain::pkgConfig},
    {"pip3", "'cxo setup'", "apt install python3-pip", toolchain::pip},
    {"diff", "'cxo fmt --check' and 'cxo pipeline --passes'", "apt install diffutils", nullptr},
    {"clangd", "editors", "apt install clangd", nullptr},
    {"gdb", "debugging on the CPU device", "apt install gdb", toolchain::gdb},
    {"cuda-gdb", "debugging on a GPU", "install the CUDA Toolkit", toolchain::cudaGdb},
    {"compute-sanitizer", "checking memory accesses on a GPU", "install the CUDA Toolkit",
     toolchain::computeSanitizer},
    {"ncu", "profiling on a GPU", "install Nsight Compute", toolchain::nsightCompute}};

std::string withMajor(StringRef Before, StringRef After = "") {
  return (Before + Twine(LLVM_VERSION_MAJOR) + After).str();
}

Finding ok(const Twine &Detail) { return {"", Health::Ok, Detail.str(), ""}; }

Finding skipped(const Twine &Detail) { return {"", Health::Skipped, Detail.str(), ""}; }

Finding problem(Health State, const Twine &Detail, const Twine &Fix) {
  return {"", State, Detail.str(), Fix.str()};
}

/// The error's own "help:" is the fix, if it has one.
Finding problem(Health State, Error Failure, const Twine &Fix) {
  const std::string Message = toString(std::move(Failure));
  auto [Detail, Help] = StringRef(Message).split("\nhelp: ");
  return problem(State, Detail, Help.empty() ? Fix.str() : Help.str());
}

/// What the program prints on stdout; or, if it fails, the start of what it says of that.
Expected<std::string> outputOf(ArrayRef<std::string> Command) {
  constexpr size_t MaxLines = 6;
  Expected<ProcessResult> Result = runAndCapture(Command);
  if (!Result)
    return Result.takeError();
  if (Result->succeeded())
    return Result->Stdout;
  SmallVector<StringRef> Lines;
  SplitString(Result->Stderr, Lines, "\n");
  if (Lines.empty())
    return failure("'" + quoteCommand(Command) + "' " + Result->describeEnd());
  return failure(join(ArrayRef(Lines).take_front(MaxLines), "\n"));
}

/// The first version number after `Label`; empty if there is none.
VersionTuple versionAfter(StringRef Text, StringRef Label) {
  StringRef Rest = Label.empty() ? Text : Text.split(Label).second;
  VersionTuple Version;
  if (Version.tryParse(Rest.take_while([](char C) { return isDigit(C) || C == '.'; }).rtrim('.')))
    return {};
  return Version;
}

class Examination {
public:
  explicit Examination(function_ref<void(const Finding &)> Report) : Report(Report) {}

  void run() {
    // The manifest comes first, since its architectures say which tools a build needs.
    check("manifest", manifest());
    check("LLVM", llvmLibrary());
    CanCompile &= check("cxo's files", ownFiles());
    HasGpuTools &= check("llc", llc());
    CanCompile &= check("Clang's headers", clangHeaders());
    CanCompile &= check("C++ library", cxxLibrary());
    CanCompile &= check("linker", linker());
    check("Ninja", ninja());
    HasGpuTools &= check("ptxas", ptxas());
    HasGpuTools &= check("libdevice", libdevice());
    HasGpuTools &= check("driver", driver());
    check("GPU", gpu());
    HasGpuTools &= check("versions", versions());
    check("tileiras", tileiras());
    for (const OptionalTool &Tool : OptionalTools)
      check(Tool.Name, optionalTool(Tool));
    CanCompile &= check("compile a kernel", compileKernel());
    check("run a kernel", runKernel());
  }

private:
  /// False if something is wrong.
  bool check(StringRef Name, Finding Found) {
    Found.Name = Name;
    Report(Found);
    return Found.State != Health::Broken;
  }

  Health gpuToolProblem() const {
    return Archs.Native || !Archs.Gpus.empty() ? Health::Broken : Health::Warning;
  }

  Finding manifest() {
    std::optional<std::string> Folder = findProjectFolder(".");
    if (!Folder)
      return {"", Health::Absent, "there is no cxo.toml here or above", ""};
    Expected<Project> Opened = loadProject(*Folder);
    if (!Opened)
      return problem(Health::Broken, Opened.takeError(), "correct the manifest");
    Archs = Opened->own().Archs;
    if (Error Failure = makePlan(*Opened, {}).takeError())
      return problem(Health::Broken, std::move(Failure), "correct the manifest");
    return ok(displayPath(joinPath(*Folder, ManifestName)) + ": " +
              countOf(Opened->own().Targets.size(), "target") + " for " + Archs.str());
  }

  static Finding llvmLibrary() {
    unsigned Major = 0, Minor = 0, Patch = 0;
    LLVMGetVersion(&Major, &Minor, &Patch);
    const std::string Loaded = VersionTuple(Major, Minor, Patch).getAsString();
    if (Major != LLVM_VERSION_MAJOR || Minor != LLVM_VERSION_MINOR)
      return problem(Health::Broken, Loaded + ", but cxo was built with " LLVM_VERSION_STRING,
                     "build or install cxo again");
    return ok(Loaded);
  }

  static Finding ownFiles() {
    constexpr StringLiteral Fix = "finish building cxo, or install it again";
    for (auto *Find : {toolchain::runtimeLibrary, toolchain::deviceLibrary})
      if (Error Failure = Find().takeError())
        return problem(Health::Broken, std::move(Failure), Fix);
    if (const std::string Header = joinPath(toolchain::includeDir(), "cxo/cxo.hpp");
        !sys::fs::exists(Header))
      return problem(Health::Broken, "cannot find '" + Header + "'", Fix);
    return ok(sys::path::parent_path(toolchain::includeDir()));
  }

  Finding llc() const {
    const std::string Fix =
        environment("CXO_LLC").empty() ? withMajor("apt install llvm-") : "unset CXO_LLC";
    Expected<std::string> Path = toolchain::llc();
    Expected<std::string> Said = Path ? outputOf({*Path, "--version"}) : Path.takeError();
    if (!Said)
      return problem(gpuToolProblem(), Said.takeError(), Fix);
    const VersionTuple Version = versionAfter(*Said, "LLVM version ");
    if (Version.getMajor() != LLVM_VERSION_MAJOR)
      return problem(gpuToolProblem(), "'" + *Path + withMajor("' is not from LLVM "), Fix);
    if (!StringRef(*Said).contains("nvptx64"))
      return problem(gpuToolProblem(), "'" + *Path + "' has no NVPTX target", Fix);
    return ok(Version.getAsString() + " with NVPTX, " + *Path);
  }

  static Finding clangHeaders() {
    const std::string Folder = toolchain::clangHeadersDir();
    if (!sys::fs::exists(joinPath(Folder, "stddef.h")))
      return problem(Health::Broken, "there is no stddef.h in '" + Folder + "'",
                     withMajor("apt install libclang-common-", "-dev"));
    return ok(Folder);
  }

  std::string scratch(StringRef Name) const { return joinPath(Scratch->path(), Name); }

  /// Runs `cxo c++` as a build would.
  Error compile(std::vector<std::string> Arguments) const {
    Arguments.insert(Arguments.begin(), {toolchain::cxoPath(), "c++"});
    return outputOf(Arguments).takeError();
  }

  Error writeProbes() {
    Expected<TempFolder> Folder = TempFolder::create();
    if (!Folder)
      return Folder.takeError();
    Scratch.emplace(std::move(*Folder));
    if (Error Failure = writeFile(scratch("library.cpp"), LibraryProbe))
      return Failure;
    return writeFile(scratch("kernel.cpp"), KernelProbe);
  }

  Finding cxxLibrary() {
    if (!CanCompile)
      return skipped("needs the above");
    if (Error Failure = writeProbes())
      return problem(Health::Broken, std::move(Failure), "set TMPDIR to a folder you can write to");
    if (Error Failure = compile(
            {"--offload-arch=cpu", "-c", scratch("library.cpp"), "-o", scratch("library.o")}))
      return problem(Health::Broken, std::move(Failure), "apt install g++");
    return ok("has C++20");
  }

  Finding linker() const {
    if (!CanCompile)
      return skipped("needs the above");
    if (Error Failure =
            compile({"--offload-arch=cpu", scratch("library.o"), "-o", scratch("library")}))
      return problem(Health::Broken, std::move(Failure), withMajor("apt install g++ lld-"));
    return ok("links a C++ program");
  }

  static Finding ninja() {
    constexpr StringLiteral Fix = "apt install ninja-build";
    Expected<std::string> Path = toolchain::ninja();
    Expected<std::string> Said = Path ? outputOf({*Path, "--version"}) : Path.takeError();
    if (!Said)
      return problem(Health::Broken, Said.takeError(), Fix);
    const VersionTuple Version = versionAfter(*Said, "");
    if (Version < OldestNinja)
      return problem(Health::Broken,
                     "'" + *Path + "' is " + Version.getAsString() + ", and cxo needs " +
                         OldestNinja.getAsString() + " or later",
                     Fix);
    return ok(Version.getAsString() + ", " + *Path);
  }

  Finding ptxas() {
    Expected<std::string> Path = toolchain::usablePtxas();
    Expected<VersionTuple> Version = Path ? toolchain::ptxasVersion(*Path) : Path.takeError();
    if (!Version)
      return problem(gpuToolProblem(), Version.takeError(), "run 'cxo setup'");
    Ptxas = *Path;
    Cuda = *Version;
    return ok("CUDA " + Cuda.getAsString() + ", " + Ptxas);
  }

  static Finding tileiras() {
    Expected<toolchain::TileAssembler> Found = toolchain::tileiras();
    if (Found)
      return ok("CUDA " + Found->Version.getAsString() + ", " + Found->Path);
    Finding Missing = problem(Health::Absent, Found.takeError(), "run 'cxo setup'");
    Missing.Detail = "optional, for tile kernels: " + Missing.Detail;
    return Missing;
  }

  Finding libdevice() const {
    Expected<std::string> Path = toolchain::libdevice();
    if (!Path)
      return problem(gpuToolProblem(), Path.takeError(), "run 'cxo setup'");
    if (file_magic Kind; identify_magic(*Path, Kind) || Kind != file_magic::bitcode)
      return problem(gpuToolProblem(), "'" + *Path + "' is not LLVM bitcode",
                     "install CUDA again, or set CXO_SYSTEM_CUDA=0 and run 'cxo setup'");
    return ok(*Path);
  }

  Finding driver() {
    const bool IsAsked = Archs.Native && environment("CXO_NATIVE_ARCH").empty();
    if (Error Failure = queryCudaDriver().moveInto(Driver))
      return problem(IsAsked ? Health::Broken : Health::Warning, std::move(Failure), "");
    if (!Driver)
      return problem(Health::Absent, "there is no NVIDIA driver",
                     "if this machine has an NVIDIA GPU, install its driver");
    return ok("for CUDA " + Driver->Version.getAsString());
  }

  Finding gpu() const {
    if (!Driver || Driver->Gpus.empty())
      return problem(Health::Absent, "none; kernels run on the CPU device",
                     Driver ? "if there should be one, check CUDA_VISIBLE_DEVICES" : "");
    auto Describe = [](const Gpu &One) { return One.Name + " (sm_" + utostr(One.Arch) + ")"; };
    return ok(join(map_range(Driver->Gpus, Describe), ", "));
  }

  Finding versions() const {
    if (Ptxas.empty() || !HasGpuTools)
      return skipped("needs the above");
    std::vector<GpuArch> Wanted = Archs.Gpus;
    if (Archs.Native) {
      Expected<std::optional<GpuArch>> Local = localGpuArch();
      if (!Local)
        return problem(Health::Broken, Local.takeError(), "name an architecture in cxo.toml");
      if (*Local)
        Wanted.push_back(**Local);
    }

    const std::string Help = expectedToOptional(outputOf({Ptxas, "--help"})).value_or("");
    for (GpuArch Arch : Wanted)
      if (!StringRef(Help).contains("'" + Arch.name() + "'"))
        return problem(Health::Broken,
                       "the ptxas of CUDA " + Cuda.getAsString() + " does not know " + Arch.name(),
                       "set CUDA_HOME to a toolkit that does; for CUDA 13.0, set "
                       "CXO_SYSTEM_CUDA=0 and run 'cxo setup'");
    if (!Driver || Driver->Gpus.empty())
      return ok("ptxas knows every architecture to be built");
    // Within one major release, a driver takes the cubins of a newer toolkit.
    if (Driver->Version.getMajor() < Cuda.getMajor())
      return problem(Health::Warning,
                     "the driver is for CUDA " + Driver->Version.getAsString() +
                         " and cannot load the cubins of CUDA " + Cuda.getAsString() +
                         ", so it must compile the PTX when a program starts",
                     "update the driver, or set CUDA_HOME to a toolkit of its release");
    return ok("ptxas, the driver and the GPU fit together");
  }

  static Finding optionalTool(const OptionalTool &Tool) {
    std::optional<std::string> Path =
        Tool.Find ? expectedToOptional(Tool.Find()) : toolchain::onPath(Tool.Name);
    if (!Path && !Tool.Find)
      Path = toolchain::onPath(withMajor(Tool.Name.str() + "-"));
    return Path ? ok(*Path) : problem(Health::Absent, "optional, for " + Tool.Use, Tool.Fix);
  }

  Finding compileKernel() {
    if (!CanCompile)
      return skipped("needs the above");
    // Without the GPU's tools there is still the CPU device to try.
    ArchList Tried = HasGpuTools ? Archs : ArchList{.Gpus = {}, .Native = false, .Cpu = true};
    if (Error Failure = compile({"-O2", "--offload-arch=" + Tried.str(), scratch("kernel.cpp"),
                                 "-o", scratch("kernel")}))
      return problem(Health::Broken, std::move(Failure),
                     "if all else is in order, this is a bug in cxo: please report it");
    return ok("for " + Tried.str());
  }

  Finding runKernel() const {
    if (!CanCompile)
      return skipped("needs the above");
    Expected<std::string> Device = outputOf({scratch("kernel")});
    if (!Device)
      return problem(
          Health::Warning, Device.takeError(),
          "check CXO_DEVICE, the architectures and the driver; CXO_DEVICE=cpu needs no GPU");
    return ok("right on the " + (*Device == "CPU" ? "CPU device" : *Device));
  }

  function_ref<void(const Finding &)> Report;
  ArchList Archs;
  std::optional<TempFolder> Scratch;
  std::string Ptxas;
  VersionTuple Cuda;
  std::optional<CudaDriver> Driver;
  bool CanCompile = true, HasGpuTools = true;
};

} // namespace

void examineMachine(function_ref<void(const Finding &)> Report) { Examination(Report).run(); }

} // namespace cxo
