#include "runtime/Memory.h"

#include "runtime/Runtime.h"

namespace cxo::rt {

Block::~Block() {
  blocks().erase(Data);
  if (!Storage && !Owner.SharesMemory) {
    Owner.release(Data);
    return;
  }
  if (!Owner.Info.IsGpu)
    return;
  if (!Storage)
    Storage = {Data, [&From = Owner](void *Memory) { From.release(Memory); }};
  keepUntilAllIdle(Storage);
}

bool Block::reachableFrom(const Device &User) const {
  return &User == &Owner ||
         (User.Info.IsGpu && Owner.Info.IsGpu && (onHost() || Owner.isOpenTo(User)));
}

detail::allocation BlockTable::add(const std::shared_ptr<const Block> &Owned) {
  const detail::allocation Added = {Owned->Data, &Owned->Owner};
  const std::scoped_lock Guard(Lock);
  Blocks.emplace(reinterpret_cast<std::uintptr_t>(Added.data), Entry{Owned->Size, Owned, Owned});
  return Added;
}

std::shared_ptr<const Block> BlockTable::disown(const void *Data) {
  const std::scoped_lock Guard(Lock);
  const auto Found = Blocks.find(reinterpret_cast<std::uintptr_t>(Data));
  if (Found == Blocks.end())
    fail(error_kind::invalid_argument, "the buffer was made by another copy of cxo's runtime; ",
         "link the executable with -Wl,--export-dynamic-symbol=cxo_runtime_v1");
  return std::move(Found->second.Owned);
}

void BlockTable::erase(const void *Data) noexcept {
  const std::scoped_lock Guard(Lock);
  Blocks.erase(reinterpret_cast<std::uintptr_t>(Data));
}

std::shared_ptr<const Block> BlockTable::find(const void *Within) {
  const auto Address = reinterpret_cast<std::uintptr_t>(Within);
  const std::scoped_lock Guard(Lock);
  auto Found = Blocks.upper_bound(Address);
  if (Found == Blocks.begin())
    return nullptr;
  --Found;
  return Address - Found->first < Found->second.Size ? Found->second.Live.lock() : nullptr;
}

std::shared_ptr<const Block> findBlock(const void *Within) { return blocks().find(Within); }

std::shared_ptr<Block> allocateHost(Device &For, std::size_t Size, MemoryKind Kind) {
  std::shared_ptr<void> Storage = For.allocateHost(Size, Kind);
  void *Data = Storage.get();
  return std::make_shared<Block>(For, Data, Size, Kind, std::move(Storage));
}

void keepUntilAllIdle(const std::shared_ptr<const void> &Kept) noexcept {
  for (Device *Each = newestDevice(); Each; Each = Each->Older)
    Each->keepUntilIdle(Kept);
}

void checkAllocated(const detail::allocation &Memory) {
  if (!Memory.device)
    fail(error_kind::invalid_argument, "the buffer was moved from or never allocated");
  checkRelease(*Memory.device, "buffer");
}

bool reaches(const Device &User, const detail::allocation &Memory) {
  if (Memory.device == &User)
    return true;
  if (!Memory.device)
    return false;
  checkRelease(*Memory.device, "buffer");
  if (!Memory.data)
    return User.Info.IsGpu && static_cast<Device *>(Memory.device)->Info.IsGpu;
  const std::shared_ptr<const Block> Home = findBlock(Memory.data);
  return Home && Home->reachableFrom(User);
}

std::string whyUnreached(const Device &User, const detail::allocation &Memory) {
  if (const auto *Home = static_cast<const Device *>(Memory.device))
    return concat(" is on ", Home->Info.Id, " and the stream is on ", User.Info.Id);
  return " was moved from or never allocated";
}

} // namespace cxo::rt
