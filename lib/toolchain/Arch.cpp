#include "toolchain/Arch.h"

#include "support/Error.h"
#include "support/Path.h"
#include "support/Suggest.h"
#include "toolchain/Gpu.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cxo {
namespace {

struct ArchInfo {
  GpuArch Arch;
  unsigned LowestPtx;
};

// CUDA 13 dropped sm_70 and sm_72, and renamed sm_101 to sm_110.
constexpr ArchInfo ArchTable[] = {
    {{70}, 60},       {{72}, 61},       {{75}, 63},       {{80}, 70},       {{86}, 71},
    {{87}, 74},       {{88}, 90},       {{89}, 78},       {{90}, 78},       {{90, 'a'}, 80},
    {{100}, 86},      {{100, 'a'}, 86}, {{100, 'f'}, 88}, {{101}, 86},      {{101, 'a'}, 86},
    {{101, 'f'}, 88}, {{103}, 88},      {{103, 'a'}, 88}, {{103, 'f'}, 88}, {{110}, 90},
    {{110, 'a'}, 90}, {{110, 'f'}, 90}, {{120}, 87},      {{120, 'a'}, 87}, {{120, 'f'}, 88},
    {{121}, 88},      {{121, 'a'}, 88}, {{121, 'f'}, 88}};

std::optional<GpuArch> findGpuArch(StringRef Name) {
  for (GpuArch Arch : knownGpuArchs())
    if (Arch.name() == Name)
      return Arch;
  return std::nullopt;
}

Error unknownArch(StringRef Name) {
  std::vector<std::string> Names = {"native", "cpu"};
  for (GpuArch Arch : knownGpuArchs())
    Names.push_back(Arch.name());

  // People bring nvcc's and CMake's spellings: compute_90, 90, 9.0.
  std::string Guess = Name.str();
  if (StringRef Rest = Name; Rest.consume_front("compute_") || (!Rest.empty() && isDigit(Rest[0])))
    Guess = "sm_" + Rest.str();
  erase(Guess, '.');

  unsigned Number = 0;
  if (StringRef Rest = Guess; Rest.consume_front("sm_") && !Rest.getAsInteger(10, Number) &&
                              Number >= 20 && Number < knownGpuArchs().front().Number)
    return usageError("architecture '" + Name + "' is too old\nnote: cxo starts at " +
                      knownGpuArchs().front().name());
  return usageError("unknown architecture '" + Name + "'" + suggest(Guess, Names, "architectures"));
}

} // namespace

std::string GpuArch::name() const {
  std::string Name = "sm_" + std::to_string(Number);
  if (Suffix)
    Name += Suffix;
  return Name;
}

unsigned GpuArch::lowestPtxVersion() const {
  const auto *Info = std::ranges::find(ArchTable, *this, &ArchInfo::Arch);
  assert(Info != std::end(ArchTable) && "not a known architecture");
  return Info->LowestPtx;
}

ArrayRef<GpuArch> knownGpuArchs() {
  static const auto Archs = to_vector(map_range(ArchTable, [](ArchInfo I) { return I.Arch; }));
  return Archs;
}

std::string ArchList::str() const {
  std::vector<std::string> Names;
  for (GpuArch Arch : Gpus)
    Names.push_back(Arch.name());
  if (Native)
    Names.emplace_back("native");
  if (Cpu)
    Names.emplace_back("cpu");
  return join(Names, ",");
}

Expected<ArchList> parseArchList(StringRef Text) {
  ArchList List{.Gpus = {}, .Native = false, .Cpu = false};
  SmallVector<StringRef> Names;
  Text.split(Names, ',');
  for (StringRef Name : Names) {
    Name = Name.trim();
    if (Name.empty())
      return usageError("an architecture is missing in '" + Text +
                        "'\nhelp: write a list such as 'sm_90,cpu'");
    if (Name == "native")
      List.Native = true;
    else if (Name == "cpu")
      List.Cpu = true;
    else if (std::optional<GpuArch> Arch = findGpuArch(Name))
      List.Gpus.push_back(*Arch);
    else
      return unknownArch(Name);
  }
  sort(List.Gpus);
  List.Gpus.erase(unique(List.Gpus), List.Gpus.end());
  return List;
}

Expected<std::optional<GpuArch>> localGpuArch() {
  if (StringRef Forced = environment("CXO_NATIVE_ARCH"); !Forced.empty()) {
    std::optional<GpuArch> Arch = findGpuArch(Forced);
    if (Forced == "none" || (Arch && !Arch->Suffix))
      return Arch;
    return usageError("CXO_NATIVE_ARCH is '" + Forced +
                      "'\nhelp: use 'none' or an architecture with no suffix, such as 'sm_90'");
  }

  Expected<std::optional<CudaDriver>> Driver = queryCudaDriver();
  if (!Driver)
    return Driver.takeError();
  const std::optional<CudaDriver> &Found = *Driver;
  if (!Found || Found->Gpus.empty())
    return std::nullopt;

  const Gpu &First = Found->Gpus.front();
  for (GpuArch Arch : reverse(knownGpuArchs()))
    if (!Arch.Suffix && Arch.Number <= First.Arch)
      return Arch;
  return failure("the GPU, " + First.Name + ", is sm_" + Twine(First.Arch) +
                 ", and cxo starts at " + knownGpuArchs().front().name() +
                 "\nhelp: build with '--arch cpu' and run with CXO_DEVICE=cpu");
}

} // namespace cxo
