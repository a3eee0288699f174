#include "toolchain/Setup.h"

#include "support/Console.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Lock.h"
#include "support/Path.h"
#include "support/Process.h"
#include "toolchain/TileTools.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cxo::toolchain {
namespace {

constexpr StringLiteral ToolkitInWheel = "nvidia/cu13";

struct Wheel {
  StringLiteral Name, Version;
  /// SHA-256, of the wheels for x86-64 and for Arm.
  StringLiteral Hashes[2];
  /// Those that cxo needs, by their paths in a toolkit.
  ArrayRef<StringLiteral> Files;
};

struct Part {
  StringLiteral Name;
  const char *Override;
  Expected<std::string> (*FindUsable)();
  Wheel From;
};

const Part Parts[] = {{"ptxas",
                       "CXO_PTXAS",
                       usablePtxas,
                       {"nvidia_cuda_nvcc",
                        "13.0.88",
                        {"56fe502eb77625a12f25172caa3cdddb4e4c8ba2c8c17dba44b164761b380f03",
                         "c7ff28f86a24effdc6c034fa15230c549a273e4771b10a7fec14996f8cf3307f"},
                        PtxasInToolkit}},
                      {"libdevice",
                       "CXO_LIBDEVICE",
                       libdevice,
                       {"nvidia_nvvm",
                        "13.0.88",
                        {"c5f41ffeb6466944a026dfa5317d7d85355c119bbec279205d22f1869d1054e0",
                         "c4376a291d72d22a315d9d2f69bdae8f8cd83a627f75bad395cee49a0fe65dc1"},
                        LibdeviceInToolkit}}};

constexpr StringLiteral NvvmFiles[] = {LibdeviceInToolkit, "lib/libnvvm.so.4"};
constexpr StringLiteral TileirasInToolkit = "bin/tileiras";

/// `tileiras` comes last, so that it is found only with all that it runs.
const Wheel TileWheels[] = {{"nvidia_cuda_nvcc",
                             "13.3.73",
                             {"f483af83166c4fa356a21606076d553b0b4ceaebbd9912e537545080db695bdd",
                              "70f250825355d2c3aa6c7a972a0ec00f020bad66d2679e527eb4336301c904aa"},
                             PtxasInToolkit},
                            {"nvidia_nvvm",
                             "13.3.73",
                             {"0e28e0858a3475e11ac67d35301cd5bf82666a1c0dc4ec4e80ceaf3a5fd1dea8",
                              "e2bcdd5783b5481445f1f0e7170cb836cc0d72999839ba850bbba6dc97b76bb8"},
                             NvvmFiles},
                            {"nvidia_cuda_tileiras",
                             "13.3.36",
                             {"9221618a3f6422efcb9ae38225d1db7bf0f4ca211f8fdc98a3cd6a81a8f00eca",
                              "91510f8f9b4f4b3f3a365c43218b62873b5ae1474db6b32eb3ece7f0934496af"},
                             TileirasInToolkit}};

Expected<std::vector<const Part *>> findMissing() {
  std::vector<const Part *> Missing;
  for (const Part &Next : Parts) {
    Error Failure = Next.FindUsable().takeError();
    if (!Failure)
      continue;
    // An installation would change nothing while the variable names something else.
    if (!environment(Next.Override).empty())
      return Failure;
    consumeError(std::move(Failure));
    Missing.push_back(&Next);
  }
  return Missing;
}

/// Leaves the wheels' files in the folder "wheels" of `Staging`.
Error download(ArrayRef<Wheel> Wheels, StringRef Staging) {
  Expected<std::string> Pip = pip();
  if (!Pip)
    return Pip.takeError();
  std::string Requirements;
  for (const Wheel &Next : Wheels)
    Requirements += formatv("{0}=={1} --hash=sha256:{2} --hash=sha256:{3}\n", Next.Name,
                            Next.Version, Next.Hashes[0], Next.Hashes[1]);
  const std::string List = joinPath(Staging, "requirements.txt");
  if (Error Failure = writeFile(List, Requirements))
    return Failure;

  const std::vector<std::string> Command = {*Pip,
                                            "install",
                                            "--quiet",
                                            "--no-input",
                                            "--disable-pip-version-check",
                                            "--no-user",
                                            "--no-deps",
                                            "--only-binary=:all:",
                                            "--require-hashes",
                                            "--target",
                                            joinPath(Staging, "wheels"),
                                            "--requirement",
                                            List};
  ProcessOptions Options;
  // Neither of pip's guards for the system's Python concerns a folder of our own.
  Options.Environment = {"PIP_ROOT_USER_ACTION=ignore", "PIP_REQUIRE_VIRTUALENV=0"};
  Expected<ProcessResult> Result = runOnStderr(Command, Options);
  if (!Result)
    return Result.takeError();
  if (!Result->succeeded())
    return failure("cannot download NVIDIA's packages: pip " + Result->describeEnd() +
                   "\nhelp: check the network and 'pip config list'; with no network, set " +
                   "PIP_NO_INDEX=1 and PIP_FIND_LINKS to a folder that holds the wheels");
  return Error::success();
}

Error moveFile(const std::string &From, const std::string &To) {
  if (Error Failure = makeFolders(sys::path::parent_path(To)))
    return Failure;
  std::error_code Code = sys::fs::rename(From, To);
  return Code ? fileError("install", To, Code) : Error::success();
}

Error checkFiles(const Wheel &From, StringRef Downloaded) {
  for (const StringRef Name : From.Files) {
    const std::string File = joinPath(Downloaded, ToolkitInWheel, Name);
    if (!sys::fs::is_regular_file(File))
      return failure("the package " + From.Name + " has no '" + Name + "'");
    if (Name == PtxasInToolkit)
      if (Error Failure = ptxasVersion(File).takeError())
        return failure("the downloaded ptxas does not run: " +
                       StringRef(toString(std::move(Failure))).split('\n').first);
  }
  return Error::success();
}

/// Each file arrives whole, by a rename, and only once all have been checked. Hold the lock of
/// `Toolkit`.
Error install(ArrayRef<Wheel> Wheels, StringRef Toolkit) {
  const std::string Staging = joinPath(Toolkit, "staging");
  const std::string Downloaded = joinPath(Staging, "wheels");
  const std::string Terms = joinPath(Toolkit, "License.txt");
  if (Error Failure = removeTree(Staging))
    return Failure;
  scope_exit RemoveStaging([&] { consumeError(removeTree(Staging)); });
  if (Error Failure = download(Wheels, Staging))
    return Failure;
  for (const Wheel &Next : Wheels)
    if (Error Failure = checkFiles(Next, Downloaded))
      return Failure;
  for (const Wheel &Next : Wheels) {
    if (Error Failure = moveFile(joinPath(Downloaded, Next.Name + "-" + Next.Version + ".dist-info",
                                          "licenses/License.txt"),
                                 Terms))
      return Failure;
    for (const StringRef File : Next.Files)
      if (Error Failure =
              moveFile(joinPath(Downloaded, ToolkitInWheel, File), joinPath(Toolkit, File)))
        return Failure;
  }
  printStatus("Installed", "under NVIDIA's terms, in " + Terms);
  return Error::success();
}

Error installParts() {
  Expected<std::string> Toolkit = cachedCudaDir();
  Expected<FolderLock> Lock = Toolkit ? FolderLock::acquire(*Toolkit) : Toolkit.takeError();
  if (!Lock)
    return Lock.takeError();
  // Another cxo may have done it while we waited.
  Expected<std::vector<const Part *>> Missing = findMissing();
  if (!Missing || Missing->empty())
    return Missing.takeError();
  std::vector<Wheel> Wheels;
  for (const Part *Next : *Missing) {
    printStatus("Downloading", Next->Name + ", in " + Next->From.Name + " " + Next->From.Version);
    Wheels.push_back(Next->From);
  }
  return install(Wheels, *Toolkit);
}

Error installTileiras() {
  Expected<std::string> Toolkit = cachedTileDir();
  Expected<FolderLock> Lock = Toolkit ? FolderLock::acquire(*Toolkit) : Toolkit.takeError();
  if (!Lock)
    return Lock.takeError();
  if (expectedToOptional(tileiras()))
    return Error::success();
  printStatus("Downloading", "tileiras, for tile kernels; --no-tiles leaves it out");
  return install(TileWheels, *Toolkit);
}

} // namespace

Error installMissingCuda() {
  Expected<std::vector<const Part *>> Missing = findMissing();
  if (!Missing)
    return Missing.takeError();
  if (!Missing->empty())
    if (Error Failure = installParts())
      return Failure;
  for (const Part &Next : Parts) {
    Expected<std::string> Path = Next.FindUsable();
    if (!Path)
      return Path.takeError();
    printStatus("Using", *Path);
  }
  return Error::success();
}

Error installMissingTileiras() {
  // An installation would change nothing while the variable names something else.
  if (environment("CXO_TILEIRAS").empty() && !expectedToOptional(tileiras()))
    if (Error Failure = installTileiras())
      return Failure;
  Expected<TileAssembler> Found = tileiras();
  if (!Found)
    return Found.takeError();
  printStatus("Using", Found->Path);
  return Error::success();
}

} // namespace cxo::toolchain
