// A process may hold several releases of the runtime, and none can read another's state. So what a
// handle points to starts with the release that made it, in every release.
#pragma once

namespace cxo::rt {

/// "0.1.0".
const char *thisRelease() noexcept;

struct Stamped {
  const char *const Release = thisRelease();
};

/// Throws, or in a function that cannot throw ends the process, if another release made it. `What`
/// is the handle's class.
void checkRelease(const Stamped &State, const char *What);

} // namespace cxo::rt
