// Log parsing: to_string, string_view splitting, <cctype>, stoi and stoul.
#include <algorithm>
#include <cctype>
#include <cstdint>
#include <string>
#include <string_view>

HD inline std::uint64_t compute(std::uint32_t i) {
  std::string line = "Sensor=" + std::to_string(i) + ";Offset= " + std::to_string(100 - int(i)) +
                     ";Mask=0x" + std::to_string(i * 7) + "f";
  std::transform(line.begin(), line.end(), line.begin(),
                 [](unsigned char c) { return std::tolower(c); });
  line.replace(line.find("sensor"), 6, "id");
  std::uint64_t hash =
      std::count_if(line.begin(), line.end(), [](unsigned char c) { return std::isdigit(c); });
  for (std::string_view rest = line; !rest.empty();) {
    const std::string_view field = rest.substr(0, rest.find(';'));
    rest.remove_prefix(std::min(rest.size(), field.size() + 1));
    const std::string value(field.substr(field.find('=') + 1));
    hash = hash * 1000003 +
           (field.starts_with("mask") ? std::stoul(value, nullptr, 16) : std::stoi(value));
  }
  return hash;
}
