// Standard C++ that nvcc refuses in device code.
#include <algorithm>
#include <charconv>
#include <string_view>

extern "C" [[cxo::device_function]] double parse_number(const char *text) {
  const std::string_view all = text;
  double value = 0;
  std::from_chars(all.begin(), all.end(), value);
  return value;
}

extern "C" [[cxo::device_function]] double median(double *values, int count) {
  std::nth_element(values, values + count / 2, values + count);
  return values[count / 2];
}
