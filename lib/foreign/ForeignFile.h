// Device code that is not cxo's own, on its way from `cxo c++ -c` to the link step.
//
// It travels in a section of an otherwise empty object, which the final link drops. The section
// holds one record for each file (`ld -r` joins them), in the encoding of support/Record.h: the
// text "CXOF", a version, the file's name, a count, and for each piece of code its kind,
// architecture, suffix and bytes.
#pragma once

#include "toolchain/Arch.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"

#include <optional>
#include <string>
#include <vector>

namespace cxo {

inline constexpr llvm::StringLiteral ForeignSection = ".cxo.foreign";

struct ForeignCode {
  /// Only bitcode is inlined. The others go to nvJitLink.
  enum Kind : std::uint8_t { Bitcode, Ptx, LtoIr, Cubin, Fatbin };

  Kind Form = Bitcode;
  /// Zero if only nvJitLink can tell.
  GpuArch Arch;
  std::string Bytes;
};

/// What a file of this name holds; for a .cu file, what Clang makes of it.
inline std::optional<ForeignCode::Kind> foreignKindOf(llvm::StringRef Path) {
  return llvm::StringSwitch<std::optional<ForeignCode::Kind>>(llvm::sys::path::extension(Path))
      .Case(".cu", ForeignCode::Bitcode)
      .Case(".ptx", ForeignCode::Ptx)
      .Case(".ltoir", ForeignCode::LtoIr)
      .Case(".cubin", ForeignCode::Cubin)
      .Case(".fatbin", ForeignCode::Fatbin)
      .Default(std::nullopt);
}

struct ForeignFile {
  std::string Name;
  /// In ascending order of architecture.
  std::vector<ForeignCode> Codes;

  /// The best for `Target`, or null.
  const ForeignCode *codeFor(GpuArch Target) const;
  /// Its record.
  std::string encode() const;
  /// The bytes of an object file that holds its record.
  std::string asObject() const;
};

llvm::Expected<std::vector<ForeignFile>> readForeignSection(llvm::StringRef Section);

} // namespace cxo
