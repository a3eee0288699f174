// A file's image: its device code, with the tables that runtime/Abi.h describes.
#pragma once

#include "cubin/Cubin.h"
#include "tile/Tiles.h"

#include <memory>
#include <vector>

namespace llvm {
class LLVMContext;
} // namespace llvm

namespace cxo {

struct DeviceCode {
  std::vector<GpuCode> Gpus;
  std::vector<TileCode> Tiles;
  /// Null unless the CPU device is a target.
  std::unique_ptr<llvm::Module> Cpu;
};

/// A host module whose one external definition is the image. It refers to the host's instances of
/// variables by their exposed names.
std::unique_ptr<llvm::Module> buildImage(const Unit &U, DeviceCode Code, llvm::StringRef FileId,
                                         llvm::LLVMContext &Context);

/// Links such a module into the host module of the same file.
llvm::Error embedImage(llvm::Module &Host, std::unique_ptr<llvm::Module> Image,
                       llvm::StringRef FileId);

/// Such a module as an object file of its own.
std::string emitImageObject(llvm::Module &Image);

/// The symbols of an object file, a line each.
std::string describeSymbols(llvm::StringRef Object);

} // namespace cxo
