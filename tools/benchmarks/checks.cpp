// Kernels that index slices plainly. Prints each one's name, milliseconds and a hash of its output.
#include <cxo/cxo.hpp>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <random>
#include <string_view>
#include <vector>

using input = cxo::slice<const float>;
using output = cxo::slice<float>;

constexpr int tile = 16;

template <class Index> Index row() {
  return Index(cxo::block::id().y) * Index(cxo::block::dim().y) + Index(cxo::thread::id().y);
}
template <class Index> Index column() {
  return Index(cxo::block::id().x) * Index(cxo::block::dim().x) + Index(cxo::thread::id().x);
}

template <class Index> [[cxo::kernel]] void naive_gemm(input a, input b, output c, Index n) {
  const Index r = row<Index>(), col = column<Index>();
  if (r >= n || col >= n)
    return;
  float sum = 0;
  for (Index k = 0; k < n; ++k)
    sum += a[r * n + k] * b[k * n + col];
  c[r * n + col] = sum;
}

template <class Index> [[cxo::kernel]] void gemm_in_place(input a, input b, output c, Index n) {
  const Index r = row<Index>(), col = column<Index>();
  if (r >= n || col >= n)
    return;
  c[r * n + col] = 0;
  for (Index k = 0; k < n; ++k)
    c[r * n + col] += a[r * n + k] * b[k * n + col];
}

template <class Index> [[cxo::kernel]] void tiled_gemm(input a, input b, output c, Index n) {
  static cxo::shared_array<float, tile, tile> a_tile, b_tile;
  const Index x = cxo::thread::id().x, y = cxo::thread::id().y;
  const Index r = row<Index>(), col = column<Index>();
  float sum = 0;
  for (Index first = 0; first < n; first += tile) {
    a_tile[y][x] = r < n && first + x < n ? a[r * n + first + x] : 0;
    b_tile[y][x] = first + y < n && col < n ? b[(first + y) * n + col] : 0;
    cxo::block::sync();
    for (Index k = 0; k < tile; ++k)
      sum += a_tile[y][k] * b_tile[k][x];
    cxo::block::sync();
  }
  if (r < n && col < n)
    c[r * n + col] = sum;
}

template <class Index> [[cxo::kernel]] void stencil_5(input a, input, output c, Index n) {
  const Index r = row<Index>(), col = column<Index>();
  if (r < 1 || r >= n - 1 || col < 1 || col >= n - 1)
    return;
  c[r * n + col] = 0.2f * (a[r * n + col] + a[r * n + col - 1] + a[r * n + col + 1] +
                           a[(r - 1) * n + col] + a[(r + 1) * n + col]);
}

// Each thread sweeps a column of a cube.
template <class Index> [[cxo::kernel]] void stencil_7(input a, input, output c, Index n) {
  const Index r = row<Index>(), col = column<Index>();
  if (r < 1 || r >= n - 1 || col < 1 || col >= n - 1)
    return;
  for (Index z = 1; z < n - 1; ++z) {
    const Index i = (z * n + r) * n + col;
    c[i] = a[i - 1] + a[i + 1] + a[i - n] + a[i + n] + a[i - n * n] + a[i + n * n] - 6 * a[i];
  }
}

template <class Index> [[cxo::kernel]] void naive_transpose(input a, input, output c, Index n) {
  const Index r = row<Index>(), col = column<Index>();
  if (r < n && col < n)
    c[r * n + col] = a[col * n + r];
}

// A block of 32 by 8 threads moves 32 by 32 elements.
template <class Index> [[cxo::kernel]] void tiled_transpose(input a, input, output c, Index n) {
  static cxo::shared_array<float, 32, 33> staged;
  const Index x = cxo::thread::id().x, y = cxo::thread::id().y;
  const Index left = cxo::block::id().x * 32, top = cxo::block::id().y * 32;
  for (Index k = 0; k < 32; k += 8)
    if (top + y + k < n && left + x < n)
      staged[y + k][x] = a[(top + y + k) * n + left + x];
  cxo::block::sync();
  for (Index k = 0; k < 32; k += 8)
    if (left + y + k < n && top + x < n)
      c[(left + y + k) * n + top + x] = staged[x][y + k];
}

// Zeros lie beyond the edges.
[[gnu::always_inline]] inline void convolve(input a, input weights, output c, int n, int radius) {
  const int r = row<int>(), col = column<int>();
  if (r >= n || col >= n)
    return;
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx)
      if (const int y = r + dy, x = col + dx; y >= 0 && y < n && x >= 0 && x < n)
        sum += a[y * n + x] * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
  c[r * n + col] = sum;
}

