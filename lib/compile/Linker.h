// Runs the linker, with the runtime and with the images that waited for the link step.
#pragma once

#include "foreign/Exports.h"
#include "toolchain/Arch.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace clang {
class DiagnosticsEngine;
} // namespace clang

namespace cxo {

class Observer;

/// Whether the linker `Program` is a link to some cxo, and so does the link step itself.
bool isCxoAsLinker(llvm::StringRef Program);

/// `Command` is the linker and its arguments, as Clang's driver chose them. The output appears
/// whole or not at all.
llvm::Error runLinker(std::vector<std::string> Command, const clang::DiagnosticsEngine &Driver,
                      Observer *Watcher);

/// In place of that, writes the inputs' device code to the output.
llvm::Error runEmitter(llvm::ArrayRef<std::string> Command, const clang::DiagnosticsEngine &Driver,
                       EmitKind Kind, const ArchList &Archs);

} // namespace cxo
