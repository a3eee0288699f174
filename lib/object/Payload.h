// The bitcode that every object carries, in a section that the final link drops, so that other
// files' kernels can call its functions.
//
// The section holds one record for each source file (`ld -r` joins them), maybe with zeros between:
// "CXOB", a 32-bit version, the file's id in 32 hexadecimal digits, the bitcode's 64-bit size
// before and after compression with zlib, and then the compressed bitcode. Numbers are
// little-endian.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace llvm {
class Module;
} // namespace llvm

namespace cxo {

inline constexpr llvm::StringLiteral PayloadSection = ".cxo.bitcode";

/// An object whose kernels wait for the link step refers to its image by this, followed by its id.
/// Another linker thus names the remedy in its error.
inline constexpr llvm::StringLiteral ImagePrefix = "link_with_cxo_to_finish_kernels.";

/// An object that has its own version of a library function defines this, followed by the name.
inline constexpr llvm::StringLiteral ReplacementPrefix = "cxo.replaces.";

struct Payload {
  std::string FileId;
  std::uint64_t Size = 0;
  llvm::StringRef Compressed;

  llvm::Expected<std::string> bitcode() const;
};

/// Follows from the content alone, so that builds are reproducible.
std::string fileIdOf(llvm::StringRef Bitcode);

void embedPayload(llvm::Module &Host, llvm::StringRef Bitcode, llvm::StringRef FileId);

/// The records of one section. They point into `Section`.
llvm::Expected<std::vector<Payload>> readPayloads(llvm::StringRef Section);

} // namespace cxo
