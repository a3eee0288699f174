#include "runtime/async/Arguments.h"

#include <cstring>

namespace cxo::rt::async {

void findBlocksIn(const detail::argument &Argument,
                  std::vector<std::shared_ptr<const Block>> &Found) {
  // Most counts and floating-point numbers are outside this range, and no address is.
  constexpr std::uintptr_t Lowest = 1 << 16, Highest = std::uintptr_t{1} << 57;
  for (std::size_t Offset = 0; Offset + sizeof(void *) <= Argument.size; Offset += sizeof(void *)) {
    std::uintptr_t Word = 0;
    std::memcpy(&Word, static_cast<const char *>(Argument.address) + Offset, sizeof Word);
    if (Word < Lowest || Word >= Highest)
      continue;
    if (auto Home = findBlock(reinterpret_cast<const void *>(Word)))
      Found.push_back(std::move(Home));
  }
}

std::vector<detail::argument> argumentsOf(const Launch &Work) {
  std::vector<detail::argument> All;
  for (const abi::Param &Each : Work.Kernel.Params)
    All.push_back({Work.Arguments[All.size()], Each.Size, Each.Align});
  return All;
}

SavedArguments::SavedArguments(std::span<const detail::argument> Given)
    : Addresses(Given.size() + detail::hidden_arguments) {
  std::size_t Room = 0;
  for (const detail::argument &Each : Given)
    Room += Each.size + Each.alignment;
  Storage = std::make_unique_for_overwrite<std::byte[]>(Room);

  void *Free = Storage.get();
  for (std::size_t Index = 0; const detail::argument &Each : Given) {
    std::align(Each.alignment, Each.size, Free, Room);
    Addresses[Index++] = std::memcpy(Free, Each.address, Each.size);
    Free = static_cast<std::byte *>(Free) + Each.size;
    Room -= Each.size;
  }
}

} // namespace cxo::rt::async
