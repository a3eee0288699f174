// Clang's diagnostics as `Message`s, for CXO_MESSAGE_FORMAT=json.
#pragma once

namespace clang {
class DiagnosticsEngine;
} // namespace clang

namespace llvm {
class raw_ostream;
} // namespace llvm

namespace cxo {

/// If JSON is wanted, makes `Engine` write it to `Out`, in place of what it did.
void useMessageFormat(clang::DiagnosticsEngine &Engine, llvm::raw_ostream &Out);

} // namespace cxo
