// Events order streams and carry faults, and host calls run in a stream's order.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t 2>&1 | FileCheck %s --implicit-check-not=error:
#include "Inputs/report.hpp"

#include <cxo/copy.hpp>
#include <cxo/host_buffer.hpp>

#include <vector>

[[cxo::kernel]] void poke(cxo::slice<int> out, std::size_t i) { ++out[i]; }

// Takes long enough on a GPU for the host to queue all that follows.
[[cxo::kernel]] void slow_sum(cxo::slice<const int> in, cxo::slice<int> out) {
  for (const int value : in)
    out[0] += value;
}

int main() {
  const cxo::device device;
  cxo::stream first, relay, last(device, 1);
  const auto ones = cxo::buffer<int>::from_host(first, std::vector<int>(1 << 20, 1));
  auto out = cxo::buffer<int>::from_host(first, {0});
  auto scratch = cxo::buffer<int>::from_host(first, {0});

  const cxo::event start = first.record_timed();
  cxo::launch<slow_sum>(first, {}, ones, out);
  const cxo::event stop = first.record_timed();
  last.wait(stop);
  cxo::launch<poke>(last, {}, out, 0);
  // CHECK: ordered: 1048577.
  show("ordered", last, out);
  const double seconds = stop.seconds_since(start);
  // CHECK-NEXT: ready 1, timed 1
  std::printf("ready %d, timed %d\n", stop.ready(), seconds > 0 && seconds < 60);

  cxo::fill(first, out, 0);
  cxo::launch<slow_sum>(first, {}, ones, scratch);
  const cxo::event clean = first.record();
  cxo::launch<poke>(first, {}, scratch, 5);
  const cxo::event faulted = first.record();
  relay.wait(faulted);
  cxo::launch<poke>(relay, {}, out, 0);
  last.wait(relay.record());
  cxo::launch<poke>(last, {}, out, 0);
  last.call([] { std::puts("error: a call ran behind a fault"); });
  // CHECK-NEXT: event: kernel 'poke' faulted at {{.*}}events.cpp:11 {{.*}} index 5 is out of bounds
  // CHECK-NEXT: last: kernel 'poke' faulted at {{.*}}events.cpp:11 {{.*}} index 5 is out of bounds
  // CHECK-NEXT: relay: kernel 'poke' faulted {{.*}} index 5
  // CHECK-NEXT: first: kernel 'poke' faulted {{.*}} index 5
  attempt("event", last, [&] { faulted.sync(); });
  attempt("last", last, [] {});
  attempt("relay", relay, [] {});
  attempt("first", first, [] {});
  // CHECK-NEXT: skipped: 0.
  show("skipped", last, out);

  last.wait(clean);
  cxo::launch<poke>(last, {}, out, 0);
  // CHECK-NEXT: before the fault: 1.
  show("before the fault", last, out);

  // A fault that happens after the event, while the waiter is held up by other work.
  cxo::launch<slow_sum>(last, {}, ones, out);
  cxo::launch<poke>(first, {}, scratch, 0);
  last.wait(first.record());
  cxo::launch<poke>(first, {}, scratch, 6);
  cxo::launch<poke>(last, {}, out, 0);
  // CHECK-NEXT: not crossed: 1048578.
  // CHECK-NEXT: own: kernel 'poke' faulted {{.*}} index 6
  show("not crossed", last, out);
  attempt("own", first, [] {});

  cxo::fill(first, out, 0);
  for (int round = 0; round < 1000; ++round) {
    cxo::launch<poke>(first, {}, out, round == 700 ? 7 : 0);
    last.wait(first.record());
    cxo::launch<poke>(last, {}, out, 0);
    first.wait(last.record());
  }
  // CHECK-NEXT: rally: kernel 'poke' faulted {{.*}} index 7
  // CHECK-NEXT: rally: kernel 'poke' faulted {{.*}} index 7
  // CHECK-NEXT: returns: 1400.
  attempt("rally", first, [] {});
  attempt("rally", last, [] {});
  show("returns", first, out);

  auto seen = cxo::pinned_buffer<int>::zeroed(device, 1);
  cxo::copy(first, out, seen);
  first.call([&] { seen[0] *= 2; });
  cxo::copy(first, seen, out);
  // CHECK-NEXT: called: 2800.
  show("called", first, out);
  // CHECK-NEXT: within: a function that cxo::stream::call runs cannot use
  first.call([&] { attempt("within", relay, [] {}); });
  first.sync();

  const unsigned block = cxo::best_block_size<poke>(device);
  // CHECK-NEXT: block 256, properties 1
  std::printf("block %u, properties %d\n", block,
              device.free_memory() <= device.memory_size() &&
                  (device.memory_bandwidth() > 1e10) == device.is_gpu());
}
