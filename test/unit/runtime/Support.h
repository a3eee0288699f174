// Images made by hand, in place of the compiler's.
#pragma once

#include "runtime/Abi.h"
#include "runtime/CpuCalls.h"

#include <cxo/cxo.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <optional>
#include <vector>

namespace cxo::test {

template <class Range> auto table(const Range &Items) {
  return abi::Table<typename Range::value_type>{Items.data(), Items.size()};
}

inline abi::Code code(const char *Text, abi::CodeKind Kind, unsigned Arch, char Suffix = 0) {
  return {{Text, __builtin_strlen(Text) + 1}, Kind, Arch, static_cast<unsigned>(Suffix), 100};
}

/// An image with one kernel, `k(slice<const int> in, slice<int> out)`.
struct Program {
  enum SiteIndex : unsigned { BoundsSite, BarrierSite };

  /// Like a real image it is never freed.
  static Program &make(std::uint32_t Flags = 0, abi::CpuEntry Cpu = nullptr);

  void launch(stream &On, const launch_config &Config, auto &&In, auto &&Out) {
    if (!std::atomic_ref(Image.Loaded).load()) {
      Image.Codes = table(Codes);
      Image.Variables = table(Variables);
      Kernel.Variables = {Indices.data(), Variables.size()};
    }
    detail::parameters<slice<const int>, slice<int>>::launch(On, {&Descriptor, Config}, In, Out);
  }
  void launch(stream &On, const launch_config &Config = {}) {
    launch(On, Config, slice<const int>(), slice<int>());
  }

  static slice<int> out(void *const *Arguments) { return *static_cast<slice<int> *>(Arguments[1]); }

  std::vector<abi::Code> Codes = {code("cubin", abi::CodeKind::Cubin, 90)};
  std::vector<abi::Variable> Variables;
  std::array<std::uint32_t, 4> Indices = {0, 1, 2, 3};
  abi::Kernel Kernel = {};
  abi::Image Image = {};
  detail::kernel_descriptor Descriptor = {&Image, 0};
};

/// Succeeds if `Action` throws a `cxo::error` of that kind whose message has `Text` in it.
testing::AssertionResult throws(error_kind Kind, const char *Text,
                                const std::function<void()> &Action);

/// Runs `Body`, and exits with 0 if its expectations held.
[[noreturn]] void runAndExit(void (*Body)());

/// How often this thread has called `operator new`.
std::size_t allocations();

} // namespace cxo::test

#define EXPECT_ERROR(Kind, Text, ...)                                                              \
  EXPECT_TRUE(::cxo::test::throws(::cxo::error_kind::Kind, Text, [&] { (void)(__VA_ARGS__); }))

/// A test with a process, and so a runtime, of its own. All of its stderr must match `Pattern`.
#define PROCESS_TEST_PRINTING(Suite, Name, Pattern)                                                \
  void Suite##Name##Body();                                                                        \
  TEST(Suite, Name) {                                                                              \
    GTEST_FLAG_SET(death_test_style, "threadsafe");                                                \
    EXPECT_EXIT(::cxo::test::runAndExit(Suite##Name##Body), testing::ExitedWithCode(0),            \
                "^" Pattern "$");                                                                  \
  }                                                                                                \
  void Suite##Name##Body()
#define PROCESS_TEST(Suite, Name) PROCESS_TEST_PRINTING(Suite, Name, "")
