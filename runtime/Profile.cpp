// Reports to a profiler through NVTX 3, which has no library: a profiler names its own in the
// environment, and that fills in the program's tables of functions. NVIDIA's headers would do the
// same, but the runtime builds without the toolkit. cxo's own profiler is told directly.
#include "runtime/Elf.h"
#include "runtime/Profiler.h"
#include "runtime/Runtime.h"

#include <cxo/profile.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include <dlfcn.h>

namespace cxo {
namespace {

using Function = void (*)();

enum Call : unsigned { Mark = 2, RangePush = 9, RangePop = 11 };
constexpr unsigned CoreModule = 1;
constexpr std::array<unsigned, 7> ModuleSizes = {0, 16, 9, 15, 7, 16, 7};

/// A table points to each call's slot. It starts and ends with null.
struct Module {
  std::array<Function, 16> Slots;
  std::array<Function *, 17> Table;
};
constinit std::array<Module, ModuleSizes.size()> Modules = {};

int getModuleTable(unsigned Which, Function ***Table, unsigned *Size) {
  if (Which == 0 || Which >= Modules.size())
    return 0;
  for (unsigned Index = 1; Index < ModuleSizes[Which]; ++Index)
    Modules[Which].Table[Index] = &Modules[Which].Slots[Index];
  if (Table)
    *Table = Modules[Which].Table.data();
  if (Size)
    *Size = ModuleSizes[Which];
  return 1;
}

const void *getExportTable(std::uint32_t Which) {
  constexpr std::uint32_t CallbacksId = 1, VersionId = 3;
  static constexpr struct {
    std::size_t Size;
    decltype(&getModuleTable) Get;
  } Callbacks = {sizeof Callbacks, getModuleTable};
  static constexpr struct {
    std::size_t Size;
    std::uint32_t Number, Reserved;
    void (*TellProfilersVersion)(std::uint32_t);
  } Version = {sizeof Version, 3, 0, [](std::uint32_t) {}};
  if (Which == CallbacksId)
    return &Callbacks;
  return Which == VersionId ? &Version : nullptr;
}

bool attachProfiler() {
  const char *Path = ::secure_getenv("NVTX_INJECTION64_PATH");
  void *Library = Path && *Path ? ::dlopen(Path, RTLD_LAZY) : nullptr;
  void *Start = Library ? ::dlsym(Library, "InitializeInjectionNvtx2") : nullptr;
  if (!Start)
    return false;
  // The profiler keeps the tables.
  rt::pinFileAt(&ModuleSizes);
  return reinterpret_cast<int (*)(decltype(&getExportTable))>(Start)(getExportTable) != 0;
}

template <class Signature> Signature *find(Call Which) {
  static const bool Attached = attachProfiler();
  return Attached ? reinterpret_cast<Signature *>(Modules[CoreModule].Slots[Which]) : nullptr;
}

void note(rt::HostNote::Kind Kind, const char *Name) {
  if (rt::Profiler *Own = rt::profiler())
    Own->note(Kind, Name);
}

} // namespace

profile_range::profile_range(const char *name) noexcept {
  note(rt::HostNote::Begin, name);
  if (auto *Push = find<int(const char *)>(RangePush))
    Push(name ? name : "");
}

profile_range::~profile_range() {
  note(rt::HostNote::End, "");
  if (auto *Pop = find<int()>(RangePop))
    Pop();
}

void profile_mark(const char *name) noexcept {
  note(rt::HostNote::Mark, name);
  if (auto *Note = find<void(const char *)>(Mark))
    Note(name ? name : "");
}

} // namespace cxo
