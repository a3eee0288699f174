// The memory of all buffers in the process, by address.
#pragma once

#include "runtime/Backend.h"

#include <map>
#include <memory>
#include <mutex>

namespace cxo::rt {

/// The memory of one buffer. It is released once the block has gone and the work queued by then is
/// done, on every device that may use it.
class Block {
public:
  /// Takes over what `Stream::allocate` gave.
  Block(Device &Owner, void *Data, std::size_t Size) noexcept
      : Owner(Owner), Data(Data), Size(Size), Kind(MemoryKind::Device) {}
  /// Dropping `Storage` frees the memory.
  Block(Device &Owner, void *Data, std::size_t Size, MemoryKind Kind,
        std::shared_ptr<void> Storage) noexcept
      : Owner(Owner), Data(Data), Size(Size), Kind(Kind), Storage(std::move(Storage)) {}
  Block(const Block &) = delete;
  Block &operator=(const Block &) = delete;
  ~Block();

  /// Whether the host can read and write it.
  bool onHost() const {
    return !Owner.Info.IsGpu || Kind == MemoryKind::Pinned || Kind == MemoryKind::Managed;
  }
  /// Whether kernels on `User` can.
  bool reachableFrom(const Device &User) const;
  /// For `MemoryKind::Growable`.
  Reservation &reservation() const { return *static_cast<Reservation *>(Storage.get()); }

  Device &Owner;
  void *const Data;
  const std::size_t Size;
  const MemoryKind Kind;

private:
  std::shared_ptr<void> Storage;
};

/// The blocks that buffers own or have owned.
class BlockTable {
public:
  detail::allocation add(const std::shared_ptr<const Block> &Owned);
  /// Hands over the buffer's share. The block can be found for as long as others have one. Throws
  /// if it is not in this table.
  std::shared_ptr<const Block> disown(const void *Data);
  void erase(const void *Data) noexcept;
  std::shared_ptr<const Block> find(const void *Within);

  /// Held across `fork`.
  std::mutex Lock;

private:
  struct Entry {
    std::size_t Size;
    std::weak_ptr<const Block> Live;
    std::shared_ptr<const Block> Owned;
  };

  std::map<std::uintptr_t, Entry> Blocks;
};

/// The block that holds an address, or null if it was never a buffer's or has gone. The pointer
/// keeps the memory.
std::shared_ptr<const Block> findBlock(const void *Within);

/// At least one byte of pinned or managed memory that no buffer owns.
std::shared_ptr<Block> allocateHost(Device &For, std::size_t Size, MemoryKind Kind);

/// Drops the pointer once the work now queued on all devices is done.
void keepUntilAllIdle(const std::shared_ptr<const void> &Kept) noexcept;

/// Throws if the buffer has no device.
void checkAllocated(const detail::allocation &Memory);

/// Whether kernels on `User` can reach a buffer.
bool reaches(const Device &User, const detail::allocation &Memory);
/// What follows "the buffer" in a message, if they cannot.
std::string whyUnreached(const Device &User, const detail::allocation &Memory);

} // namespace cxo::rt
