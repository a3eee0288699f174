#pragma once

#include "../device.hpp"

#include <cxo/cxo.hpp>

// The program's stream, whichever side has made it.
inline cxo::stream &stream() {
  static cxo::stream one = shared_stream() ? cxo::stream::borrow(cxo::device(), shared_stream())
                                           : cxo::stream(cxo::device::cpu());
  return one;
}
