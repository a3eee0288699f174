// A kernel that waits for the link step, and a function for another file's kernel.
#include <cxo/slice.hpp>

int new_factor();

[[cxo::kernel]] void old_scale(cxo::disjoint_slice<int> all) {
  all[cxo::thread::index_1d()] *= new_factor();
}

int old_offset() { return 100; }
