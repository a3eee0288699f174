// Times cxo and its peers in turns, on one stream and the same memory, and checks each one's
// result.
#pragma once

#include "peers.h"

#include <cxo/cxo.hpp>
#include <cxo/timing.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <dlfcn.h>

struct contender {
  const char *name;
  // Empty if the peer is not there.
  std::function<void()> run;
};

class contest {
public:
  // The program's argument, if it has one, is the shared library with the peers.
  contest(int argc, char **argv) {
    if (argc > 1 && !(peers_ = dlopen(argv[1], RTLD_NOW)))
      give_up(dlerror());
  }

  // Use it through PEER.
  template <class... Params, class... Args>
  std::function<void()> peer(void (*)(void *, Params...), const char *name, Args... args) {
    if (!peers_)
      return {};
    const auto function = reinterpret_cast<void (*)(void *, Params...)>(dlsym(peers_, name));
    if (!function)
      give_up(dlerror());
    return [=, on = stream.native_handle()] { function(on, args...); };
  }

  // `spoil` makes the output wrong, and `count_wrong` checks it.
  void hold(const std::string &name, std::vector<contender> contenders, unsigned runs,
            const std::function<void()> &spoil, const std::function<std::size_t()> &count_wrong) {
    std::erase_if(contenders, [](const contender &each) { return !each.run; });
    for (const contender &each : contenders) {
      spoil();
      each.run();
      if (const std::size_t wrong = count_wrong())
        give_up(name + ": " + each.name + " has " + std::to_string(wrong) + " wrong elements");
    }

    // A GPU at its power limit slows as it warms, so each turn has another order.
    constexpr std::size_t turns = 15;
    std::vector<std::vector<double>> times(contenders.size());
    std::vector<std::size_t> order(contenders.size());
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t turn = 0; turn < turns; ++turn) {
      std::ranges::shuffle(order, engine_);
      for (const std::size_t i : order)
        times[i].push_back(cxo::measure(stream, contenders[i].run, {.runs = runs}).median);
    }
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      std::ranges::sort(times[i]);
      std::printf("%s | %s | %.5f\n", name.c_str(), contenders[i].name, 1e3 * times[i][turns / 2]);
    }
    std::fflush(stdout);
  }

  cxo::stream stream;

private:
  [[noreturn]] static void give_up(const std::string &why) {
    std::fprintf(stderr, "%s\n", why.c_str());
    std::exit(1);
  }

  void *peers_ = nullptr;
  std::mt19937 engine_;
};

// A call of a function in peers.h, on the contest's stream.
#define PEER(contest, function, ...)                                                               \
  (contest).peer(static_cast<decltype(&function)>(nullptr), #function, __VA_ARGS__)
