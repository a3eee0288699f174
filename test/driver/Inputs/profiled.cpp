#include <cxo/async.hpp>
#include <cxo/copy.hpp>
#include <cxo/cxo.hpp>
#include <cxo/graph.hpp>
#include <cxo/profile.hpp>

#include <chrono>
#include <cstdio>
#include <latch>
#include <thread>
#include <vector>

[[cxo::kernel]] void add_one(cxo::disjoint_slice<int> data) {
  if (int *each = data.get(cxo::thread::index_1d()))
    ++*each;
}

[[cxo::kernel]] void overrun(cxo::slice<int> data) { data[data.size()] = 0; }

// The first work starts long after it is queued, which must not make later work seem early.
void fill_late(cxo::stream &stream, cxo::buffer<int> &data) {
  std::latch held(1);
  const std::jthread holder([&] {
    stream.call([&] {
      held.count_down();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    });
  });
  held.wait();
  cxo::fill(stream, data, 0);
  stream.sync();
}

int main() {
  cxo::stream stream, other;
  auto spare = cxo::buffer<int>::uninitialized(other, 256);
  fill_late(other, spare);
  auto data = cxo::buffer<int>::from_host(stream, std::vector<int>(1024));
  const cxo::launch_config shape = {.grid = {8}, .block = {128}};
  {
    const cxo::profile_range range("a \"range\"\n\xff");
    for (int turn = 0; turn < 300; ++turn)
      cxo::launch<add_one>(stream, shape, data);
    stream.sync();
  }
  cxo::graph twice(cxo::launch<add_one>(shape, data) >> cxo::launch<add_one>(shape, data));
  static_cast<void>(twice.replay().sync());
  try {
    cxo::launch<overrun>(other, {.grid = {1}, .block = {1}}, spare);
    other.sync();
  } catch (const cxo::error &) {
    cxo::profile_mark("caught");
  }
  std::printf("result %d\n", data.to_vector(stream).back());
  return 0;
}
