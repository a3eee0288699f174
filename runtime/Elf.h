// Questions about the ELF files that the process has loaded.
#pragma once

#include <optional>
#include <span>

namespace cxo::rt {

/// Keeps the file that holds `Address` loaded for good. Takes the dynamic loader's lock, under
/// which static initialisers run, so the caller must hold none of the runtime's.
void pinFileAt(const void *Address);

/// The read-only, non-executable segment that `Address` is in, or at the end of.
std::optional<std::span<const char>> constantSegmentAt(const void *Address);

} // namespace cxo::rt
