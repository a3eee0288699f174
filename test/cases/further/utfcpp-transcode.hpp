// Text: build, validate and transcode UTF-8 with utfcpp's checked interface.
// needs: libutfcpp-dev
#include <cstdint>
#include <iterator>
#include <string>
#include <utf8cpp/utf8.h>

HD inline std::uint64_t compute(std::uint32_t i) {
  std::string text = "na\xc3\xafve ";
  for (char32_t base : {0x41, 0x390, 0x4e00, 0x1f600})
    utf8::append(base + i % 59 + i / 128, std::back_inserter(text));
  if (i % 5 == 0)
    text.pop_back();
  text.erase(utf8::find_invalid(text.begin(), text.end()), text.end());
  std::u16string wide;
  utf8::utf8to16(text.begin(), text.end(), std::back_inserter(wide));
  std::uint64_t hash = utf8::distance(text.begin(), text.end());
  for (char16_t unit : wide)
    hash = hash * 65599 + unit;
  return hash;
}
