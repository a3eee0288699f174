// Control over automatic specialisation, which needs none.
//
// When a kernel is launched on a GPU again and again with the same sizes and shape, it gets forms
// that have those as constants, from the compiler or from a thread of the runtime's. Launches try
// them, and keep one only if it is faster. All forms give the same results, bit for bit.
#pragma once

#include <cxo/detail/function_ref.hpp>
#include <cxo/device.hpp>
#include <cxo/stream.hpp>

namespace cxo {

// Specialises now. Calls `step()` and waits for `s`, as often as it takes until the kernels that
// `step` launches from this thread on that stream's device have their fastest form, but at most 200
// times. The launches are real ones. Returns the number of calls, and throws what they or
// `s.sync()` throw.
unsigned specialize(stream &s, detail::function_ref<void()> step);

// While it is off, launches run the code that was compiled. It starts on, unless CXO_SPECIALIZE is
// 0.
void enable_specialization(device on, bool enabled);

// Whether forms are being built or tried, so that further launches may yet become faster. A trial
// that has had no launch for a second does not count.
[[nodiscard]] bool specialization_pending(device on);

} // namespace cxo
