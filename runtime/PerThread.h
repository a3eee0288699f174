// What the runtime knows of the calling thread. A `thread_local` would not do: each shared library
// has a copy of the runtime's code, and a function that one copy runs may call another.
#pragma once

#include <cstddef>

namespace cxo::rt {

class HostCall;
namespace async {
class Loop;
class Strand;
} // namespace async

struct PerThread {
  /// The one that it is running.
  HostCall *Call = nullptr;
  /// The strand one of whose steps it is in.
  async::Strand *Stepping = nullptr;
  /// The loop that it runs while it waits.
  async::Loop *Pumped = nullptr;
  /// The levels of `withHeadroom` that it is in.
  std::size_t Nesting = 0;
  /// Whether it is that of a `Watcher`.
  bool Watching = false;
};

PerThread &perThread();

} // namespace cxo::rt
