// The memory that kernels may reach, piece by piece, and which bytes of it have been written.
#pragma once

#include "runtime/SanitizerCalls.h"
#include "runtime/cpu/sanitizer/History.h"

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <vector>

namespace cxo::rt::cpu::sanitizer {

/// Nothing else lies this near to a buffer or a block of the heap.
inline constexpr std::uint64_t GapBytes = 256;

inline std::uintptr_t numberOf(const void *Pointer) {
  return reinterpret_cast<std::uintptr_t>(Pointer);
}

enum class RegionKind : std::uint8_t { Buffer, Heap, Variable, Constant, Shared, DynamicShared };

struct Region {
  RegionKind Kind = RegionKind::Buffer;
  std::uintptr_t Begin = 0;
  std::uint64_t Size = 0;
  const char *Name = "";
  bool Freed = false;
  /// For the heap.
  const abi::Site *AllocatedAt = nullptr, *FreedAt = nullptr;
  /// What counts it against the heap's limit.
  void *Charge = nullptr;
  /// A flag for each byte. Empty if all have been written, or nobody asks.
  std::vector<std::uint8_t> Unwritten = {};
  /// For the running launch.
  std::unique_ptr<History> Accesses = nullptr;

  /// A pointer to the end belongs to it too.
  bool reaches(std::uintptr_t Address) const { return Address - Begin <= Size; }
  bool holds(std::uintptr_t Address, std::uint64_t Bytes) const {
    return reaches(Address) && Bytes <= Size - (Address - Begin);
  }
  std::uint64_t distanceTo(std::uintptr_t Address) const {
    return Address < Begin ? Begin - Address : reaches(Address) ? 0 : Address - Begin - Size;
  }

  void markWritten(std::uint64_t Offset, std::uint64_t Bytes);
  std::uint64_t countUnwritten(std::uint64_t Offset, std::uint64_t Bytes) const;
};

/// All but shared memory and stacks.
class GlobalMemory {
public:
  explicit GlobalMemory(bool TracksWrites) : TracksWrites(TracksWrites) {}

  /// Aligned as a buffer is, less `Skew`. Null if there is no room.
  Region *allocate(RegionKind Kind, std::uint64_t Size, std::uint64_t Skew = 0) noexcept;
  /// Its address is not used again for a good while.
  void release(Region &Live);
  void addStatic(const abi::CheckedVariable &Variable);

  /// The region at `Address` or within a gap of it, or null.
  Region *near(std::uintptr_t Address);

  History &historyOf(Region &Touched);
  void forgetAccesses();
  void markAllWritten();

private:
  void erase(std::uintptr_t Begin);

  bool TracksWrites;
  std::map<std::uintptr_t, Region> Regions;
  std::array<Region *, 8> Recent = {};
  unsigned NextRecent = 0;
  /// Where the regions with a history begin.
  std::vector<std::uintptr_t> Used;
  /// Freed regions, the oldest first.
  std::deque<Region *> Quarantine;
  std::uint64_t QuarantinedBytes = 0;
};

} // namespace cxo::rt::cpu::sanitizer
