#include "Support.h"

#include <cstring>
#include <deque>
#include <new>

#include <unistd.h>

namespace {
thread_local std::size_t Allocations = 0;
const pid_t FirstProcess = ::getpid();
} // namespace

// A child of `fork` lacks the threads that hold some of its memory.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __lsan_is_turned_off() { return ::getpid() != FirstProcess; }

// Weak, so that a sanitizer's own may replace them.
[[gnu::weak]] void *operator new(std::size_t Size) {
  ++Allocations;
  if (void *Memory = std::malloc(Size ? Size : 1))
    return Memory;
  throw std::bad_alloc();
}
[[gnu::weak]] void operator delete(void *Memory) noexcept { std::free(Memory); }
[[gnu::weak]] void operator delete(void *Memory, std::size_t) noexcept { std::free(Memory); }

namespace cxo::test {

std::size_t allocations() { return Allocations; }

Program &Program::make(std::uint32_t Flags, abi::CpuEntry Cpu) {
  static constexpr std::array<abi::Param, 2> Params = {{{"in", 16, 8}, {"out", 16, 8}}};
  static constexpr std::array<abi::SliceField, 2> Slices = {
      {{"in", sizeof(int), 0, 0, abi::SliceKind::ReadOnly, 0},
       {"out", sizeof(int), 1, 0, abi::SliceKind::Writable, 0}}};
  static constexpr std::array<abi::Site, 2> Sites = {
      {{"a.cpp", "", 12, detail::site_kind::bounds}, {"a.cpp", "", 34, detail::site_kind::wait}}};
  static auto *All = new std::deque<Program>;

  Program &Made = All->emplace_back();
  Made.Kernel.Name = Made.Kernel.Symbol = "k";
  Made.Kernel.Params = table(Params);
  Made.Kernel.Slices = table(Slices);
  Made.Kernel.Cpu = Cpu;
  Made.Kernel.GpuFlags = Made.Kernel.CpuFlags = Flags;
  Made.Image.Version = abi::Version;
  Made.Image.Initialised = 1;
  Made.Image.File = "a.cpp";
  Made.Image.Kernels = {&Made.Kernel, 1};
  Made.Image.Sites = table(Sites);
  Made.Image.CpuSharedBytes = 100;
  return Made;
}

testing::AssertionResult throws(error_kind Kind, const char *Text,
                                const std::function<void()> &Action) {
  try {
    Action();
  } catch (const error &Thrown) {
    if (Thrown.kind() == Kind && std::strstr(Thrown.what(), Text))
      return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "threw kind " << static_cast<int>(Thrown.kind()) << ": " << Thrown.what();
  }
  return testing::AssertionFailure() << "threw nothing";
}

void runAndExit(void (*Body)()) {
  ::unsetenv("CXO_DEVICE");
  try {
    Body();
  } catch (const error &Thrown) {
    ADD_FAILURE() << Thrown.what();
  }
  // GoogleTest prints nothing in a child, and the parent shows the child's stderr.
  const auto &Result = *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int Index = 0; Index < Result.total_part_count(); ++Index) {
    const testing::TestPartResult &Part = Result.GetTestPartResult(Index);
    std::fprintf(stderr, "%s:%d: %s\n", Part.file_name(), Part.line_number(), Part.message());
  }
  std::exit(Result.Failed() ? 1 : 0);
}

} // namespace cxo::test
