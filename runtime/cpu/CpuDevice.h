// The CPU device. Its streams do each piece of work before they return from queuing it.
#pragma once

#include "runtime/Backend.h"

#include <memory>

namespace cxo::rt::cpu {

/// Called once in a process.
std::unique_ptr<Device> makeDevice();

/// Says that another device has made a copy into the memory of this one.
void noteWrite(Device &Cpu, const Transfer &Done);

} // namespace cxo::rt::cpu
