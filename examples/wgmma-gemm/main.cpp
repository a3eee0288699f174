// A matrix product on Hopper's warpgroup tensor cores, fed by the copy engine (sm_90a).
#include <cxo/cxo.hpp>
#include <cxo/tma.hpp>
#include <cxo/wgmma.hpp>

#include <cstdio>
#include <vector>

using cxo::bfloat16;

constexpr unsigned m = 128, n = 256, k = 512, stages = 4, steps = k / 64;

using a_tile = cxo::box<bfloat16, cxo::swizzle::bytes_128, 64, 64>;
using b_tile = cxo::box<bfloat16, cxo::swizzle::bytes_128, 128, 64>;
struct stage {
  a_tile a;
  b_tile b;
};

// c = a * transpose(b). A warpgroup makes 64 by 128 elements, and one more thread loads ahead.
[[cxo::kernel, cxo::launch_bounds(160)]] void gemm(cxo::tensor_map<const a_tile> a,
                                                   cxo::tensor_map<const b_tile> b,
                                                   cxo::matrix_view<float, n> c) {
  const cxo::slice<stage> ring = cxo::dynamic_shared<stage>(0, stages);
  static cxo::mbarrier_storage<stages> full_storage, free_storage;
  const cxo::mbarrier_array full(full_storage, 1), free(free_storage, 128);
  const unsigned top = 64 * cxo::block::id().y, left = 128 * cxo::block::id().x;

  if (cxo::warpgroup::rank() == 0) {
    cxo::wgmma::accumulator<float, 128> sums;
    for (unsigned step = 0; step < steps; ++step) {
      const unsigned s = step % stages;
      full[s].wait_phase(step / stages);
      cxo::wgmma::fence(sums);
      for (unsigned l = 0; l < 64; l += 16)
        cxo::wgmma::multiply_add(sums, cxo::k_major<64>(ring[s].a, 0, l),
                                 cxo::k_major<128>(ring[s].b, 0, l));
      cxo::wgmma::commit();
      cxo::wgmma::wait(sums);
      free[s].arrive();
    }
    sums.for_each([&](unsigned r, unsigned x, float sum) { c(top + r, left + x) = sum; });
  } else if (cxo::warp::elect()) {
    for (unsigned step = 0; step < steps; ++step) {
      const unsigned s = step % stages;
      if (step >= stages)
        free[s].wait_phase(step / stages - 1);
      full[s].arrive_and_expect(a_tile::size_bytes + b_tile::size_bytes);
      cxo::tma::load(ring[s].a, a, {top, 64 * step}, full[s]);
      cxo::tma::load(ring[s].b, b, {left, 64 * step}, full[s]);
    }
  }
}

int main() {
  if (cxo::device().architecture() != 90) {
    std::puts("wgmma-gemm: skipped, as it needs an sm_90 GPU");
    return 77;
  }
  // Small whole numbers keep every sum exact.
  std::vector<bfloat16> a(m * k), b(n * k);
  std::vector<float> wanted(m * n);
  for (unsigned j = 0; j < a.size(); ++j)
    a[j] = bfloat16(static_cast<int>(j % 7) - 3);
  for (unsigned j = 0; j < b.size(); ++j)
    b[j] = bfloat16(static_cast<int>(j % 11) - 5);
  for (unsigned j = 0; j < wanted.size(); ++j)
    for (unsigned l = 0; l < k; ++l)
      wanted[j] += a[j / n * k + l] * b[j % n * k + l];

  cxo::stream stream;
  const auto left = cxo::buffer<bfloat16>::from_host(stream, a);
  const auto right = cxo::buffer<bfloat16>::from_host(stream, b);
  auto c = cxo::buffer<float>::zeroed(stream, m * n);
  cxo::launch<gemm>(
      stream, {.grid = {n / 128, m / 64}, .block = {160}, .shared_bytes = stages * sizeof(stage)},
      cxo::tensor_map<const a_tile>(stream, left, {m, k}),
      cxo::tensor_map<const b_tile>(stream, right, {n, k}), c);

  const bool correct = c.to_vector(stream) == wanted;
  std::printf("wgmma-gemm: %u by %u product %s\n", m, n, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
