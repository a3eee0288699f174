#include "toolchain/Toolkit.h"

#include "support/Error.h"
#include "support/Path.h"
#include "toolchain/Toolchain.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace cxo::toolchain {
namespace {

constexpr StringLiteral HowToGetToolkit =
    "\nhelp: install the CUDA Toolkit and set CUDA_HOME to it; 'cxo setup' does not bring this";

/// Empty if libdevice is in none.
std::string toolkitFolder() {
  const std::string Libdevice = expectedToOptional(libdevice()).value_or("");
  StringRef Folder = Libdevice;
  return Folder.consume_back(LibdeviceInToolkit) ? Folder.rtrim('/').str() : "";
}

} // namespace

Expected<std::string> cudaToolkit() {
  if (std::string Folder = toolkitFolder();
      !Folder.empty() && sys::fs::exists(joinPath(Folder, "include/cuda_runtime.h")))
    return Folder;
  return failure("cannot find CUDA's headers, which a .cu file needs" + HowToGetToolkit);
}

std::vector<std::string> clangCudaFlags(StringRef Toolkit, GpuArch Arch) {
  return {"--cuda-device-only",
          "--cuda-path=" + Toolkit.str(),
          "--cuda-gpu-arch=" + Arch.name(),
          "-fgpu-rdc",
          "-Wno-unknown-cuda-version",
          "-idirafter",
          joinPath(Toolkit, "include/cccl")};
}

Expected<std::string> nvJitLink() {
  for (const std::string &Folder :
       {joinPath(toolkitFolder(), "lib64"), joinPath(toolkitFolder(), "lib"),
        std::string("/usr/lib/x86_64-linux-gnu")})
    for (const char *Name : {"libnvJitLink.so.13", "libnvJitLink.so.12"})
      if (std::string Path = joinPath(Folder, Name); Folder[0] == '/' && sys::fs::exists(Path))
        return Path;
  return failure("cannot find nvJitLink, which links PTX and LTO-IR to kernels" + HowToGetToolkit);
}

} // namespace cxo::toolchain
