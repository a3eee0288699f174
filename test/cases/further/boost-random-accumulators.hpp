// Monte Carlo: Boost.Random samples summarised by Boost.Accumulators.
// needs: libboost1.81-dev
#include <boost/accumulators/accumulators.hpp>
#include <boost/accumulators/statistics/max.hpp>
#include <boost/accumulators/statistics/mean.hpp>
#include <boost/accumulators/statistics/stats.hpp>
#include <boost/accumulators/statistics/variance.hpp>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/taus88.hpp>
#include <cstdint>

HD inline double compute(std::uint32_t i) {
  namespace acc = boost::accumulators;
  boost::random::taus88 engine(i * 2654435761u + 12345);
  boost::random::normal_distribution<double> service(20, 2);
  boost::random::exponential_distribution<double> wait(0.5);
  acc::accumulator_set<double, acc::stats<acc::tag::mean, acc::tag::variance, acc::tag::max>> stats;
  for (int k = 0; k < 32; ++k) {
    const double queued = wait(engine);
    stats(queued + service(engine));
  }
  return acc::mean(stats) + acc::variance(stats) + acc::max(stats);
}
