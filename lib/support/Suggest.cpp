#include "support/Suggest.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cxo {

std::string suggest(StringRef Typed, ArrayRef<std::string> Choices, StringRef Plural) {
  if (Choices.empty())
    return "";
  // Among equally distant choices, the one that shares the longest start wins: sm_91 gives sm_90.
  unsigned Limit = std::clamp<size_t>(Typed.size() / 2, 1, 4);
  std::pair<unsigned, ptrdiff_t> Best = {Limit + 1, 0};
  StringRef Nearest;
  for (StringRef Choice : Choices) {
    unsigned Distance = Typed.edit_distance_insensitive(Choice, /*AllowReplacements=*/true, Limit);
    ptrdiff_t Shared = std::ranges::mismatch(Typed, Choice).in1 - Typed.begin();
    if (Distance <= Limit && std::pair(Distance, -Shared) < Best) {
      Best = {Distance, -Shared};
      Nearest = Choice;
    }
  }
  if (!Nearest.empty())
    return ("\nhelp: did you mean '" + Nearest + "'?").str();
  return ("\nhelp: " + Plural + " are: " + join(Choices, ", ")).str();
}

} // namespace cxo
