// Addresses on a GPU that get their memory piece by piece.
#pragma once

#include "runtime/cuda/CudaDevice.h"

#include <mutex>
#include <vector>

namespace cxo::rt::cuda {

class VirtualMemory final : public Reservation {
public:
  VirtualMemory(CudaDevice &Gpu, std::size_t Size);
  ~VirtualMemory() override;

  void *data() const override { return toPointer(Start); }
  void commit(std::size_t Size) override;
  /// Lets another GPU reach the present pieces and later ones.
  void openTo(const CudaDevice &Peer);

private:
  std::size_t roundUp(std::size_t Size) const { return (Size + Unit - 1) / Unit * Unit; }

  CudaDevice &Gpu;
  const Driver &Api;
  const PhysicalProperties Wanted;
  Address Start = 0;
  std::size_t Unit = 0, Reserved = 0;

  std::mutex Lock;
  /// The size of each mapping. The driver unmaps only whole ones.
  std::vector<std::size_t> Pieces;
  std::size_t Mapped = 0;
  std::vector<AccessDescription> Users;
};

} // namespace cxo::rt::cuda
