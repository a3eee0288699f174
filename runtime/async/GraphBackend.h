// How a device records work and replays it.
#pragma once

#include "runtime/Backend.h"

#include <memory>

namespace cxo::rt {

/// Records from its construction until `finish`. It may be destroyed at any time, also while it
/// records or replays are pending. One thread uses it at a time.
class GraphBackend {
public:
  GraphBackend() = default;
  GraphBackend(const GraphBackend &) = delete;
  GraphBackend &operator=(const GraphBackend &) = delete;
  virtual ~GraphBackend() = default;

  /// A stream whose launches, copies, fills, calls and events are recorded. Several callers may be
  /// given the same one.
  virtual Stream &branch() = 0;
  /// Puts `On` after all that was recorded so far, and all branches after `On`.
  virtual void barrier(Stream &On) = 0;
  virtual void finish() = 0;
  /// A fault becomes the stream's, and behind one the kernels are skipped.
  virtual void replay(Stream &On) = 0;
};

namespace cpu {
std::unique_ptr<GraphBackend> beginGraph(Device &Cpu);
} // namespace cpu

namespace cuda {
std::unique_ptr<GraphBackend> beginGraph(Device &Gpu);
} // namespace cuda

} // namespace cxo::rt
