// A family chooses by size, by measuring, from a file or by force, and tuning leaves the data alone.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t | FileCheck %s
#include "../runtime/Inputs/report.hpp"

#include <cxo/hardware.hpp>
#include <cxo/tuning.hpp>

#include <cassert>
#include <cstdlib>
#include <filesystem>
#include <string>

#include <unistd.h>

// The variants differ by far more than a busy machine can blur.
struct slow {
  static constexpr const char *name = "slow";
  static constexpr unsigned microseconds = 20'000, threads = 1;
  static bool prefers(cxo::problem_size size) { return size[0] < 10; }
};
struct quick {
  static constexpr const char *name = "quick";
  static constexpr unsigned microseconds = 0, threads = 1;
  static bool accepts(cxo::problem_size size) { return size[0] % 2 == 0; }
};
struct refused {
  static constexpr const char *name = "refused";
  static constexpr unsigned microseconds = 0, threads = 2000;
  static bool prefers(cxo::problem_size) { return false; }
};
using family = cxo::kernel_family<refused, slow, quick>;

// Runs only on the data that it started from.
template <class Policy> [[cxo::kernel]] void advance(cxo::matrix_view<int> values) {
  assert(values(0, 0) == 1 && values(1, 0) == 3);
  values(0, 0) += 10;
  values(1, 0) += 10;
  const std::uint64_t end = cxo::hardware::nanoseconds() + Policy::microseconds * 1000;
  while (cxo::hardware::nanoseconds() < end) {
  }
}

int main() {
  cxo::stream s;
  const std::string file =
      std::filesystem::temp_directory_path() / ("cxo-family-" + std::to_string(getpid()));
  const cxo::tuning_options options = {.file = file, .timing = {.warm_up = 1, .runs = 5}};
  auto data = cxo::buffer<int>::from_host(s, {1, 2, 3, 4});
  const auto column = cxo::matrix_view(data, 2, 2).submatrix(0, 0, 2, 1);
  int calls = 0;
  const auto work = [&]<class Policy>(Policy) {
    ++calls;
    cxo::launch<advance<Policy>>(s, {.block = {Policy::threads}}, column);
  };
  const auto say = [&](const char *label, std::string_view name) {
    std::printf("%s: %s after %d calls\n", label, std::string(name).c_str(), calls);
    calls = 0;
  };
  const cxo::device on = s.get_device();

  family first("advance", options);
  // CHECK: small: slow after 0 calls
  say("small", first.choose(on, {4}));
  // CHECK: large: quick after 0 calls
  say("large", first.choose(on, {40}));
  // CHECK: tuned: quick after 13 calls
  say("tuned", first.tune(s, {4}, {column}, work));
  // CHECK: kept: 1 2 3 4.
  show("kept", s, data);
  // CHECK: odd: slow after 7 calls
  say("odd", first.tune(s, {41}, {data}, work));
  first.run(s, {4}, work);
  // CHECK: run: 11 2 13 4.
  show("run", s, data);
  data.copy_from(s, {1, 2, 3, 4});
  calls = 0;

  family second("advance", options);
  // CHECK: saved: quick after 0 calls
  say("saved", second.tune(s, {4}, {data}, work));
  // CHECK: other size: slow after 0 calls
  say("other size", second.choose(on, {4, 1}));
  // CHECK: other family: slow
  say("other family", family("retreat", options).choose(on, {4}));
  // CHECK: other variants: slow
  say("other variants", cxo::kernel_family<slow, quick>("advance", options).choose(on, {4}));
  // CHECK: other revision: slow
  say("other revision", family("advance", {.file = file, .revision = 1}).choose(on, {4}));
  // CHECK: reordered: quick
  say("reordered", cxo::kernel_family<slow, quick, refused>("advance", options).choose(on, {4}));

  setenv("CXO_VARIANT", "retreat=any,advance=slow", 1);
  family forced("advance", options);
  // CHECK: environment: slow after 0 calls
  say("environment", forced.tune(s, {4}, {data}, work));
  forced.force("quick");
  // CHECK: call: quick
  say("call", forced.choose(on, {6}));
  // CHECK: unfit: the variant 'quick' of the family 'advance' is forced, and does not accept the size 7
  attempt("unfit", s, [&] { forced.run(s, {7}, work); });
  // CHECK: unknown: force() names the variant 'fast', and the family 'advance' has 'refused', 'slow', 'quick'
  attempt("unknown", s, [&] { forced.force("fast"); });
  setenv("CXO_VARIANT", "slow", 1);
  // CHECK: malformed: CXO_VARIANT is 'slow', and must be like
  attempt("malformed", s, [&] { family("advance", options).run(s, {4}, work); });
  unsetenv("CXO_VARIANT");

  // CHECK: name: 'a|b' cannot name a family or a variant
  attempt("name", s, [] { cxo::tuner("a|b", {"one"}); });
  // CHECK: twice: the family 'a' has two variants named 'one'
  attempt("twice", s, [] { cxo::tuner("a", {"one", "one"}); });
  // CHECK: none: no variant of the family 'q' accepts the size 3
  attempt("none", s, [&] { cxo::kernel_family<quick>("q", options).run(s, {3}, work); });
  // CHECK: all refused: cannot launch kernel
  attempt("all refused", s,
          [&] { cxo::kernel_family<refused>("r", options).tune(s, {3}, {data}, work); });

  // Any callable may be tuned. This one faults in its second launch.
  cxo::tuner plain("plain", {"only"}, options);
  // CHECK: fault: {{.*}}values(0, 0) == 1
  attempt("fault", s, [&] {
    plain.tune(s, {}, {data}, [&](std::size_t) {
      work(quick());
      work(quick());
    });
  });
  // CHECK: restored: 1 2 3 4.
  show("restored", s, data);

  calls = 0;
  const cxo::timing time = cxo::measure(s,
                                        [&] {
                                          data.copy_from(s, {1, 2, 3, 4});
                                          work(slow());
                                        },
                                        {.warm_up = 1, .runs = 3});
  // CHECK: measured: 4 calls, 1
  std::printf("measured: %d calls, %d\n", calls,
              0.019 < time.min && time.min <= time.median && time.median <= time.max);
  // CHECK: no runs: a timing takes from 1 to 100000 runs, and not 0
  attempt("no runs", s, [&] { static_cast<void>(cxo::measure(s, [] {}, {.runs = 0})); });
  // CHECK: measured fault: {{.*}}values(0, 0) == 1
  attempt("measured fault", s, [&] { static_cast<void>(cxo::measure(s, [&] { work(quick()); })); });
  std::filesystem::remove(file);
}
