// Validation: checks that format a message with streams and throw, and never fire.
#include <cstdint>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <string>

struct range_error : std::runtime_error {
  double value;
  range_error(const std::string &message, double value) : runtime_error(message), value(value) {}
};

inline std::string describe(const char *name, double value) {
  std::ostringstream text;
  text << name << " = " << std::setprecision(3) << value;
  return text.str();
}

HD inline double interpolate(const double (&knots)[5], double x) {
  if (x < 0)
    throw range_error(describe("x", x) + " is negative", x);
  if (x >= 4) {
    std::stringstream message;
    message << "cannot extrapolate to " << x << " from";
    for (double knot : knots)
      message << ' ' << std::fixed << knot;
    message << std::endl;
    throw std::out_of_range(message.str());
  }
  const int cell = int(x);
  return knots[cell] + (x - cell) * (knots[cell + 1] - knots[cell]);
}

HD inline double compute(std::uint32_t i) {
  const double knots[5] = {1, 2.5 + i % 3, 4, 9.0 + i % 5, 20};
  return interpolate(knots, i / 1024.0);
}
