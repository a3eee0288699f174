// Everything that a cxo program needs. Each header below can also be included alone.
#pragma once

#include <cxo/buffer.hpp>
#include <cxo/device.hpp>
#include <cxo/device_variable.hpp>
#include <cxo/dim3.hpp>
#include <cxo/error.hpp>
#include <cxo/launch.hpp>
#include <cxo/matrix.hpp>
#include <cxo/slice.hpp>
#include <cxo/stream.hpp>
#include <cxo/thread.hpp>
#include <cxo/trusted.hpp>
