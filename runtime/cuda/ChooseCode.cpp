#include "runtime/cuda/ChooseCode.h"

#include "runtime/Error.h"
#include "runtime/Forms.h"

#include <algorithm>
#include <functional>
#include <tuple>

namespace cxo::rt::cuda {
namespace {

bool runsOn(const abi::Code &Code, unsigned Arch) {
  if (Code.Suffix == 'a')
    return Code.Arch == Arch;
  if (Code.Kind == abi::CodeKind::Ptx && Code.Suffix == 0)
    return Code.Arch <= Arch;
  return Code.Arch <= Arch && Code.Arch / 10 == Arch / 10;
}

} // namespace

std::vector<const abi::Code *> chooseCode(abi::Table<abi::Code> Codes, unsigned Arch) {
  std::vector<const abi::Code *> Chosen;
  for (const abi::Code &Code : Codes)
    if (Code.Kind != abi::FormList && runsOn(Code, Arch))
      Chosen.push_back(&Code);
  std::ranges::sort(Chosen, std::greater(), [](const abi::Code *Code) {
    return std::tuple(Code->Kind == abi::CodeKind::Cubin, Code->Arch, Code->Suffix == 'a',
                      Code->Suffix == 'f');
  });
  return Chosen;
}

std::string codeName(const abi::Code &Code) {
  return concat("sm_", Code.Arch, std::string(Code.Suffix ? 1 : 0, static_cast<char>(Code.Suffix)),
                Code.Kind == abi::CodeKind::Cubin ? " cubin" : " PTX");
}

} // namespace cxo::rt::cuda
