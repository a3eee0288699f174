// Kernels that are finished at compile time, and host code that uses each part of the runtime.
#include <cxo/async.hpp>
#include <cxo/cxo.hpp>
#include <cxo/tuning.hpp>

#include <cstdio>

namespace {

cxo::device_constant<int> step = 1;
cxo::device_global<int> blocks = 0;

[[cxo::kernel]] void reverse(cxo::slice<const int> in, cxo::slice<int> out) {
  cxo::precondition(out.size() == 2, "there are two elements");
  static cxo::shared_array<int, 2> staged;
  const unsigned t = cxo::thread::rank();
  staged[t] = in[t] + step;
  cxo::block::sync();
  out[t] = staged[1 - t] + cxo::warp::shuffle(0, 0, 3);
  if (t == 0)
    ++blocks.get();
}

cxo::task<> reverse_later(cxo::slice<const int> in, cxo::slice<int> out) {
  co_await cxo::launch<reverse>({1, 2}, in, out);
}

} // namespace

// Leaves 8 and 6 in `data`, which must hold 1 and 2.
void old_work(cxo::stream &s, cxo::buffer<int> &data) {
  auto pinned = cxo::pinned_buffer<int>::zeroed(s.get_device(), 2);
  cxo::launch<reverse>(s, {1, 2}, data, pinned);
  s.call([&] { pinned[0] += 1; });
  s.record().sync();
  (reverse_later(pinned, data) >> cxo::copy(data, pinned)).sync();
  step.write(s, 3);
  cxo::graph(cxo::launch<reverse>({1, 2}, pinned, data)).replay().sync();
  std::printf("blocks: %d\n", blocks.read(s));
}

void old_mistake(cxo::stream &s, cxo::slice<const int> in, cxo::slice<int> out) {
  cxo::launch<reverse>(s, {1, 2}, in, out);
}

std::size_t old_choice(const char *file) {
  const cxo::tuner tuner("sum", {"narrow", "wide"}, {.file = file, .revision = 2});
  return tuner.choose(cxo::device::cpu(), {4, 5});
}
