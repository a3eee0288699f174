// Finds a package's source files.
#pragma once

#include "project/Manifest.h"

namespace cxo {

/// Whether the name ends as a C++ source's does.
bool isSourceName(llvm::StringRef Path);

/// The files that `Pattern` matches, sorted, and relative to `Folder` if the pattern is. A pattern
/// with wildcards matches only C++ sources.
llvm::Expected<std::vector<std::string>> matchSources(llvm::StringRef Folder,
                                                      llvm::StringRef Pattern);

/// The executable or library of a package whose manifest lists neither, if its folder has one.
llvm::Expected<std::optional<Target>> findDefaultTarget(const Package &Owner);

/// The tests of a package whose manifest lists none.
llvm::Expected<std::vector<Target>> findDefaultTests(const Package &Owner);

} // namespace cxo
