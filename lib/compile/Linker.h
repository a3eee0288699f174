// Runs the linker, with the runtime and with the images that waited for the link step.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace clang {
class DiagnosticsEngine;
} // namespace clang

namespace cxo {

class Observer;

/// `Command` is the linker and its arguments, as Clang's driver chose them. The output appears
/// whole or not at all.
llvm::Error runLinker(std::vector<std::string> Command, const clang::DiagnosticsEngine &Driver,
                      Observer *Watcher);

} // namespace cxo
