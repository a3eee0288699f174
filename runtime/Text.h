// What the runtime's readers of text share.
#pragma once

#include <algorithm>
#include <string_view>

namespace cxo::rt {

inline constexpr std::string_view Spaces = " \t\r\n", ByteOrderMark = "\xef\xbb\xbf";

inline std::string_view trim(std::string_view Text) {
  Text.remove_prefix(std::min(Text.find_first_not_of(Spaces), Text.size()));
  return Text.substr(0, Text.find_last_not_of(Spaces) + 1);
}

} // namespace cxo::rt
