// What code built with --device-sanitize tells the CPU device's sanitizer. Only such code names
// these functions, so other programs are linked without the sanitizer.
//
// Like Abi.h, this is a contract between objects and the runtime.
#pragma once

#include "runtime/Abi.h"

#include <cstddef>
#include <cstdint>

namespace cxo::abi {

/// The start of each block of the device heap, which `malloc` keeps for itself.
inline constexpr std::size_t HeapHeaderBytes = 16;

/// Added to a site that is no line of the user's. The thread's caller is reported in its place.
inline constexpr std::uint32_t LibrarySite = 1U << 31;

enum AccessFlag : std::uint32_t {
  Reads = 1U << 0,
  Writes = 1U << 1,
  /// Atomic or volatile.
  Atomic = 1U << 2,
  Acquires = 1U << 3,
  Releases = 1U << 4,
  /// Some of the bytes may be padding.
  SomePadding = 1U << 5,
  /// All of them may be, or they are read only to be put back.
  OnlyPadding = 1U << 6,
  /// A write that `__cxo_sanitize_copy` follows.
  Copies = 1U << 7,
};

struct CheckedVariable {
  /// Empty if the user gave it none.
  const char *Name;
  /// For a shared variable, its offset from `CpuBlock::Shared`.
  std::uint64_t Address;
  std::uint64_t Size;
  std::uint64_t Writable;
};

/// The instrumented code of one image.
struct CheckedImage {
  Table<CpuEntry> Entries;
  Table<CheckedVariable> Statics, Shared;
};

} // namespace cxo::abi

// `Origin` is the pointer that an address was computed from. `Flags` are `abi::AccessFlag`s. A call
// that comes before a bad access faults.
extern "C" {

/// Called before the program's own static initialisers.
void __cxo_sanitize_image(const cxo::abi::CheckedImage *Image) noexcept;

/// Before an access.
void __cxo_sanitize_access(const cxo::abi::CpuBlock *Block, std::uint32_t Site, const char *Origin,
                           const char *Address, std::uint64_t Size, std::uint64_t Align,
                           std::uint32_t Flags) noexcept;
/// Before an access to a local variable, which has `Extent` bytes at `Origin`.
void __cxo_sanitize_local(const cxo::abi::CpuBlock *Block, std::uint32_t Site, const char *Origin,
                          const char *Address, std::uint64_t Size, std::uint64_t Extent,
                          std::uint32_t Flags) noexcept;
/// After the calls for the two sides of a `memcpy`.
void __cxo_sanitize_copy(const cxo::abi::CpuBlock *Block, const char *To, const char *From,
                         std::uint64_t Size) noexcept;
/// After an `Atomic` access, with what it did.
void __cxo_sanitize_atomic(const cxo::abi::CpuBlock *Block, std::uint32_t Site, const char *Address,
                           std::uint64_t Size, std::uint32_t Flags) noexcept;
void __cxo_sanitize_fence(const cxo::abi::CpuBlock *Block, std::uint32_t Flags) noexcept;
/// Gives the thread's next atomic access, fence or arrival this order and this `cxo::scope`.
void __cxo_sanitize_ordering(const cxo::abi::CpuBlock *Block, std::uint32_t Site, bool Acquires,
                             bool Releases, std::uint32_t Scope) noexcept;
/// After a write that a GPU would only have started.
void __cxo_sanitize_async_start(const cxo::abi::CpuBlock *Block, std::uint32_t Site,
                                const char *Address, std::uint64_t Size) noexcept;
/// Closes a group of the thread's started writes.
void __cxo_sanitize_async_commit(const cxo::abi::CpuBlock *Block, std::uint32_t Site) noexcept;
/// Ends those of all but its newest `GroupsLeft` groups, or else `Everything`, in a group or not.
void __cxo_sanitize_async_wait(const cxo::abi::CpuBlock *Block, std::uint32_t Site,
                               std::uint32_t GroupsLeft, bool Everything) noexcept;
/// Sets the user's line from which the thread calls a library, and returns the one before.
std::uint32_t __cxo_sanitize_caller(const cxo::abi::CpuBlock *Block, std::uint32_t Site) noexcept;
}
