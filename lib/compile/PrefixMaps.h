// An object holds its module, where Clang leaves some paths as they are despite -ffile-prefix-map.
#pragma once

namespace clang {
class LangOptions;
} // namespace clang

namespace llvm {
class Module;
} // namespace llvm

namespace cxo {

/// Maps the module's own name, and the files that its annotations name, as `__FILE__` is mapped.
void mapPrefixes(llvm::Module &M, const clang::LangOptions &Language);

} // namespace cxo
