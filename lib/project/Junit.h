// Tests' outcomes in JUnit's XML, which CI services read.
#pragma once

#include "project/Tests.h"

namespace cxo {

std::string renderJunit(llvm::StringRef Suite, llvm::ArrayRef<TestOutcome> Outcomes);

} // namespace cxo
