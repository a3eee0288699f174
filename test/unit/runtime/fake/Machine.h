// What the files of the fake driver share.
#pragma once

#include "test/unit/runtime/fake/FakeDriver.h"

#include <deque>
#include <memory>
#include <mutex>
#include <string_view>

namespace cxo::rt::cuda {

struct OpaqueContext {};
struct OpaquePool {};

/// Its steps are in the order of their calls.
struct OpaqueGraph {
  std::vector<std::function<void()>> Steps;
  bool Spoilt = false;
};
struct OpaqueGraphExec : OpaqueGraph {};

struct OpaqueStream {
  ContextHandle Context;
  std::deque<std::function<void()>> Work = {};
  std::size_t Queued = 0, Done = 0;
  GraphHandle Capture = nullptr;
  /// What `State::OnLaunch` has added to the millisecond that each piece of work takes.
  double Extra = 0;
};

struct OpaqueEvent {
  bool Timed = false;
  StreamHandle Stream = nullptr;
  std::size_t Position = 0;
  GraphHandle Capture = nullptr;
  double Extra = 0;
};

struct OpaqueFunction : fake::Kernel {
  bool Builtin = false;
  std::string Name = {};
  ModuleHandle Module = nullptr;
};

struct OpaqueModule {
  std::map<std::string, OpaqueFunction> Functions;
  std::map<std::string, Address> Globals;
  bool Unloaded = false;
  /// Empty unless it is a library's.
  std::string Text;
};

struct OpaqueLibrary : OpaqueModule {};

} // namespace cxo::rt::cuda

namespace cxo::fake {

using namespace rt::cuda;

inline constexpr auto InvalidContext = static_cast<Result>(201);
inline constexpr auto InvalidHandle = static_cast<Result>(400);

struct Machine {
  std::recursive_mutex Lock;
  bool ShutDown = false;
  std::array<OpaqueContext, 8> Contexts;
  OpaquePool Pool;
  /// The first is the legacy default stream, which belongs to the first GPU.
  std::deque<OpaqueStream> Streams = {{Contexts.data()}};
  std::deque<OpaqueEvent> Events;
  std::deque<OpaqueModule> Modules;
  std::deque<OpaqueLibrary> Libraries;
  /// Addresses are never reused, so that a stale one stays stale.
  std::map<Address, std::size_t> Allocated, EverAllocated;
  std::map<std::string, Address> LastGlobals;
  /// `Cached` is what the pool holds on to. Only a trim makes it free.
  std::size_t Used = 0, Cached = 0;
};

Machine &machine();
CaptureMode &threadMode();
bool &inHostFunction();

void require(bool Condition, const char *Misuse);
/// The memory, which must be allocated.
void *reach(Address Start, std::size_t Size);
Result allocate(Address *Memory, std::size_t Size);
inline StreamHandle orDefault(StreamHandle Stream) {
  return Stream ? Stream : &machine().Streams.front();
}
Result enqueue(StreamHandle Stream, std::function<void()> Work);
/// The body of one of the runtime's own kernels, or nothing.
Kernel builtin(std::string_view Name);

/// Runs the body of a driver function, unless the call is to fail.
template <class Function> Result call(std::string_view Name, const Function &Body) {
  require(!inHostFunction(), "a host function calls the driver");
  const std::scoped_lock Guard(machine().Lock);
  if (machine().ShutDown)
    return Result::Deinitialized;
  if (const auto Found = state().Failures.find(Name); Found != state().Failures.end())
    return state().Failures.extract(Found).mapped();
  if constexpr (std::is_void_v<decltype(Body())>) {
    Body();
    return Result::Success;
  } else {
    return Body();
  }
}

template <class Function> Result callInContext(std::string_view Name, const Function &Body) {
  return call(Name, [&] {
    if (!currentContext())
      return InvalidContext;
    state().CaptureSpoilt |= state().Capturing && threadMode() != CaptureMode::Relaxed;
    return state().Sticky != Result::Success ? state().Sticky : call(Name, Body);
  });
}

} // namespace cxo::fake

// Declaring them as the runtime does makes any other definition an error.
extern "C" {
using namespace cxo::rt::cuda;
#define CXO_CUDA_FUNCTION(Name, Suffix, Parameters) Result Name##Suffix Parameters;
#include "runtime/cuda/Functions.def"
}