[[cxo::kernel]] void convolve_5x5(input a, input weights, output c, int n) {
  convolve(a, weights, c, n, 2);
}

[[cxo::kernel]] void convolve_any(input a, input weights, output c, int n, int radius) {
  convolve(a, weights, c, n, radius);
}

[[cxo::kernel]] void convolve_clamped(input a, input weights, output c, int n, int radius) {
  const int r = row<int>(), col = column<int>();
  if (r >= n || col >= n)
    return;
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx)
      sum += a[std::clamp(r + dy, 0, n - 1) * n + std::clamp(col + dx, 0, n - 1)] *
             weights[(dy + radius) * (2 * radius + 1) + dx + radius];
  c[r * n + col] = sum;
}

[[cxo::kernel]] void add_four(input a, input b, output c, int) {
  const std::size_t first = 4 * cxo::thread::index_1d();
  for (std::size_t k = 0; k < 4; ++k)
    c[first + k] = a[first + k] + b[first + k];
}

class bench {
public:
  explicit bench(std::size_t elements)
      : a_(random(elements, 1)), b_(random(elements, 2)), elements_(elements) {}

  template <auto Kernel, class... Args>
  void run(const char *name, const cxo::launch_config &config, Args... args) {
    auto c = cxo::buffer<float>::zeroed(stream_, elements_);
    const auto time = [&](int launches) {
      stream_.sync();
      const auto start = std::chrono::steady_clock::now();
      for (int k = 0; k < launches; ++k)
        cxo::launch<Kernel>(stream_, config, a_, b_, c, args...);
      stream_.sync();
      return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                 .count() /
             launches;
    };
    time(1);
    const int launches = 1 + int(round_milliseconds / time(1));
    std::vector<double> times(5);
    std::generate(times.begin(), times.end(), [&] { return time(launches); });
    std::sort(times.begin(), times.end());

    std::uint64_t hash = 0;
    for (const float value : c.to_vector(stream_))
      hash = hash * 31 + std::bit_cast<std::uint32_t>(value);
    std::printf("%s %.5f %llx\n", name, times[times.size() / 2], (unsigned long long)hash);
  }

private:
  static constexpr double round_milliseconds = 8;

  // Small whole numbers keep sums exact, so that fusing cannot change a hash.
  cxo::buffer<float> random(std::size_t count, unsigned seed) {
    std::minstd_rand engine(seed);
    std::vector<float> values(count);
    std::generate(values.begin(), values.end(), [&] { return float(int(engine() % 31) - 15); });
    return cxo::buffer<float>::from_host(stream_, values);
  }

  cxo::stream stream_;
  const cxo::buffer<float> a_, b_;
  std::size_t elements_;
};

int main(int argc, char **argv) {
  using config = cxo::launch_config;
  const bool small = argc > 1 && std::string_view(argv[1]) == "--small";
  const int n = small ? 50 : 2000, side = small ? 64 : 6144, edge = small ? 16 : 320;

  bench products(std::size_t(n) * n);
  const config square = config::for_matrix(n, n, {tile, tile});
  products.run<naive_gemm<int>>("naive-gemm/int", square, n);
  products.run<naive_gemm<unsigned>>("naive-gemm/unsigned", square, n);
  products.run<naive_gemm<std::size_t>>("naive-gemm/size_t", square, n);
  products.run<gemm_in_place<int>>("gemm-in-place/int", square, n);
  products.run<tiled_gemm<int>>("tiled-gemm/int", square, n);
  products.run<tiled_gemm<std::size_t>>("tiled-gemm/size_t", square, n);

  bench images(std::size_t(side) * side);
  const config image = config::for_matrix(side, side), cube = config::for_matrix(edge, edge);
  images.run<stencil_5<int>>("stencil-5/int", image, side);
  images.run<stencil_5<std::size_t>>("stencil-5/size_t", image, side);
  images.run<stencil_7<int>>("stencil-7/int", cube, edge);
  images.run<stencil_7<std::size_t>>("stencil-7/size_t", cube, edge);
  images.run<naive_transpose<int>>("naive-transpose/int", image, side);
  const config tiles = config::for_matrix(side / 4, side);
  images.run<tiled_transpose<int>>("tiled-transpose/int", tiles, side);
  images.run<tiled_transpose<std::size_t>>("tiled-transpose/size_t", tiles, side);
  images.run<convolve_5x5>("convolve-5x5/int", image, side);
  images.run<convolve_any>("convolve-7x7/int", image, side, 3);
  images.run<convolve_clamped>("convolve-clamped/int", image, side, 3);
  images.run<add_four>("add-four/size_t", config::for_elements(side * side / 4), 0);
}
