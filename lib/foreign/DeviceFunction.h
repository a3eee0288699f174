// What `[[cxo::device_function]]` leaves in the IR and in objects.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace cxo {

namespace mark {
/// On the declaration or the definition of such a function.
inline constexpr llvm::StringLiteral DeviceFunction = "cxo.device-function";
} // namespace mark

/// An object that only declares such a function defines this, followed by the name. If nothing in
/// the link defines the function for the host, the link step adds a stub.
inline constexpr llvm::StringLiteral DeviceFunctionPrefix = "cxo.device_function.";

} // namespace cxo
