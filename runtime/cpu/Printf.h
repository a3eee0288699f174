// `printf` with its arguments packed as CUDA's `vprintf` takes them: promoted, and each at its
// natural alignment.
#pragma once

#include <string>

namespace cxo::rt::cpu {

/// Appends the text to `Out`, and returns the number of arguments used, as a GPU does.
int formatPacked(std::string &Out, const char *Format, const void *Args);

} // namespace cxo::rt::cpu
