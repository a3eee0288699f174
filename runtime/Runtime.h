// The state that a program and its shared libraries have in common: the devices and the
// buffers.
#pragma once

#include "runtime/Backend.h"

namespace cxo::rt {

class BlockTable;
class ToldFaults;

Device &cpuDevice();
Device &cudaDevice(unsigned Ordinal);
/// The one that CXO_DEVICE names, or else the best there is. The first answer holds.
Device &defaultDevice();
unsigned gpuCount();
/// Starts the list, through `Device::Older`, of the devices in use. Takes no lock.
Device *newestDevice();

/// Null unless the process is being profiled.
Profiler *profiler();
BlockTable &blocks();
ToldFaults &toldFaults();
/// What the first caller's `Make` returned. Programs with no lazy operations link none of its code.
void *schedulerState(void *(*Make)());

} // namespace cxo::rt
