// A child of `fork` has only the thread that forked, and a lock that another thread held then would
// never open. The locks of tables that change all the time are held across the fork. Those that are
// held for long, or guard what changes once, are reopened in the child.
#pragma once

#include <memory>

namespace cxo::rt {

template <class Mutex> void reopenAfterFork(Mutex &Lock) noexcept { std::construct_at(&Lock); }

} // namespace cxo::rt
