// Times runs of some work on a stream, for `cxo::measure` and the tuner.
#pragma once

#include <cxo/buffer.hpp>
#include <cxo/event.hpp>
#include <cxo/timing.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace cxo::rt {

class Stopwatch {
public:
  struct Lap {
    event Start, Stop;
  };

  /// Throws if the options are beyond their limits.
  Stopwatch(stream &On, const timing_options &Options);

  /// Queues one run between two events, and does not wait.
  Lap time(detail::function_ref<void()> Work);

private:
  stream &On;
  /// Written before each run. Empty if the cache is left alone.
  buffer<std::uint32_t> Evictor;
};

/// Waits for the laps, of which there is at least one.
timing summarise(std::span<const Stopwatch::Lap> Laps);

} // namespace cxo::rt
