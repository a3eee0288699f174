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
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cxo::toolchain {
namespace {

constexpr StringLiteral Release = "13.0.88";
constexpr StringLiteral ToolkitInWheel = "nvidia/cu13";

struct Part {
  StringLiteral Name;
  const char *Override;
  StringLiteral PathInToolkit;
  StringLiteral Wheel;
  /// SHA-256, of the wheels for x86-64 and for Arm.
  StringLiteral Hashes[2];
  Expected<std::string> (*FindUsable)();
};

constexpr Part Parts[] = {{"ptxas",
                           "CXO_PTXAS",
                           PtxasInToolkit,
                           "nvidia_cuda_nvcc",
                           {"56fe502eb77625a12f25172caa3cdddb4e4c8ba2c8c17dba44b164761b380f03",
                            "c7ff28f86a24effdc6c034fa15230c549a273e4771b10a7fec14996f8cf3307f"},
                           usablePtxas},
                          {"libdevice",
                           "CXO_LIBDEVICE",
                           LibdeviceInToolkit,
                           "nvidia_nvvm",
                           {"c5f41ffeb6466944a026dfa5317d7d85355c119bbec279205d22f1869d1054e0",
                            "c4376a291d72d22a315d9d2f69bdae8f8cd83a627f75bad395cee49a0fe65dc1"},
                           libdevice}};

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

std::string requirement(StringRef Wheel, StringRef Version, ArrayRef<StringLiteral> Hashes) {
  return (Wheel + "==" + Version + " --hash=sha256:" + Hashes[0] + " --hash=sha256:" + Hashes[1] +
          "\n")
      .str();
}

/// Leaves the wheels' files in the folder "wheels" of `Staging`.
Error download(StringRef Requirements, StringRef Staging) {
  Expected<std::string> Pip = pip();
  if (!Pip)
    return Pip.takeError();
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

/// Each file arrives whole, by a rename, and only once all have been checked.
Error install(ArrayRef<const Part *> Missing, StringRef Wheels, StringRef Toolkit) {
  for (const Part *Next : Missing) {
    const std::string File = joinPath(Wheels, ToolkitInWheel, Next->PathInToolkit);
    if (!sys::fs::is_regular_file(File))
      return failure("the package " + Next->Wheel + " has no '" + Next->PathInToolkit + "'");
    if (Next->PathInToolkit == PtxasInToolkit)
      if (Error Failure = ptxasVersion(File).takeError())
        return failure("the downloaded ptxas does not run: " +
                       StringRef(toString(std::move(Failure))).split('\n').first);
  }
  for (const Part *Next : Missing) {
    const std::string Terms =
        (Next->Wheel + "-" + Release + ".dist-info/licenses/License.txt").str();
    if (Error Failure = moveFile(joinPath(Wheels, Terms), joinPath(Toolkit, "License.txt")))
      return Failure;
    if (Error Failure = moveFile(joinPath(Wheels, ToolkitInWheel, Next->PathInToolkit),
                                 joinPath(Toolkit, Next->PathInToolkit)))
      return Failure;
  }
  printStatus("Installed", "under NVIDIA's terms, in " + joinPath(Toolkit, "License.txt"));
  return Error::success();
}

Error installInCache() {
  Expected<std::string> Toolkit = cachedCudaDir();
  if (!Toolkit)
    return Toolkit.takeError();
  Expected<FolderLock> Lock = FolderLock::acquire(*Toolkit);
  if (!Lock)
    return Lock.takeError();
  // Another cxo may have done it while we waited.
  Expected<std::vector<const Part *>> Missing = findMissing();
  if (!Missing || Missing->empty())
    return Missing.takeError();

  const std::string Staging = joinPath(*Toolkit, "staging");
  if (Error Failure = removeTree(Staging))
    return Failure;
  scope_exit RemoveStaging([&] { consumeError(removeTree(Staging)); });
  if (Error Failure = pip().takeError())
    return Failure;
  std::string Requirements;
  for (const Part *Next : *Missing) {
    printStatus("Downloading", Next->Name + ", in " + Next->Wheel + " " + Release);
    Requirements += requirement(Next->Wheel, Release, Next->Hashes);
  }
  if (Error Failure = download(Requirements, Staging))
    return Failure;
  return install(*Missing, joinPath(Staging, "wheels"), *Toolkit);
}

struct TileWheel {
  StringLiteral Name, Version;
  StringLiteral Hashes[2];
  std::vector<StringRef> Files;
};

Error installTileiras() {
  // `tileiras` comes last, so that it is found only with all that it runs.
  const TileWheel Wheels[] = {{"nvidia_cuda_nvcc",
                               "13.3.73",
                               {"f483af83166c4fa356a21606076d553b0b4ceaebbd9912e537545080db695bdd",
                                "70f250825355d2c3aa6c7a972a0ec00f020bad66d2679e527eb4336301c904aa"},
                               {PtxasInToolkit}},
                              {"nvidia_nvvm",
                               "13.3.73",
                               {"0e28e0858a3475e11ac67d35301cd5bf82666a1c0dc4ec4e80ceaf3a5fd1dea8",
                                "e2bcdd5783b5481445f1f0e7170cb836cc0d72999839ba850bbba6dc97b76bb8"},
                               {LibdeviceInToolkit, "lib/libnvvm.so.4"}},
                              {"nvidia_cuda_tileiras",
                               "13.3.36",
                               {"9221618a3f6422efcb9ae38225d1db7bf0f4ca211f8fdc98a3cd6a81a8f00eca",
                                "91510f8f9b4f4b3f3a365c43218b62873b5ae1474db6b32eb3ece7f0934496af"},
                               {"bin/tileiras"}}};
  Expected<std::string> Toolkit = cachedTileDir();
  if (!Toolkit)
    return Toolkit.takeError();
  Expected<FolderLock> Lock = FolderLock::acquire(*Toolkit);
  if (!Lock)
    return Lock.takeError();
  if (expectedToOptional(tileiras()))
    return Error::success();

  const std::string Staging = joinPath(*Toolkit, "staging"), Got = joinPath(Staging, "wheels");
  if (Error Failure = removeTree(Staging))
    return Failure;
  scope_exit RemoveStaging([&] { consumeError(removeTree(Staging)); });
  printStatus("Downloading", "tileiras, for tile kernels; --no-tiles leaves it out");
  std::string Requirements;
  for (const TileWheel &Wheel : Wheels)
    Requirements += requirement(Wheel.Name, Wheel.Version, Wheel.Hashes);
  if (Error Failure = download(Requirements, Staging))
    return Failure;
  for (const TileWheel &Wheel : Wheels) {
    const std::string Terms = (Wheel.Name + "-" + Wheel.Version + ".dist-info/licenses").str();
    if (Error Failure =
            moveFile(joinPath(Got, Terms, "License.txt"), joinPath(*Toolkit, "License.txt")))
      return Failure;
    for (const StringRef File : Wheel.Files)
      if (Error Failure = moveFile(joinPath(Got, ToolkitInWheel, File), joinPath(*Toolkit, File)))
        return Failure;
  }
  printStatus("Installed", "under NVIDIA's terms, in " + joinPath(*Toolkit, "License.txt"));
  return Error::success();
}

} // namespace

Error installMissingCuda() {
  Expected<std::vector<const Part *>> Missing = findMissing();
  if (!Missing)
    return Missing.takeError();
  if (!Missing->empty())
    if (Error Failure = installInCache())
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
