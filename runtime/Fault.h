// Turns what a faulting thread recorded into words.
#pragma once

#include "runtime/Abi.h"
#include "runtime/Error.h"

#include <string>

namespace cxo::rt {

/// What went wrong, without the place. `Text` may be null.
std::string describeCause(detail::site_kind Kind, const char *Text, std::uint64_t A,
                          std::uint64_t B);

/// `Cause`, unless it is empty, replaces the one that the record's site gives.
ErrorInfo describeFault(const abi::FaultRecord &Record, std::string Cause = {});

} // namespace cxo::rt
