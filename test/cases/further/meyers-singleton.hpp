// Colour science: tables built on first use and returned by const reference.
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

class gamma_curve {
public:
  HD static const gamma_curve &instance() {
    static const gamma_curve curve;
    return curve;
  }
  HD double operator()(std::uint8_t code) const { return linear[code]; }

private:
  HD gamma_curve() {
    for (int code = 0; code < 256; ++code)
      linear[code] = std::pow((code / 255.0 + 0.055) / 1.055, 2.4);
  }
  std::array<double, 256> linear;
};

HD inline const std::vector<double> &luma_weights() {
  static std::vector<double> weights{0.2126, 0.7152, 0.0722};
  return weights;
}

HD inline double compute(std::uint32_t i) {
  std::uint32_t pixel = i * 2654435761u;
  double luma = 0;
  for (double weight : luma_weights())
    luma += weight * gamma_curve::instance()(pixel >>= 8);
  return luma;
}
