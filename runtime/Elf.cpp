#include "runtime/Elf.h"

#include <cstdint>

#include <dlfcn.h>
#include <link.h>

namespace cxo::rt {
namespace {

struct Segment {
  /// Empty for the program itself.
  const char *File = "";
  std::uintptr_t Start = 0, Size = 0;
};

/// The segment around `Address` that has none of the `Forbidden` permissions.
std::optional<Segment> findSegment(const void *Address, unsigned Forbidden) {
  struct Search {
    std::uintptr_t Address;
    unsigned Forbidden;
    std::optional<Segment> Found;
  } Wanted = {reinterpret_cast<std::uintptr_t>(Address), Forbidden, std::nullopt};

  auto Visit = [](dl_phdr_info *File, std::size_t, void *Data) {
    auto &Wanted = *static_cast<Search *>(Data);
    for (const auto &Header : std::span(File->dlpi_phdr, File->dlpi_phnum)) {
      const std::uintptr_t Start = File->dlpi_addr + Header.p_vaddr;
      if (Header.p_type == PT_LOAD && !(Header.p_flags & Wanted.Forbidden) &&
          Wanted.Address - Start <= Header.p_memsz) {
        Wanted.Found = {File->dlpi_name, Start, Header.p_memsz};
        return 1;
      }
    }
    return 0;
  };
  ::dl_iterate_phdr(Visit, &Wanted);
  return Wanted.Found;
}

} // namespace

void pinFileAt(const void *Address) {
  if (const auto Found = findSegment(Address, 0); Found && *Found->File)
    ::dlopen(Found->File, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

std::optional<std::span<const char>> constantSegmentAt(const void *Address) {
  const auto Found = findSegment(Address, PF_W | PF_X);
  if (!Found)
    return std::nullopt;
  return std::span(reinterpret_cast<const char *>(Found->Start), Found->Size);
}

} // namespace cxo::rt
