// Atomics keep their order, scope and state space, and fences theirs.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
#include <cxo/cxo.hpp>
#include <cxo/half.hpp>

#include <atomic>

using namespace cxo;
using enum std::memory_order;

// CHECK-LABEL: .entry {{.*}}orders
// CHECK-NOT: isspacep
// CHECK: atom.relaxed.gpu.global.add.u32
// CHECK: atom.acquire.gpu.global.add.u32
// CHECK: atom.release.gpu.global.add.u32
// CHECK: atom.acq_rel.gpu.global.add.u32
// CHECK: fence.sc.gpu;
// CHECK: atom.acquire.gpu.global.add.u32
// CHECK: ld.relaxed.gpu.global.b32
// CHECK: st.release.gpu.global.b32
// CHECK: ld.acquire.gpu.global.b32
// CHECK: st.relaxed.gpu.global.b32
// CHECK: fence.sc.gpu;
// CHECK: ld.acquire.gpu.global.b32
// CHECK: fence.sc.gpu;
// CHECK: st.relaxed.gpu.global.b32
[[cxo::kernel]] void orders(slice<int> data) {
  const atomic_ref a(data[0]);
  a.fetch_add(1, relaxed);
  a.fetch_add(1, acquire);
  a.fetch_add(1, release);
  a.fetch_add(1, acq_rel);
  ++a;
  a.store(a.load(relaxed), release);
  a.store(a.load(acquire), relaxed);
  a = a.load();
}

// CHECK-LABEL: .entry {{.*}}scopes
// CHECK: atom.relaxed.cta.shared.add.u32
// CHECK: atom.relaxed.cluster.global.add.u32
// CHECK: atom.relaxed.sys.global.add.u32
// CHECK: fence.sc.cta;
// CHECK: fence.acq_rel.cluster;
// CHECK: fence.sc.gpu;
// CHECK: fence.acq_rel.sys;
// CHECK: fence.proxy.async.shared::cta;
// CHECK: fence.proxy.async.shared::cluster;
// CHECK: fence.proxy.async;
[[cxo::kernel]] void scopes(int *data) {
  static shared_array<int, 1> near;
  atomic_ref<int, scope::block>(near[0]).fetch_add(1, relaxed);
  atomic_ref<int, scope::cluster>(*data).fetch_add(1, relaxed);
  atomic_ref<int, scope::system>(*data).fetch_add(1, relaxed);
  fence<scope::block>();
  fence<scope::cluster>(acquire);
  fence();
  fence<scope::system>(release);
  fence_async_proxy();
  fence_async_proxy<scope::cluster>();
  fence_async_proxy<scope::device>();
}

// CHECK-LABEL: .entry {{.*}}integers
// CHECK: global.exch.b64
// CHECK: global.add.u64
// CHECK: global.min.s64
// CHECK: global.max.s64
// CHECK: global.and.b64
// CHECK: global.or.b64
// CHECK: global.xor.b64
// CHECK: atom.acq_rel.gpu.global.cas.b64
// CHECK: global.min.u32
// CHECK: global.max.u32
// CHECK: global.inc.u32
// CHECK: global.dec.u32
// CHECK: atom.relaxed.gpu.global.cas.b32
// A wait loads again, and watches the stream's flag of a fault.
// CHECK: ld.acquire.gpu.global.b32
// CHECK-DAG: ld.acquire.gpu.global.b32
// CHECK-DAG: ld.volatile.global.b32
[[cxo::kernel]] void integers(long *wide, unsigned *narrow, long x, unsigned y) {
  const atomic_ref a(*wide);
  a.exchange(x);
  a.fetch_sub(x);
  a.fetch_min(x);
  a.fetch_max(x);
  a.fetch_and(x);
  a.fetch_or(x);
  a.fetch_xor(x);
  a.compare_exchange_strong(x, 1, release, acquire);
  const atomic_ref b(*narrow);
  b.fetch_min(y);
  b.fetch_max(y);
  b.fetch_increment(y);
  b.fetch_decrement(y);
  b.compare_exchange_weak(y, 1, relaxed);
  b.wait(0, acquire);
}

// A wait spins, so a notice is nothing.
// CHECK-LABEL: .entry {{.*}}notices
// CHECK-NOT: {{atom|fence|st\.}}
// CHECK: ret;
[[cxo::kernel]] void notices(int *data) {
  atomic_ref(*data).notify_one();
  atomic_ref(*data).notify_all();
}

// CHECK-LABEL: .entry {{.*}}floats
// CHECK: global.add.f32
// CHECK: global.add.f64
// CHECK: global.add.noftz.f16 {{.*}}
// CHECK: global.add.noftz.bf16 {{.*}}
// CHECK: global.add.noftz.f16x2
// CHECK: global.add.noftz.bf16x2
// CHECK: global.cas.b16
[[cxo::kernel]] void floats(float *f, double *d, vec<half, 2> *h, vec<bfloat16, 2> *b) {
  atomic_ref(*f) += 1;
  atomic_ref(*d) += 1;
  atomic_ref((*h)[0]) += half(1);
  atomic_ref((*b)[0]) += bfloat16(1);
  atomic_ref(*h) += h[1];
  atomic_ref(*b) += b[1];
  atomic_ref((*h)[0]).fetch_max(half(1));
}

// `ptxas` can get `atom.shared.add.noftz.bf16x2` wrong.
// CHECK-LABEL: .entry {{.*}}shared_pairs
// CHECK-NOT: atom
// CHECK: add.rn.bf16x2
// CHECK: atom.relaxed.gpu.shared.cas.b32
[[cxo::kernel]] void shared_pairs(vec<bfloat16, 2> step) {
  static shared_array<vec<bfloat16, 2>, 1> near;
  atomic_ref(near[0]).fetch_add(step, relaxed);
}

// CHECK-LABEL: .entry {{.*}}standard
// CHECK: atom.acq_rel.sys{{.*}}.add.{{[us]}}32
// CHECK: ld.acquire.sys
// CHECK: st.release.sys
[[cxo::kernel]] void standard(int *plain, std::atomic<int> *object) {
  std::atomic_ref(*plain).fetch_add(1, acq_rel);
  object->store(object->load(acquire) + 1, release);
}
