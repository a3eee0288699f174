// Runs when the build is configured, and prints a header with the tables that the device library
// must share with the host's libraries.

#include <cstdio>
#include <cstring>
#include <system_error>
#include <unordered_map>

int main() {
  std::puts("#pragma once\nnamespace cxo::device::host {");

  std::puts("inline constexpr unsigned long BucketCounts[] = {");
  const std::__detail::_Prime_rehash_policy Policy;
  for (std::size_t Last = 0, Count = Policy._M_next_bkt(1); Count > Last;
       Last = Count, Count = Policy._M_next_bkt(Count + 1))
    std::printf("  %zuU,\n", Count);
  std::puts("};");

  constexpr int LastError = 133;
  std::puts("inline constexpr char ErrorMessages[] =");
  for (int Number = 0; Number <= LastError; ++Number)
    std::printf("  R\"(%s)\" \"\\0\"\n", std::strerror(Number));
  std::puts(";\ninline constexpr bool IsGenericError[] = {");
  for (int Number = 0; Number <= LastError; ++Number) {
    const std::error_condition Condition = std::system_category().default_error_condition(Number);
    std::puts(Condition.category() == std::generic_category() ? "  true," : "  false,");
  }
  std::puts("};\n}");
}
