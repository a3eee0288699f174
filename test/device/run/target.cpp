// Choosing code by its target, unrolling, and the clocks.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
#include "../Inputs/compare.hpp"

#include <cxo/hardware.hpp>
#include <cxo/ptx.hpp>

using namespace cxo;
using namespace test;

unsigned add(unsigned a, unsigned b) {
  if (!target::is_gpu())
    return a + b;
  ptx::pure<"add.u32 %0, %0, %1;">(ptx::inout(a), b);
  return a;
}

int main() {
  const device on;
  expect("the host", !target::is_device() && !target::is_gpu() && target::architecture() == 0 &&
                         !target::supports<"sm_70">() && add(1, 2) == 3);
  compare(
      "the device", shape(1, 4),
      [](unsigned i) {
        return words(target::is_device(), target::is_gpu(), target::supports<"sm_70">(),
                     target::architecture() != 0, add(i, 5));
      },
      [&](unsigned i) { return words(true, on.is_gpu(), on.is_gpu(), on.is_gpu(), i + 5); });

  const auto digest = [](unsigned i) {
    unsigned value = i;
    for (unsigned j = 0; j < i; ++j) {
      unroll<4>();
      for (unsigned k = 0; k < 3; ++k) {
        unroll();
        value = hash(value + k);
      }
    }
    return value;
  };
  compare("unroll", shape(1, 32), digest, digest);

  compare(
      "clocks", shape(2, 64),
      [](unsigned) {
        const uint64_t cycles = hardware::cycles(), start = hardware::nanoseconds();
        const uint32_t low = hardware::cycles32();
        while (hardware::nanoseconds() < start + 100'000)
          hardware::nanosleep(1000);
        hardware::profiler_event<3>();
        return words(hardware::cycles() - cycles > 1000, hardware::cycles32() - low > 1000,
                     hardware::multiprocessor() < hardware::multiprocessor_limit(),
                     hardware::warp_slot() < hardware::warp_slot_limit());
      },
      [](unsigned) { return words(true, true, true, true); });

  const auto launch_ids = [] {
    return results(shape(3, 2), [](unsigned) { return hardware::launch_id(); });
  };
  const std::vector<uint64_t> first = launch_ids(), second = launch_ids();
  expect("launch_id", first == std::vector(6, first[0]) && second[0] != first[0]);
  compare(
      "shared_bytes", {.shared_bytes = 5000},
      [](unsigned) { return words(hardware::shared_bytes() - 5000 < 2048); },
      [](unsigned) { return words(true); });
  return summary();
}
