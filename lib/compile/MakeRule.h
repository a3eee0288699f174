// The rules for Make that -M and its kin ask for, for the inputs that Clang's driver does not see.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace llvm::opt {
class ArgList;
} // namespace llvm::opt

namespace cxo {

std::string escapeForMake(llvm::StringRef Path);

/// The words after the colon of `Rule`, still escaped.
std::vector<std::string> prerequisitesOf(llvm::StringRef Rule);

/// The rule for `Object`, as -MT, -MQ and -MP want it. `Prerequisites` are escaped, start with the
/// source, and may repeat.
std::string makeRule(llvm::StringRef Object, llvm::ArrayRef<std::string> Prerequisites,
                     const llvm::opt::ArgList &Given);

} // namespace cxo
