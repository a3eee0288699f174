#include "ir/ArchMatch.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cxo {
namespace {

/// sm_101 was renamed sm_110, and is not of sm_100's family.
unsigned familyOf(unsigned Number) { return Number == 101 ? 11 : Number / 10; }

} // namespace

bool isAmong(GpuArch Arch, StringRef List) {
  return any_of(split(List, ','), [&](StringRef Item) {
    unsigned Number = 0;
    Item = Item.trim();
    if (Item.consumeInteger(10, Number))
      return false;
    if (Item == "a")
      return Arch == GpuArch{Number, 'a'};
    if (Item == "f")
      return Arch.Suffix && familyOf(Arch.Number) == familyOf(Number) && Arch.Number >= Number;
    return Arch.Number >= Number;
  });
}

std::string describeArchs(StringRef List) {
  std::string Text;
  for (const StringRef Item : split(List, ','))
    Text += (Text.empty() ? "sm_" : " or sm_") + Item.trim().str() +
            (!Item.empty() && isDigit(Item.back()) ? " or later" : "");
  return Text;
}

} // namespace cxo
