// Prints the device stages' diagnostics through Clang's engine, so that they look like its own.
#pragma once

#include "ir/Diagnostic.h"

#include "llvm/ADT/ArrayRef.h"

namespace clang {
class DiagnosticsEngine;
} // namespace clang

namespace cxo {

/// `Engine` must have a source manager.
void reportThrough(clang::DiagnosticsEngine &Engine, llvm::ArrayRef<Diagnostic> Found);

/// For the link step, which has parsed nothing. Returns whether there was no error.
bool reportAtLink(const clang::DiagnosticsEngine &Driver, llvm::ArrayRef<Diagnostic> Found);

} // namespace cxo
