// The parts of cxo that read Clang's AST. What they learn goes into the IR, as ir/Marks.h lists.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace clang {
class ASTContext;
class CodeGenerator;
class Decl;
class FunctionDecl;
class QualType;
class VarDecl;
} // namespace clang

namespace llvm {
class GlobalVariable;
class Module;
} // namespace llvm

namespace cxo {

struct KernelInfo;

/// Teaches Clang `[[cxo::kernel]]` and the other attributes. Safe to repeat.
void registerAttributes();

/// The integer arguments of the attribute `[[cxo::Name]]`; none if `D` does not have it.
std::optional<llvm::SmallVector<std::int64_t, 3>> attributeOf(const clang::Decl &D,
                                                              llvm::StringRef Name);

/// The `CXO_ROLE` of a class, or empty.
llvm::StringRef roleOf(clang::QualType Type);

/// Reports what is wrong with a kernel's signature. Otherwise describes all but its `Pieces`.
std::optional<KernelInfo> checkKernel(const clang::FunctionDecl &Kernel);

void annotateVariable(llvm::GlobalVariable &Var, const clang::VarDecl &Declared);

/// Reports a shared variable that is not plain static storage.
void checkSharedVariable(const clang::VarDecl &Declared);

/// Marks the freshly generated module, and reports the mistakes that show only now.
void annotateModule(llvm::Module &M, clang::CodeGenerator &Generator, clang::ASTContext &Context);

} // namespace cxo
