// Chemistry: molar masses from a global const map, vector and string, built before main.
#include <cstdint>
#include <map>
#include <string>
#include <vector>

const std::map<std::string, double> atomic_mass = {
    {"H", 1.008}, {"C", 12.011}, {"N", 14.007}, {"O", 15.999}, {"Cl", 35.45}};
const std::vector<std::vector<std::string>> groups = {
    {"C", "H", "H", "H"}, {"O", "H"}, {"N", "H", "H"}, {"Cl"}};
const std::string backbone = "CCOCCNCCCCOCCCNCCCCC";

HD inline double compute(std::uint32_t i) {
  double mass = 0;
  for (char atom : backbone.substr(i % 7, 3 + i % 11))
    mass += atomic_mass.at(std::string(1, atom));
  for (std::uint32_t rest = i; rest != 0; rest /= groups.size())
    for (const std::string &atom : groups[rest % groups.size()])
      mass += atomic_mass.find(atom)->second;
  return mass;
}
