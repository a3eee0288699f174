#include <cxo/tile.hpp>

cxo::tile<float, 16> elsewhere(const cxo::tile<float, 16> &x) { return x * 2; }
