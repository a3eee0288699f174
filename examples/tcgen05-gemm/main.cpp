// A matrix product in Blackwell's tensor memory (sm_100f).
//
// ptxas assembles this program, but it has never run.
#include <cxo/cxo.hpp>
#include <cxo/tcgen05.hpp>

#include <cstdio>
#include <vector>

using cxo::half;
namespace tc = cxo::tcgen05;

constexpr unsigned m = 128, n = 128, k = 64;

using tile = cxo::box<half, cxo::swizzle::bytes_128, 128, k>;

// c = a * transpose(b), by one block.
[[cxo::kernel, cxo::launch_bounds(128)]] void
gemm(cxo::tensor_map<const tile> a, cxo::tensor_map<const tile> b, cxo::matrix_view<float, n> c) {
  // This lets the example build along with the others, for any GPU.
  if (!cxo::target::supports<"sm_100f">())
    return;
  static cxo::shared_array<tile, 2> tiles;
  static cxo::mbarrier_storage<2> storage;
  const cxo::mbarrier_array barriers(storage, 1);
  const cxo::mbarrier loaded = barriers[0], summed = barriers[1];
  const tc::allocation<n> memory;

  if (cxo::thread::rank() == 0) {
    loaded.arrive_and_expect(2 * tile::size_bytes);
    cxo::tma::load(tiles[0], a, {0, 0}, loaded);
    cxo::tma::load(tiles[1], b, {0, 0}, loaded);
    loaded.wait_phase(0);
    tc::fence_after_sync();
    for (unsigned l = 0; l < k; l += 16)
      tc::multiply_add(tc::matrix<float, m, n>{memory.at(0, 0)}, cxo::k_major<m>(tiles[0], 0, l),
                       cxo::k_major<n>(tiles[1], 0, l), l > 0);
    tc::commit(summed);
  }
  summed.wait_phase(0);
  cxo::warp::sync();
  tc::fence_after_sync();

  // Each thread reads the lane of tensor memory that holds its row.
  for (unsigned first = 0; first < n; first += 16) {
    float sums[16];
    tc::load(sums, memory.at(32 * cxo::warp::rank(), first));
    tc::wait_loads(sums);
    for (unsigned j = 0; j < 16; ++j)
      c(cxo::thread::rank(), first + j) = sums[j];
  }
}

int main() {
  if (cxo::device().architecture() / 10 != 10) {
    std::puts("tcgen05-gemm: skipped, as it needs a GPU of the sm_100 family");
    return 77;
  }
  // Small whole numbers keep every sum exact.
  std::vector<half> a(m * k), b(n * k);
  std::vector<float> wanted(m * n);
  for (unsigned j = 0; j < a.size(); ++j)
    a[j] = half(static_cast<int>(j % 7) - 3);
  for (unsigned j = 0; j < b.size(); ++j)
    b[j] = half(static_cast<int>(j % 11) - 5);
  for (unsigned j = 0; j < wanted.size(); ++j)
    for (unsigned l = 0; l < k; ++l)
      wanted[j] += a[j / n * k + l] * b[j % n * k + l];

  cxo::stream stream;
  const auto left = cxo::buffer<half>::from_host(stream, a);
  const auto right = cxo::buffer<half>::from_host(stream, b);
  auto c = cxo::buffer<float>::zeroed(stream, m * n);
  cxo::launch<gemm>(stream, {.block = {128}}, cxo::tensor_map<const tile>(stream, left, {m, k}),
                    cxo::tensor_map<const tile>(stream, right, {n, k}), c);

  const bool correct = c.to_vector(stream) == wanted;
  std::printf("tcgen05-gemm: %u by %u product %s\n", m, n, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
