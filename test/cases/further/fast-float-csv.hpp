// Ingest: parse a CSV row of decimals with fast_float, including one that needs its slow path.
// needs: libfast-float-dev
#include <bit>
#include <cstdint>
#include <fast_float/fast_float.h>

HD inline std::uint64_t compute(std::uint32_t i) {
  char row[] = "0000.125,-3.0000e-17,9007199254740993.00000000000000000000000000,6.02e23";
  for (std::uint32_t k = 0, digits = i; k < 4; ++k, digits /= 10)
    row[3 - k] = row[12 + k] = char('0' + digits % 10);
  row[62] = char('0' + i % 2); // Breaks a tie between two doubles.
  std::uint64_t hash = 0;
  const char *const end = row + sizeof row - 1;
  for (const char *field = row; field < end; ++field) {
    double value = 0;
    const auto [next, error] = fast_float::from_chars(field, end, value);
    if (error != std::errc())
      return 0;
    hash = hash * 1099511628211ull + std::bit_cast<std::uint64_t>(value);
    field = next;
  }
  return hash;
}
