// Pipelines recorded as graphs, and replayed with new inputs.
// RUN: %cxx -O1 -Wall -Wextra -Werror %s %S/Inputs/watched.cpp -o %t
// RUN: %run %t 2>&1 | FileCheck %s --implicit-check-not=error:
#include "Inputs/checks.hpp"

#include <cxo/grid.hpp>
#include <cxo/growable_buffer.hpp>

#include <span>
#include <thread>

int watched = 1;
void set_watched(int value);

[[cxo::kernel]] void add_watched(cxo::slice<int> all) { all[0] += watched; }
[[cxo::kernel]] void poke_at(cxo::slice<int> all, cxo::slice<const int> index) { ++all[index[0]]; }
[[cxo::kernel]] void together(cxo::slice<int> all) {
  cxo::grid::sync();
  if (cxo::block::id().x == 0)
    ++all[0];
}

namespace {

// 2x + 1, by two branches from one upload.
cxo::operation<values> diamond(std::span<const int> input) {
  const auto x = ints::from_host(input).split();
  auto copy_plus = [&](int amount) {
    return cxo::when_all(x.use(), ints::uninitialized(input.size()))
        .let_value([amount](const ints &from, ints &to) {
          return cxo::copy(from, to) >> cxo::launch<add>(few, to, amount) >>
                 cxo::just(std::move(to));
        });
  };
  return cxo::when_all(copy_plus(0), copy_plus(1), ints::zeroed(input.size()))
      .let_value([](ints &a, ints &b, ints &out) {
        return cxo::launch<sum>(few, a, b, out) >> out.to_vector();
      });
}

void new_inputs() {
  values input = {1, 2};
  const cxo::graph g(diamond(input));
  EXPECT(*g.replay().sync() == values{3, 5});

  // Each replay reads the input when it is queued, and delivers its own result.
  std::vector<cxo::operation<cxo::shared_result<values>>> queued;
  for (int i = 0; i < 4; ++i) {
    input[0] = 10 * i;
    queued.push_back(g.replay().start());
  }
  for (int i = 0; auto &each : queued)
    EXPECT(each.then([](const values &all) { return all[0]; }).sync() == 20 * i++ + 1);

  // Its output is its input.
  ints state = ints::zeroed(2).sync();
  const cxo::graph feedback(state.copy_from(std::span(input)) >> cxo::launch<add>(few, state, 1) >>
                            state.copy_to(input));
  (feedback.replay() >> feedback.replay()).sync();
  EXPECT(input == values{32, 4});

  auto pinned = cxo::pinned_buffer<int>::zeroed(cxo::device(), 2);
  const cxo::graph direct(cxo::copy(pinned, state) >> cxo::launch<add_watched>({}, state) >>
                          cxo::copy(state, pinned));
  direct.replay().sync();
  set_watched(10);
  direct.replay().sync();
  EXPECT(pinned[0] == 11);
}

template <class... Terms>
[[cxo::kernel]] void add_all(cxo::disjoint_slice<int> sums, Terms... terms) {
  if (int *sum = sums.get(cxo::thread::index_1d()))
    *sum += (terms + ...);
}

void updates() {
  ints a = ints::zeroed(1).sync(), b = ints::zeroed(1).sync();
  cxo::graph g(cxo::launch<add>(few, a, 1));
  EXPECT(a.to_vector().sync() == values{0});
  cxo::when_all(g.replay(), g.replay(), g.replay()).sync();

  auto before = g.replay().start();
  g.update(cxo::launch<add>(few, b, 10));
  (std::move(before) >> g.replay()).sync();
  g.update(cxo::when_all(cxo::launch<add>(few, a, 100), cxo::launch<poke>({}, b, 0)));
  EXPECT_THROWS("then() runs on the host", g.update(cxo::launch<add>(few, a, 7).then([] {})));
  g.replay().sync();
  EXPECT(a.to_vector().sync() == values{104} && b.to_vector().sync() == values{11});

  // The same nodes, with kernels of more parameters and of fewer.
  for (int turn = 0; turn < 8; ++turn) {
    g.update(cxo::launch<add>(few, a, 1));
    g.replay().sync();
    g.update(cxo::launch<add_all<int, int, int, int, int, int, int, int, int, int>>(
        few, a, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1));
    g.replay().sync();
  }
  EXPECT(a.to_vector().sync() == values{104 + 8 * 11});
}

cxo::task<ints> in_steps(const ints &input) {
  ints scratch = co_await ints::zeroed(1);
  co_await cxo::launch<add>(few, scratch, 5);
  ints out = co_await ints::uninitialized(1);
  co_await cxo::launch<sum>(few, input, scratch, out);
  co_return out;
}

void tasks_and_lifetimes() {
  ints input = ints::zeroed(1).sync();
  auto read = [](const ints &all) { return all.to_vector(); };
  cxo::operation<values> last;
  {
    const cxo::graph g(in_steps(input));
    const ints reuses_memory = ints::zeroed(1).sync();
    EXPECT((input.copy_from({1}) >> g.replay().let_value(read)).sync() == values{6});
    EXPECT(reuses_memory.to_vector().sync() == values{0});
    last = input.copy_from({2}) >> g.replay().let_value(read);
    input = {};
  }
  EXPECT(last.sync() == values{7});
  EXPECT(*cxo::graph(cxo::just(3)).replay().sync() == 3);

  // Work that has started is no part of the graph.
  const auto weights = ints::from_host({4}).split();
  weights.use().sync();
  const cxo::graph g(cxo::when_all(weights.use().let_value(read), plus({1}, 1).start()));
  EXPECT(*g.replay().sync() == std::tuple(values{4}, values{2}));

  std::vector<cxo::operation<values>> wide;
  for (int i = 0; i < 40; ++i)
    wide.push_back(plus({i}, 1));
  EXPECT(cxo::graph(cxo::when_all(std::move(wide))).replay().sync()->back() == values{40});
}

void errors() {
  values index = {0};
  ints counts = ints::zeroed(1).sync(), later = ints::zeroed(1).sync();
  const cxo::graph g(ints::from_host(std::span(index)).let_value([&](ints &at) {
    return cxo::when_all(cxo::just(), cxo::launch<poke_at>({}, counts, at)) >>
           cxo::launch<poke>({}, later, 0);
  }));
  index[0] = 5;
  auto bad = (g.replay() >> cxo::launch<poke>({}, later, 0)).start();
  index[0] = 0;
  auto good = g.replay().start();
  good.sync();
  EXPECT_THROWS("kernel 'poke_at' faulted", bad.sync());
  EXPECT_THROWS("index 6", (fault(6) >> g.replay()).sync());
  g.replay().sync();
  EXPECT(counts.to_vector().sync() == values{2} && later.to_vector().sync() == values{2});

  const cxo::launch_config two_blocks = {.grid = {2}};
  const cxo::graph waits(cxo::when_all(cxo::launch<together>(two_blocks, counts),
                                       cxo::launch<poke>({}, later, 0), fault(7)));
  EXPECT_THROWS("index 7", waits.replay().sync());
  EXPECT(counts.to_vector().sync() == values{3});

  EXPECT_THROWS("overlaps",
                cxo::graph(cxo::when_all(fault(0), cxo::launch<sum>(few, counts, counts, counts))));
  EXPECT_THROWS("let_value() needs a value",
                cxo::graph(plus({1}, 1).let_value([](values &all) { return plus(all, 1); })));
  EXPECT_THROWS("a task waits for a copy",
                cxo::graph([]() -> cxo::task<> { co_await plus({1}, 1); }()));
  EXPECT_THROWS("reads host memory",
                cxo::graph(counts.copy_to(index) >> later.copy_from(std::span(index))));
  EXPECT_THROWS("waits for its stream", cxo::graph(cxo::on_stream([](auto &s) { s.sync(); })));
  static cxo::device_constant<int> setting;
  EXPECT_THROWS("cannot write a cxo::device_constant",
                cxo::graph(cxo::on_stream([](auto &s) { setting.write(s, 1); })));
  EXPECT_THROWS("replays another graph", cxo::graph(g.replay()));
  EXPECT_THROWS("runs another operation",
                cxo::graph(cxo::just().then([] { return plus({1}, 1).sync(); })));
  const auto inside = ints::zeroed(1).split();
  const cxo::graph owner(inside.use());
  EXPECT_THROWS("was recorded in a graph", inside.use().sync());
  EXPECT(plus({1}, 1).sync() == values{2});
}

// Each thread records and replays while the others use events and free memory of every kind.
void several_threads() {
  cxo::stream common;
  std::vector<std::jthread> threads(6);
  for (std::jthread &each : threads)
    each = std::jthread([&] {
      for (int round = 0; round < 10; ++round) {
        auto managed = cxo::managed_buffer<int>::zeroed(cxo::device(), 8);
        cxo::growable_buffer<int> growable(cxo::device(), 8);
        growable.resize(8);
        cxo::copy(common, managed, growable);
        const cxo::graph own(cxo::when_all(plus({round}, 1), plus({round}, 2)));
        EXPECT(*own.replay().sync() == std::tuple(values{round + 1}, values{round + 2}));
      }
    });
}

} // namespace

int main() {
  new_inputs();
  updates();
  tasks_and_lifetimes();
  errors();
  several_threads();
  // CHECK: finished
  std::puts("finished");
}
