// Diagnostics about the AST.
#pragma once

#include "clang/AST/ASTContext.h"
#include "clang/Basic/Diagnostic.h"

namespace cxo {

template <unsigned N>
clang::DiagnosticBuilder reportError(const clang::ASTContext &Context, clang::SourceLocation Where,
                                     const char (&Format)[N]) {
  clang::DiagnosticsEngine &Engine = Context.getDiagnostics();
  return Engine.Report(Where, Engine.getCustomDiagID(clang::DiagnosticsEngine::Error, Format));
}

template <unsigned N>
clang::DiagnosticBuilder reportNote(const clang::ASTContext &Context, clang::SourceLocation Where,
                                    const char (&Format)[N]) {
  clang::DiagnosticsEngine &Engine = Context.getDiagnostics();
  return Engine.Report(Where, Engine.getCustomDiagID(clang::DiagnosticsEngine::Note, Format));
}

} // namespace cxo
