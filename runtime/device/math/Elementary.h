// Elementary functions of `Wide`, good to about 115 bits. They take infinities and NaNs.
#pragma once

#include "runtime/device/math/Constants.h"

namespace cxo::device::wide {

Wide sqrt(Wide X);
/// Saturates, far outside the range of long double.
Wide exp(Wide X);
Wide expm1(Wide X);
Wide log(Wide X);
Wide log1p(Wide X);
Wide atan(Wide X);

/// sin(X + QuarterTurns * pi/2). X must have at most 64 significant bits.
Wide sin(Wide X, unsigned QuarterTurns = 0);
inline Wide cos(Wide X) { return sin(X, 1); }
/// sin(pi * X), for finite X.
Wide sinPi(Wide X);

/// Arithmetic that is not inlined, which keeps long formulas compact.
Wide add(Wide A, Wide B);
Wide multiply(Wide A, Wide B);
Wide divide(Wide A, Wide B);

} // namespace cxo::device::wide
