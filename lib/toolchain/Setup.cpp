#include "toolchain/Setup.h"

#include "support/Console.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Lock.h"
#include "support/Path.h"
#include "support/Process.h"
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

Error download(ArrayRef<const Part *> Missing, StringRef Staging) {
  Expected<std::string> Pip = pip();
  if (!Pip)
    return Pip.takeError();
  std::string Requirements;
  for (const Part *Next : Missing) {
    printStatus("Downloading", Next->Name + ", in " + Next->Wheel + " " + Release);
    Requirements += (Next->Wheel + "==" + Release + " --hash=sha256:" + Next->Hashes[0] +
                     " --hash=sha256:" + Next->Hashes[1] + "\n")
                        .str();
  }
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
  if (Error Failure = download(*Missing, Staging))
    return Failure;
  return install(*Missing, joinPath(Staging, "wheels"), *Toolkit);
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

} // namespace cxo::toolchain
