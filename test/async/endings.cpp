// Static objects and `fork`, with work in flight.
// RUN: %cxx -O1 -Wall -Wextra -Werror %s -o %t
// RUN: %run %t 2>&1 | FileCheck %s --implicit-check-not=error:
#include "Inputs/checks.hpp"

#include <optional>

#include <sys/wait.h>
#include <unistd.h>

namespace {

// These are destroyed after the driver has shut down.
std::optional<cxo::scheduler> late_scheduler;
std::optional<cxo::graph<values>> late_graph;
cxo::operation<values> late_started, late_task, never_started;
cxo::event late_event;

cxo::task<values> twice() { co_return co_await plus(co_await plus({1}, 1), 1); }

int in_child(bool parent_has_gpu) {
  if (parent_has_gpu)
    EXPECT_THROWS("a forked process cannot use CUDA", plus({1}, 1).sync());
  const cxo::scheduler cpu(cxo::device::cpu());
  EXPECT(ints::zeroed(1)
             .let_value([](ints &one) { return one.to_vector(); })
             .starts_on(cpu)
             .start()
             .sync() == values{0});
  return 0;
}

} // namespace

int main() {
  const cxo::device on;
  late_scheduler.emplace(on, 2);
  late_graph.emplace(plus({1}, 1));
  EXPECT(*late_graph->replay().sync() == values{2});
  EXPECT(twice().start().sync() == values{3});

  auto across = plus({5}, 1).start();
  if (::fork() == 0)
    std::exit(in_child(on.is_gpu()));
  int status = -1;
  ::wait(&status);
  EXPECT(status == 0 && across.sync() == values{6});

  cxo::stream s;
  late_event = s.record();
  never_started = plus({1}, 1);
  late_started = plus({1}, 1).starts_on(*late_scheduler).start();
  late_task = twice().start();
  (void)late_graph->replay().start();
  // CHECK: finished
  std::puts("finished");
}
