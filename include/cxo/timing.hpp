// Measuring how long the device takes over some work.
#pragma once

#include <cxo/detail/function_ref.hpp>
#include <cxo/stream.hpp>

namespace cxo {

struct timing_options {
  // Runs that are not timed, for loading code and raising clocks.
  unsigned warm_up = 3;
  // From 1 to 100,000.
  unsigned runs = 15;
  // Whether each run starts with none of its data in a GPU's second-level cache.
  bool flush_cache = true;
};

// Of one run, in seconds.
struct timing {
  double median, min, max;
};

// Calls `work()` again and again, and times on the device what each call queues on `s`. It waits
// for the stream before and after, and throws its fault if it had one.
//
//   double seconds = cxo::measure(stream, [&] { cxo::launch<kernel>(stream, config, x); }).median;
[[nodiscard]] timing measure(stream &s, detail::function_ref<void()> work,
                             const timing_options &options = {});

} // namespace cxo
