// The runtime's own kernels. The driver compiles them for a GPU when one is first needed there.
#pragma once

#include "runtime/cuda/FaultSlots.h"

#include <array>
#include <mutex>

namespace cxo::rt::cuda {

/// The device's context must be current for all calls.
class Builtins {
public:
  explicit Builtins(CudaDevice &Gpu) : Gpu(Gpu) {}

  /// Loading waits for the whole GPU. The calls below do it if nobody has.
  void load();

  /// If `From` has a fault and `To` has none, gives it to `To` as one of `Epoch`. With `Move`, it
  /// also clears the source's slot.
  void passFault(StreamHandle On, const FaultHistory::Source &From, const FaultSlot &To,
                 unsigned Epoch, bool Move);

  /// Writes `Words` words at an aligned address, taking the two of `Pair` in turn.
  void fillWords(StreamHandle On, void *To, std::array<std::uint64_t, 2> Pair, std::uint64_t Words);

private:
  CudaDevice &Gpu;
  std::mutex Lock;
  FunctionHandle PassFault = nullptr, FillWords = nullptr;
};

} // namespace cxo::rt::cuda
