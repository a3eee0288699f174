// What the rest of the runtime does for specialisation.
#pragma once

namespace cxo::rt {

class Device;

/// For a thread of the program's that has just waited for work, and holds no lock.
void afterWait(Device &Target) noexcept;

} // namespace cxo::rt
