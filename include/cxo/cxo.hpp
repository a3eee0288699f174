// What most cxo programs need. Each header below can also be included alone, and further topics,
// such as <cxo/copy.hpp>, <cxo/half.hpp> and <cxo/mma.hpp>, must be.
#pragma once

#include <cxo/atomic.hpp>
#include <cxo/block.hpp>
#include <cxo/buffer.hpp>
#include <cxo/device.hpp>
#include <cxo/device_variable.hpp>
#include <cxo/dim3.hpp>
#include <cxo/error.hpp>
#include <cxo/event.hpp>
#include <cxo/fence.hpp>
#include <cxo/launch.hpp>
#include <cxo/matrix.hpp>
#include <cxo/shared.hpp>
#include <cxo/slice.hpp>
#include <cxo/stream.hpp>
#include <cxo/target.hpp>
#include <cxo/thread.hpp>
#include <cxo/trusted.hpp>
#include <cxo/warp.hpp>
