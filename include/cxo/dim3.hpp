// Extents and positions in up to three dimensions.
#pragma once

namespace cxo {

// Dimensions that are left out are 1, so `{32}` is a row of 32 and `{8, 4}` has 4 rows of 8.
struct dim3 {
  unsigned x = 1, y = 1, z = 1;

  friend constexpr bool operator==(const dim3 &, const dim3 &) = default;
};

} // namespace cxo
