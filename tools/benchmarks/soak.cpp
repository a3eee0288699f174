// A million launches, copies, allocations and replays from 8 threads, in pipelines of which some
// are dropped in flight and some fault. Fails if a result or an error is wrong, or if memory grows
// after the first fifth of the run. An argument sets another number of operations.
#include <cxo/async.hpp>
#include <cxo/cxo.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include <unistd.h>

// Faults if `reach` is beyond the elements.
[[cxo::kernel]] void add(cxo::slice<const int> in, cxo::disjoint_slice<int> out,
                         std::size_t reach) {
  const auto i = cxo::thread::index_1d();
  if (int *each = out.get(i))
    *each += in[i] * in[reach];
}

namespace {

using ints = cxo::buffer<int>;
using values = std::vector<int>;

constexpr unsigned thread_count = 8, rounds = 10, settled_round = 2;
constexpr std::size_t length = 256;
constexpr double most_growth_mib = 4;

std::atomic<long> operations, pipelines, dropped, faulted, wrong;

class worker {
public:
  worker(unsigned seed, const cxo::shared_operation<ints> &ones) : random_(seed), ones_(ones) {}

  void run_until(long total) {
    for (; operations < total; ++pipelines) {
      const int start = static_cast<int>(random_() % 1'000'000);
      const unsigned choice = random_() % 100;
      if (choice < 40) {
        check(successor(start).sync(), start + 1);
      } else if (choice < 55) {
        const auto [a, b] = cxo::when_all(successor(start), successor(-start)).sync();
        check(a, start + 1);
        check(b, 1 - start);
      } else if (choice < 70) {
        check(two_steps(start).start().sync(), start + 2);
      } else if (choice < 85) {
        std::ranges::fill(input_, start);
        ++operations;
        check(*graph_.replay().sync(), start + 1);
      } else if (choice < 95) {
        ++dropped;
        (void)(choice % 2 ? successor(start) : two_steps(start)).start();
      } else {
        expect_fault(start);
      }
    }
  }

private:
  // Counts each operation as it is queued, since a dropped task never gets to its later ones.
  template <class Range> cxo::operation<values> add_one(Range &&start, std::size_t reach) {
    return cxo::when_all(ones_.use(), ints::from_host(std::forward<Range>(start)))
        .let_value([reach](const ints &ones, ints &all) {
          operations += 4;
          return cxo::launch<add>(cxo::launch_config::for_elements(length), ones, all, reach) >>
                 all.to_vector();
        });
  }

  cxo::operation<values> successor(int start) { return add_one(values(length, start), 0); }

  cxo::task<values> two_steps(int start) {
    co_return co_await add_one(co_await successor(start), 0);
  }

  void expect_fault(int start) {
    const std::size_t reach = length + start;
    try {
      cxo::when_all(successor(start), add_one(values(length), reach)).sync();
      ++wrong;
    } catch (const cxo::error &thrown) {
      ++faulted;
      wrong += !std::strstr(thrown.what(), ("index " + std::to_string(reach) + " is").c_str());
    }
  }

  static void check(const values &all, int expected) { wrong += all != values(length, expected); }

  std::minstd_rand random_;
  cxo::shared_operation<ints> ones_;
  values input_ = values(length);
  cxo::graph<values> graph_{add_one(std::span(input_), 0)};
};

double resident_mib() {
  long pages = 0;
  std::FILE *status = std::fopen("/proc/self/statm", "r");
  if (!status || std::fscanf(status, "%*d %ld", &pages) != 1) // NOLINT(bugprone-unchecked-*)
    std::abort();
  std::fclose(status);
  return static_cast<double>(pages * ::sysconf(_SC_PAGESIZE)) / (1 << 20);
}

// The CPU device's memory is the host's.
double device_mib() {
  const cxo::device on;
  return on.is_gpu() ? static_cast<double>(on.memory_size() - on.free_memory()) / (1 << 20) : 0;
}

} // namespace

int main(int count, char **arguments) {
  const long total = count > 1 ? std::strtol(arguments[1], nullptr, 10) : 1'000'000;
  const auto ones = ints::from_host(values(length, 1)).split();
  ones.use().sync();
  std::vector<std::unique_ptr<worker>> workers;
  for (unsigned seed = 1; seed <= thread_count; ++seed)
    workers.push_back(std::make_unique<worker>(seed, ones));

  const auto start = std::chrono::steady_clock::now();
  double host_before = 0, device_before = 0, host_growth = 0, device_growth = 0;
  for (unsigned round = 1; round <= rounds; ++round) {
    std::vector<std::jthread> threads;
    for (const auto &each : workers)
      threads.emplace_back(&worker::run_until, each.get(), total * round / rounds);
    threads.clear();
    const double host = resident_mib(), device = device_mib();
    std::fprintf(stderr, "after %7ld operations: %.1f MiB on the host, %.1f MiB on the device\n",
                 operations.load(), host, device);
    if (round <= settled_round) {
      host_before = host;
      device_before = device;
    }
    host_growth = std::max(host_growth, host - host_before);
    device_growth = std::max(device_growth, device - device_before);
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;

  const std::pair<const char *, double> figures[] = {{"operations", operations},
                                                     {"pipelines", pipelines},
                                                     {"dropped in flight", dropped},
                                                     {"faulted", faulted},
                                                     {"wrong", wrong},
                                                     {"host growth, MiB", host_growth},
                                                     {"device growth, MiB", device_growth},
                                                     {"seconds", took.count()}};
  for (const auto &[name, value] : figures)
    std::printf("%s | cxo | %.2f\n", name, value);
  return wrong || host_growth > most_growth_mib || device_growth > most_growth_mib;
}
