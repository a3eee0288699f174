// What automatic specialisation costs the thread that launches, beside the same with it off.
#include <cxo/cxo.hpp>
#include <cxo/specialize.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

[[cxo::kernel]] void remainders(unsigned terms, unsigned modulus,
                                cxo::disjoint_slice<unsigned> out) {
  auto i = cxo::thread::index_1d();
  unsigned sum = 0;
  for (unsigned k = 0; k < terms; ++k)
    sum += (unsigned(i) + k * k) % modulus;
  if (unsigned *slot = out.get(i))
    *slot = sum;
}

template <class F> double microseconds(F work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

struct Bench {
  cxo::stream stream;
  cxo::buffer<unsigned> out = cxo::buffer<unsigned>::zeroed(stream, 1 << 24);

  void launch(std::size_t count, unsigned terms, unsigned modulus) {
    cxo::launch<remainders>(stream, cxo::launch_config::for_elements(count), terms, modulus,
                            out.subslice(0, count));
  }

  void check(unsigned terms, unsigned modulus) {
    const std::vector<unsigned> sums = out.to_vector(stream);
    for (unsigned i = 0; i < sums.size(); i += 997) {
      unsigned sum = 0;
      for (unsigned k = 0; k < terms; ++k)
        sum += (i + k * k) % modulus;
      if (sums[i] != sum) {
        std::fprintf(stderr, "element %u is %u, expected %u\n", i, sums[i], sum);
        std::exit(1);
      }
    }
  }

  // Rounds with specialisation on and off take turns.
  void short_launches(const char *name, unsigned step) {
    constexpr int rounds = 101, launches = 400;
    std::vector<double> times[2];
    unsigned modulus = 3;
    for (int round = 0; round < 2 * rounds; ++round) {
      cxo::enable_specialization(stream.get_device(), round % 2);
      times[round % 2].push_back(microseconds([&] {
        for (int k = 0; k < launches; ++k)
          launch(32, 1, modulus += step);
      }));
      stream.sync();
    }
    std::printf("%s | cxo | %.4f\n", name, median(times[1]) / launches);
    std::printf("%s | off | %.4f\n", name, median(times[0]) / launches);
  }

  void warm_up(const char *contender, bool on) {
    constexpr unsigned terms = 40, modulus = 1009;
    cxo::enable_specialization(stream.get_device(), on);
    double slowest_launch = 0, slowest_wait = 0, last_wait = 0;
    for (int k = 0; k < 500 || cxo::specialization_pending(stream.get_device()); ++k) {
      const double took = microseconds([&] { launch(out.size(), terms, modulus); });
      slowest_launch = std::max(slowest_launch, took);
      last_wait = microseconds([&] { stream.sync(); });
      slowest_wait = std::max(slowest_wait, last_wait);
    }
    check(terms, modulus);
    std::printf("slowest launch of a warm-up | %s | %.1f\n", contender, slowest_launch);
    std::printf("slowest wait of a warm-up | %s | %.1f\n", contender, slowest_wait);
    std::printf("last wait | %s | %.1f\n", contender, last_wait);
  }
};

} // namespace

int main() {
  Bench bench;
  bench.launch(32, 1, 1);
  bench.stream.sync();
  bench.warm_up("cxo", true);
  bench.warm_up("off", false);
  bench.short_launches("short launch, same sizes", 0);
  bench.short_launches("short launch, new sizes", 1);
}
