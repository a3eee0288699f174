#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace cxo {

bool hasControlCharacter(StringRef Text) {
  return any_of(Text, [](unsigned char C) { return C < ' ' || C == 0x7f; });
}

std::string validUtf8(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

std::string shortHash(StringRef Text) {
  return utohexstr(xxh3_64bits(Text), /*LowerCase=*/true, /*Width=*/16);
}

std::string countOf(size_t Count, StringRef Noun) {
  return (Twine(Count) + " " + Noun + (Count == 1 ? "" : "s")).str();
}

std::string formatSeconds(double Seconds) {
  if (Seconds < 0.01)
    return formatv("{0:F1} ms", Seconds * 1000);
  if (Seconds < 1)
    return formatv("{0:F0} ms", Seconds * 1000);
  return formatv("{0:F2} s", Seconds);
}

} // namespace cxo
