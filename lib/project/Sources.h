// Finds a package's source files.
#pragma once

#include "project/Manifest.h"

namespace cxo {

/// Whether the name ends as a C++ source's does.
bool isSourceName(llvm::StringRef Path);

bool isHeaderName(llvm::StringRef Path);

/// The files that `Pattern` matches, sorted, and relative to `Folder` if the pattern is. A pattern
/// with wildcards matches only C++ sources.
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
