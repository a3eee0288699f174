// Which of an image's cubins and PTX texts a GPU can run.
#pragma once

#include "runtime/Abi.h"

#include <string>
#include <vector>

namespace cxo::rt::cuda {

/// The codes that run on architecture `Arch`, best first: cubins, which the driver need not
/// compile, and then the nearest architecture.
std::vector<const abi::Code *> chooseCode(abi::Table<abi::Code> Codes, unsigned Arch);

/// "sm_90a cubin".
std::string codeName(const abi::Code &Code);

} // namespace cxo::rt::cuda
