// Lazy operations: their forms, their composition, their lifetimes and their errors.
// RUN: %cxx -O1 -Wall -Wextra -Werror %s -o %t
// RUN: %run %t 2>&1 | FileCheck %s --implicit-check-not=error:
#include "Inputs/checks.hpp"

#include <array>
#include <span>
#include <stdexcept>
#include <thread>

#include <pthread.h>

namespace {

void forms() {
  ints a = ints::from_host({1, 2, 3}).sync();
  auto later = cxo::launch<add>(few, a, 10);
  EXPECT(a.to_vector().sync() == values{1, 2, 3});
  later.sync();
  EXPECT(!later.valid() && a.to_vector().sync() == values{11, 12, 13});
  EXPECT_THROWS("the operation is empty", later.sync());

  const cxo::prepared_launch<add> prepared(cxo::device(), few);
  auto scale = [by = 2](cxo::slice<int> all) { all[0] *= by; };
  EXPECT((a.copy_from({4, 5, 6}) >> cxo::launch(prepared, a, 1) >> cxo::launch({}, scale, a) >>
          cxo::fill(a.subslice(2, 1), -1) >> a.to_vector())
             .sync() == values{10, 6, -1});

  auto pinned = cxo::pinned_buffer<int>::from_host(cxo::device(), {1, 2, 3, 4});
  ints square = ints::zeroed(4).sync();
  std::array<int, 4> host = {};
  (cxo::copy(cxo::matrix_view<int>(pinned, 2, 2).submatrix(0, 0, 2, 1),
             cxo::matrix_view<int>(square, 2, 2).submatrix(0, 1, 2, 1)) >>
   square.copy_to(host) >> cxo::copy(square, pinned))
      .sync();
  EXPECT(host == std::array{0, 1, 0, 3} && pinned[3] == 3);

  EXPECT(ints::from_host(values()).sync().to_vector().sync().empty());
  EXPECT(cxo::buffer<bool>::from_host({true, false}).sync().to_vector().sync() ==
         std::vector{true, false});

  cxo::stream s;
  cxo::launch<add>(s, few, a, 1);
  EXPECT((cxo::after(s.record()) >>
          cxo::on_stream([&](cxo::stream &on) { cxo::launch<add>(on, few, a, 1); }) >>
          a.to_vector())
             .sync() == values{12, 8, 1});
}

void host_ranges() {
  values source = {1, 2};
  auto copied = ints::from_host(source), borrowed = ints::from_host(std::span(source));
  source[0] = 7;
  const ints first = copied.sync(), second = borrowed.sync();
  EXPECT(first.to_vector().sync() == values{1, 2} && second.to_vector().sync() == values{7, 2});

  // The upload must wait for the download before it, also in another branch.
  EXPECT((first.copy_to(source) >>
          cxo::when_all(cxo::just(), ints::from_host(std::span(source)).let_value([](ints &again) {
            return again.to_vector();
          })))
             .sync() == values{1, 2});
}

void composition() {
  auto [one, text, two] =
      cxo::when_all(plus({1}, 1), cxo::just("text"), cxo::just(), plus({2}, 2)).sync();
  EXPECT(one == values{2} && two == values{4} && text[0] == 't');
  cxo::when_all().sync();
  EXPECT(cxo::when_all(std::vector<cxo::operation<int>>()).sync().empty());

  // A diamond.
  EXPECT(cxo::when_all(ints::zeroed(2), ints::zeroed(2), ints::zeroed(2))
             .let_value([](ints &a, ints &b, ints &out) {
               return cxo::launch<add>(few, a, 1) >>
                      cxo::when_all(cxo::just(), cxo::copy(a, b) >> cxo::launch<add>(few, b, 10)) >>
                      cxo::launch<sum>(few, a, b, out) >> out.to_vector();
             })
             .sync() == values{12, 12});

  // Values from the device have arrived when a function sees them.
  const auto here = std::this_thread::get_id();
  EXPECT(cxo::when_all(plus({1}, 2), plus({3}, 4))
             .let_value([](values &a, values &b) { return plus(a, b[0]); })
             .then([&](values all) { return std::this_thread::get_id() == here ? all[0] : 0; })
             .sync() == 10);

  std::vector<cxo::operation<values>> many;
  for (int i = 0; i < 50; ++i)
    many.push_back(plus({i}, i));
  for (int i = 0; const values &each : cxo::when_all(std::move(many)).sync())
    EXPECT(each == values{2 * i++});

  // An operation that is run inside a function comes after the work before that function.
  ints::zeroed(1)
      .let_value([](ints &all) {
        return cxo::launch<add>(few, all, 5).let_value([&] {
          EXPECT(all.to_vector().sync() == values{5});
          return cxo::just();
        });
      })
      .sync();
}

cxo::operation<int> count_down(int from) {
  return cxo::just().let_value([from] { return from ? count_down(from - 1) : cxo::just(42); });
}

void long_pipelines() {
  EXPECT(count_down(200'000).sync() == 42);
  cxo::operation<> all = ints::zeroed(1) >> cxo::just();
  for (int i = 0; i < 200; ++i)
    all = std::move(all) >> cxo::when_all(cxo::just(), cxo::just());
  all.sync();
}

void sharing() {
  int runs = 0;
  const auto shared = ints::zeroed(1)
                          .let_value([&](ints &all) {
                            ++runs;
                            return cxo::launch<add>(few, all, 3) >> cxo::just(std::move(all));
                          })
                          .split();
  auto read = [&] { return shared.use().let_value([](auto &all) { return all.to_vector(); }); };
  EXPECT(runs == 0);
  std::thread other([&] { EXPECT(read().sync() == values{3}); });
  const auto [first, second] = cxo::when_all(read(), read()).sync();
  other.join();
  EXPECT(runs == 1 && first == values{3} && second == values{3});

  const cxo::shared_result<values> outlives = plus({1}, 1).split().use().sync();
  EXPECT(*outlives == values{2});

  const auto broken = fault(5).split();
  ints untouched = ints::zeroed(1).sync();
  for (int i = 0; i < 2; ++i)
    EXPECT_THROWS("index 5", (broken.use() >> cxo::launch<add>(few, untouched, 1)).sync());
  EXPECT(untouched.to_vector().sync() == values{0});
}

void schedulers() {
  std::vector<cxo::stream> streams(2);
  std::size_t choice = 1, calls = 0;
  const cxo::scheduler mine(std::move(streams), [&](std::span<cxo::stream>) {
    ++calls;
    return choice;
  });
  EXPECT((cxo::when_all(plus({1}, 1), plus({1}, 2)).starts_on(mine) >> plus({1}, 3)).sync() ==
         values{4});
  EXPECT(calls == 2);

  const cxo::scheduler before;
  cxo::scheduler::set_default(mine);
  choice = 2;
  EXPECT_THROWS("chose stream 2 of 2", plus({1}, 1).sync());
  cxo::scheduler::set_default(before);
  EXPECT_THROWS("at least one stream", cxo::scheduler(cxo::device(), 0));
}

void lifetimes() {
  // The slices outlive their buffers, whose memory others would reuse.
  ints out = ints::zeroed(2).sync();
  auto orphan = cxo::launch<sum>(few, ints::from_host({1, 2}).sync(),
                                 ints::from_host({0, 10, 20}).sync().subslice(1, 2), out);
  const auto others = cxo::when_all(ints::zeroed(2), ints::zeroed(3)).sync();
  EXPECT((std::move(orphan) >> out.to_vector()).sync() == values{11, 22});

  values host = {0, 0};
  (void)(cxo::launch<add>(few, out, 1) >> out.copy_to(host)).start();
  auto started = plus({1}, 1).start();
  EXPECT(started.then([](const values &all) { return all[0]; }).sync() == 2);
  EXPECT(host == values{0, 0});
}

void errors() {
  ints untouched = ints::zeroed(1).sync();
  values host = {7};
  bool called = false;
  EXPECT_THROWS("index 3 is out of bounds",
                (cxo::when_all(plus({1}, 1), fault(3)) >> cxo::launch<add>(few, untouched, 1) >>
                 untouched.copy_to(host))
                    .then([&] { called = true; })
                    .sync());
  EXPECT(!called && host == values{7} && untouched.to_vector().sync() == values{0});

  // A fault stays with its own operation, even on a scheduler of one stream.
  const cxo::scheduler narrow(cxo::device(), 1);
  auto bad = fault(4).starts_on(narrow).start();
  auto good = plus({1}, 1).starts_on(narrow).start();
  EXPECT(good.sync() == values{2});
  EXPECT_THROWS("index 4", bad.sync());

  EXPECT_THROWS("overlaps", cxo::launch<sum>(few, untouched, untouched, untouched).sync());
  EXPECT_THROWS("moved from", cxo::launch<add>(few, ints(), 1).sync());
  EXPECT_THROWS("cannot copy 2 elements to 1", untouched.copy_from({1, 2}).sync());
  EXPECT_THROWS("out of memory", ints::zeroed(std::size_t{1} << 50).sync());
  auto mine = []() -> int { throw std::runtime_error("mine"); };
  EXPECT_THROWS("mine", cxo::when_all(plus({1}, 1), cxo::just().then(mine)).sync());

  // CHECK-DAG: cxo: error: mine
  (void)cxo::just().then(mine).start();
  // CHECK-DAG: cxo: error: kernel 'poke' faulted {{.*}} index 9
  (void)fault(9).start();
}

// Each of these nests one level in each round, far deeper than a stack holds calls.
cxo::task<int> descend(int levels) { co_return levels == 0 ? 0 : 1 + co_await descend(levels - 1); }

void deep_nesting() {
  constexpr int levels = 5'000;
  auto started = cxo::just(0), joined = cxo::just(0);
  auto shared = cxo::just(0).split();
  auto next = [](int count) { return cxo::just(count + 1); };
  for (int level = 0; level < levels; ++level) {
    started = started.let_value(next).start();
    joined = cxo::when_all(joined.let_value(next), cxo::just());
    shared = shared.use().let_value(next).split();
  }
  EXPECT(started.sync() == levels);
  EXPECT(joined.sync() == levels);
  EXPECT(*shared.use().sync() == levels);
  EXPECT(descend(levels).sync() == levels);
}

void on_small_stack(void (*test)()) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  pthread_t thread;
  auto run = [](void *function) -> void * {
    return reinterpret_cast<void (*)()>(function)(), nullptr;
  };
  EXPECT(pthread_create(&thread, &small, run, reinterpret_cast<void *>(test)) == 0);
  pthread_join(thread, nullptr);
}

} // namespace

int main() {
  forms();
  host_ranges();
  composition();
  long_pipelines();
  on_small_stack(deep_nesting);
  sharing();
  schedulers();
  lifetimes();
  errors();
}
