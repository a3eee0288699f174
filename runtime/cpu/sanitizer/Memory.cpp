#include "runtime/cpu/sanitizer/Memory.h"

#include <cxo/detail/runtime.hpp>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

namespace cxo::rt::cpu::sanitizer {
namespace {

static_assert(GapBytes % detail::buffer_alignment == 0);

constexpr std::uint64_t MostQuarantinedBytes = std::uint64_t{256} << 20;

std::uint64_t footprint(const Region &Owned) { return Owned.Size + 2 * GapBytes; }

} // namespace

void Region::markWritten(std::uint64_t Offset, std::uint64_t Bytes) {
  if (Bytes == Size)
    Unwritten = std::vector<std::uint8_t>();
  if (!Unwritten.empty())
    std::memset(Unwritten.data() + Offset, 0, Bytes);
}

std::uint64_t Region::countUnwritten(std::uint64_t Offset, std::uint64_t Bytes) const {
  if (Unwritten.empty())
    return 0;
  return std::count(Unwritten.data() + Offset, Unwritten.data() + Offset + Bytes, 1);
}

Region *GlobalMemory::allocate(RegionKind Kind, std::uint64_t Size, std::uint64_t Skew) noexcept {
  void *Start = nullptr;
  if (::posix_memalign(&Start, GapBytes, Skew + Size + 2 * GapBytes) != 0)
    return nullptr;
  // Where `free` looks for a header, a buffer must not seem to have one.
  std::memset(Start, 0, GapBytes);
  const std::uintptr_t Begin = numberOf(Start) + GapBytes + Skew;
  try {
    Region Fresh = {.Kind = Kind, .Begin = Begin, .Size = Size};
    Fresh.Unwritten.assign(TracksWrites ? Size : 0, 1);
    return &Regions.emplace(Begin, std::move(Fresh)).first->second;
  } catch (const std::bad_alloc &) {
    std::free(Start);
    return nullptr;
  }
}

void GlobalMemory::release(Region &Live) {
  Live.Freed = true;
  Live.markWritten(0, Live.Size);
  Live.Accesses.reset();
  // The newest stays, however large it is.
  for (; QuarantinedBytes > MostQuarantinedBytes; Quarantine.pop_front()) {
    QuarantinedBytes -= footprint(*Quarantine.front());
    erase(Quarantine.front()->Begin);
  }
  Quarantine.push_back(&Live);
  QuarantinedBytes += footprint(Live);
}

void GlobalMemory::erase(std::uintptr_t Begin) {
  std::free(reinterpret_cast<void *>(Begin / GapBytes * GapBytes - GapBytes));
  Regions.erase(Begin);
  Recent = {};
}

void GlobalMemory::addStatic(const abi::CheckedVariable &Variable) {
  if (Variable.Size > 0)
    Regions.emplace(Variable.Address,
                    Region{.Kind = Variable.Writable ? RegionKind::Variable : RegionKind::Constant,
                           .Begin = Variable.Address,
                           .Size = Variable.Size,
                           .Name = Variable.Name});
}

Region *GlobalMemory::near(std::uintptr_t Address) {
  for (Region *Known : Recent)
    if (Known && Known->holds(Address, 1))
      return Known;
  const auto After = Regions.upper_bound(Address);
  Region *Best = After != Regions.begin() ? &std::prev(After)->second : nullptr;
  if (After != Regions.end() &&
      (!Best || After->second.distanceTo(Address) < Best->distanceTo(Address)))
    Best = &After->second;
  if (!Best || Best->distanceTo(Address) >= GapBytes)
    return nullptr;
  return Recent[NextRecent++ % Recent.size()] = Best;
}

History &GlobalMemory::historyOf(Region &Touched) {
  if (!Touched.Accesses) {
    Touched.Accesses = std::make_unique<History>(Touched.Size);
    if (Touched.Kind < RegionKind::Shared)
      Used.push_back(Touched.Begin);
  }
  return *Touched.Accesses;
}

void GlobalMemory::forgetAccesses() {
  for (const std::uintptr_t Begin : std::exchange(Used, {}))
    if (const auto Found = Regions.find(Begin); Found != Regions.end())
      Found->second.Accesses.reset();
}

void GlobalMemory::markAllWritten() {
  for (auto &[Begin, Each] : Regions)
    Each.markWritten(0, Each.Size);
}

} // namespace cxo::rt::cpu::sanitizer
