#include "runtime/Stopwatch.h"

#include "runtime/Error.h"

#include <cxo/copy.hpp>

#include <algorithm>

namespace cxo {

rt::Stopwatch::Stopwatch(stream &On, const timing_options &Options) : On(On) {
  constexpr unsigned MostRuns = 100'000;
  if (Options.runs == 0 || Options.runs > MostRuns)
    fail(error_kind::invalid_argument, "a timing takes from 1 to ", MostRuns, " runs, and not ",
         Options.runs);
  // The cache does not evict strictly by age, so its own size would leave some lines in it.
  if (const device Target = On.get_device(); Options.flush_cache && Target.is_gpu())
    Evictor = buffer<std::uint32_t>::uninitialized(On, 2 * Target.l2_cache_size() / 4);
}

rt::Stopwatch::Lap rt::Stopwatch::time(detail::function_ref<void()> Work) {
  // This also keeps the device busy while the host queues the run.
  if (!Evictor.empty())
    fill(On, Evictor, 0);
  Lap Timed;
  Timed.Start = On.record_timed();
  Work();
  Timed.Stop = On.record_timed();
  return Timed;
}

timing rt::summarise(std::span<const Stopwatch::Lap> Laps) {
  std::vector<double> Seconds;
  for (const auto &[Start, Stop] : Laps)
    Seconds.push_back(Stop.seconds_since(Start));
  std::ranges::sort(Seconds);
  const std::size_t Count = Seconds.size();
  return {.median = (Seconds[(Count - 1) / 2] + Seconds[Count / 2]) / 2,
          .min = Seconds.front(),
          .max = Seconds.back()};
}

timing measure(stream &s, detail::function_ref<void()> work, const timing_options &options) {
  // Behind a fault, kernels are skipped and would seem to take no time.
  s.sync();
  rt::Stopwatch Watch(s, options);
  for (unsigned Run = 0; Run < options.warm_up; ++Run)
    work();
  std::vector<rt::Stopwatch::Lap> Laps;
  for (unsigned Run = 0; Run < options.runs; ++Run)
    Laps.push_back(Watch.time(work));
  s.sync();
  return rt::summarise(Laps);
}

} // namespace cxo
