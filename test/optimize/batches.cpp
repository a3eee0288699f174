// Loops that wait for memory take several steps at once.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
// RUN: %cxx %s -o %t
// RUN: %run %t
#include <cxo/cxo.hpp>

#include <utility>
#include <vector>

using input = cxo::slice<const float>;

// CHECK-LABEL: .entry {{.*}}strides
// CHECK-COUNT-8: ld.global.nc.b32
// CHECK-COUNT-8: add.rn.f32
[[cxo::kernel]] void strides(input a, cxo::slice<float> sums, std::size_t stride) {
  float sum = 0;
  for (std::size_t i = cxo::thread::id().x; i < a.size(); i += stride)
    sum += a[i];
  sums[cxo::thread::id().x] = sum;
}

// Four indices, one test, four values.
// CHECK-LABEL: .entry {{.*}}gathers
// CHECK-COUNT-4: ld.global.nc.b16
// CHECK: @%p{{[0-9]+}} bra
// CHECK-NOT: @%p
// CHECK-COUNT-4: ld.global.nc.b32
[[cxo::kernel]] void gathers(cxo::slice<const unsigned short> at, input a, cxo::slice<float> sums) {
  float sum = 0;
  for (std::size_t i = cxo::thread::id().x; i < at.size(); i += 32)
    sum += a[at[i]];
  sums[cxo::thread::id().x] = sum;
}

// CHECK-LABEL: .entry {{.*}}in_place
// CHECK-COUNT-8: ld.global.b32
// CHECK-COUNT-8: st.global.b32
[[cxo::kernel]] void in_place(cxo::slice<float> a, std::size_t stride) {
  for (std::size_t i = cxo::thread::id().x; i < a.size(); i += stride)
    a[i] += 1;
}

// Each step may load what the one before it stored.
// CHECK-LABEL: .entry {{.*}}carried{{.*}}$proved
// CHECK: ld.global.b32
// CHECK-NOT: ld.global.b32
// CHECK: st.global.b32
[[cxo::kernel]] void carried(cxo::slice<float> a, std::size_t n, std::size_t stride) {
  for (std::size_t i = cxo::thread::id().x; i < n; i += stride)
    a[i + 32] = a[i] + 1;
}

[[gnu::always_inline]] inline void add(float *__restrict to, float *__restrict from, float term) {
  *to = *from + term;
}

// `__restrict` speaks of one call. The next one may load what this one stored.
// CHECK-LABEL: .entry {{.*}}restricted{{.*}}$proved
// CHECK-COUNT-8: ld.global.nc.b32
// CHECK-COUNT-8: ld.local.b32
// CHECK: bra
// CHECK: ld.global.nc.b32
[[cxo::kernel]] void restricted(input a, cxo::slice<float> sums, cxo::dim3 at, cxo::dim3 then) {
  float cells[16] = {};
  float *from = cells + at.x, *to = cells + at.y;
  float *next_from = cells + then.x, *next_to = cells + then.y;
  for (std::size_t i = cxo::thread::id().x; i < a.size(); i += 32) {
    add(to, from, a[i]);
    std::swap(from, next_from);
    std::swap(to, next_to);
  }
  sums[cxo::thread::id().x] = *from;
}

// The terms are whole numbers, so their sums are exact.
bool sums_are_right(cxo::stream &s, unsigned n) {
  std::vector<float> terms(n), in_order(32), gathered(32);
  std::vector<unsigned short> places(n);
  for (unsigned i = 0; i < n; ++i) {
    terms[i] = static_cast<float>(i + 1);
    places[i] = static_cast<unsigned short>(i * i % n);
    in_order[i % 32] += terms[i];
    gathered[i % 32] += static_cast<float>(places[i] + 1);
  }
  const auto a = cxo::buffer<float>::from_host(s, terms);
  const auto at = cxo::buffer<unsigned short>::from_host(s, places);
  auto first = cxo::buffer<float>::zeroed(s, 32), second = cxo::buffer<float>::zeroed(s, 32);
  cxo::launch<strides>(s, {.block = {32}}, a, first, 32);
  cxo::launch<gathers>(s, {.block = {32}}, at, a, second);
  return first.to_vector(s) == in_order && second.to_vector(s) == gathered;
}

int main() {
  cxo::stream s;
  for (const unsigned n : {1, 200, 1000, 1025}) {
    auto ones = cxo::buffer<float>::zeroed(s, n), counts = cxo::buffer<float>::zeroed(s, n + 32);
    cxo::launch<in_place>(s, {.block = {32}}, ones, 32);
    cxo::launch<carried>(s, {.block = {32}}, counts, n, 32);
    if (ones.to_vector(s) != std::vector<float>(n, 1))
      return 1;
    auto sum = cxo::buffer<float>::zeroed(s, 1);
    cxo::launch<restricted>(s, {}, ones, sum, cxo::dim3{0, 1}, cxo::dim3{1, 0});
    if (static_cast<unsigned>(sum.to_vector(s)[0]) != (n + 31) / 32)
      return 1;
    if (!sums_are_right(s, n))
      return 1;
    unsigned place = 0;
    for (const float count : counts.to_vector(s))
      if (static_cast<unsigned>(count) != place++ / 32)
        return 1;
  }
}
