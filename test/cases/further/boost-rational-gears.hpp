// Gear trains: exact ratios with Boost.Rational over a sliding Boost.CircularBuffer window.
// needs: libboost1.81-dev
#include <boost/circular_buffer.hpp>
#include <boost/rational.hpp>
#include <cstdint>
#include <functional>
#include <numeric>

HD inline std::uint64_t compute(std::uint32_t i) {
  using ratio = boost::rational<std::int64_t>;
  boost::circular_buffer<ratio> stages(3);
  ratio best(0);
  for (std::uint32_t k = 0; k < 8; ++k) {
    stages.push_back(ratio(12 + (i * 7 + k * k) % 40, 12 + (i / 40 + 11 * k) % 37));
    const ratio train =
        std::accumulate(stages.begin(), stages.end(), ratio(1), std::multiplies<>());
    if (abs(train - ratio(22, 7)) < abs(best - ratio(22, 7)))
      best = train;
  }
  best += stages.front() - stages.back() / 100;
  return std::uint64_t(best.numerator()) * 1000003 + best.denominator();
}
