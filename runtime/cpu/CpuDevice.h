// The CPU device. Its streams do each piece of work before they return from queuing it.
#pragma once

#include "runtime/Backend.h"

#include <memory>

namespace cxo::rt::cpu {

/// Called once in a process.
std::unique_ptr<Device> makeDevice();

} // namespace cxo::rt::cpu
