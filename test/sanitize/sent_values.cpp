// A wait at the mbarrier is all that a value from another block needs, and 16 bytes can be a flag.
// RUN: %checked %s -o %t
// RUN: %exits 0 %t | count 0
// RUN: %exits 1 %t bug | FileCheck %s --implicit-check-not=error:
#include <cxo/cxo.hpp>
#include <cxo/store_async.hpp>

#include <atomic>

using namespace cxo;

// CHECK: error: racecheck: {{.*}}'inbox'
[[cxo::kernel, cxo::cluster_dims(2)]] void swap_ranks(slice<unsigned> out, bool waits) {
  static shared_array<unsigned, 1> inbox;
  static mbarrier_storage<1, scope::cluster> storage;
  if (thread::rank() == 0)
    inbox[0] = 0;
  const mbarrier_array came(storage, 1);
  cluster::store_async(cluster::block_rank() ^ 1, inbox[0], cluster::block_rank(), came[0]);
  came[0].arrive_and_expect(4);
  if (waits)
    came[0].wait_phase(0);
  out[block::rank()] = inbox[0];
}

[[cxo::kernel]] void hand_over(slice<unsigned> out, slice<__uint128_t> flag) {
  if (thread::rank() == 0)
    atomic_ref(flag[0]).wait(0, std::memory_order_acquire);
  ++out[0];
  atomic_ref(flag[0]).store(1, std::memory_order_release);
}

int main(int argc, char **) {
  stream queue;
  auto out = buffer<unsigned>::zeroed(queue, 2);
  auto flag = buffer<__uint128_t>::zeroed(queue, 1);
  launch<swap_ranks>(queue, {.grid = {2}}, out, argc == 1);
  launch<hand_over>(queue, {.block = {2}}, out, flag);
  queue.sync();
}
