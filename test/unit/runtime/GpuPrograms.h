// Programs whose kernel the fake driver runs.
#pragma once

#include "Support.h"
#include "fake/FakeDriver.h"

namespace cxo::test {

using fake::Result;
using fake::state;

inline abi::StreamState &streamOf(void *const *Arguments) {
  return **static_cast<abi::StreamState **>(Arguments[2]);
}

inline std::uint64_t tagOf(void *const *Arguments) {
  return *static_cast<std::uint64_t *>(Arguments[3]);
}

/// `Body` is skipped on a faulted stream, as compiled kernels are.
inline Program &gpuProgram(std::uint32_t Flags, const std::function<void(void *const *)> &Body) {
  state().Kernels["k"] = {{16, 16, 8, 8}, [=](void *const *Arguments) {
                            if ((tagOf(Arguments) & abi::NoFaultBefore) ||
                                !streamOf(Arguments).Faulted)
                              Body(Arguments);
                          }};
  return Program::make(Flags);
}

inline Program &idleProgram(std::uint32_t Flags = 0) {
  state().Kernels["k"] = {};
  return Program::make(Flags);
}

/// Adds 1 to each element, and faults if there are none.
inline Program &increment(std::uint32_t Flags = 0) {
  return gpuProgram(Flags, [](void *const *Arguments) {
    for (int &Element : Program::out(Arguments)) {
      EXPECT_TRUE(fake::isAllocated(&Element));
      ++Element;
    }
    if (!Program::out(Arguments).empty())
      return;
    const std::uint64_t Tag = tagOf(Arguments);
    streamOf(Arguments).Faulted = 1;
    fake::writeFault(*streamOf(Arguments).Record,
                     {Tag, 7, 5, {1, 2, 3}, {4, 5, 6}, Program::BoundsSite, 1});
    if (Tag & 1)
      state().Sticky = Result::LaunchFailed;
  });
}

/// `increment`, for launches that have elements.
inline Program &faultlessIncrement() {
  Program &Made = increment();
  Made.Kernel.Faultless = 1;
  return Made;
}

inline constexpr slice<const int> None;

} // namespace cxo::test
