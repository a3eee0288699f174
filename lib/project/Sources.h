// Finds a package's source files.
#pragma once

#include "project/Manifest.h"

namespace cxo {

/// Whether the name ends as that of a source in C++, C or CUDA does.
bool isSourceName(llvm::StringRef Path);
/// The same, but for CUDA, whose host code cxo ignores.
bool hasHostCode(llvm::StringRef Path);
/// Whether it ends as that of PTX or other device code that nvcc has made does.
bool isDeviceCodeName(llvm::StringRef Path);

/// The message for a file that is no source.
std::string notASource(llvm::StringRef Path);
/// The message for a program that would be made of CUDA alone.
std::string onlyCuda(llvm::StringRef Program);

bool isHeaderName(llvm::StringRef Path);

/// The files that `Pattern` matches, sorted, and relative to `Folder` if the pattern is. A pattern
/// with wildcards matches only sources, unless it ends as a name of device code does.
llvm::Expected<std::vector<std::string>> matchSources(llvm::StringRef Folder,
                                                      llvm::StringRef Pattern);

/// The executable or library of a package whose manifest lists neither, if its folder has one.
llvm::Expected<std::optional<Target>> findDefaultTarget(const Package &Owner);

/// The tests of a package whose manifest lists none.
llvm::Expected<std::vector<Target>> findDefaultTests(const Package &Owner);

/// The real paths of what lies in the package's folder of: its targets' sources, or those of the
/// one named; and the headers beside them or in their include folders, at any depth.
llvm::Expected<std::vector<std::string>> findOwnCode(const Package &Owner,
                                                     llvm::StringRef OnlyTarget);

} // namespace cxo
