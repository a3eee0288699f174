// Kernels with no barrier on the CPU device, beside the loops that one would write for threads.
#include <cxo/cxo.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <ctime>
#include <thread>
#include <vector>

namespace {

constexpr double limit = 1.5;
constexpr std::size_t side = 4096, elements = side * side, gemm_side = 512, bins = 5;

using input = cxo::slice<const float>;
using output = cxo::disjoint_slice<float>;

float polynomial(float x) {
  float sum = 0;
  for (int k = 1; k <= 16; ++k)
    sum = sum * x + static_cast<float>(k);
  return sum;
}

float escape_time(float c) {
  int steps = 0;
  for (float z = 0; steps < 12 && z < 2; ++steps)
    z = z * z + c;
  return static_cast<float>(steps);
}

[[cxo::kernel]] void add(input a, input b, output c) {
  const auto i = cxo::thread::index_1d();
  if (float *out = c.get(i))
    *out = a[i] + b[i];
}

[[cxo::kernel]] void add_strided(input a, input b, output c) {
  for (auto i : cxo::thread::grid_stride(c.size()))
    c[i] = a[i] + b[i];
}

template <auto Function> [[cxo::kernel]] void map(input a, input, output c) {
  const auto i = cxo::thread::index_1d();
  if (float *out = c.get(i))
    *out = Function(a[i]);
}

[[cxo::kernel]] void stencil(cxo::matrix_view<const float, side> a, input,
                             cxo::disjoint_slice<float, cxo::planar<side>> c) {
  const auto i = cxo::thread::index_2d();
  const std::size_t y = i.row(), x = i.col();
  if (y > 0 && y < side - 1 && x > 0 && x < side - 1)
    c[i] = a(y - 1, x) + a(y + 1, x) + a(y, x - 1) + a(y, x + 1);
}

[[cxo::kernel]] void gemm(input a, input b, output c) {
  const auto i = cxo::thread::index_1d();
  float sum = 0;
  for (std::size_t k = 0; k < gemm_side; ++k)
    sum += a[i / gemm_side * gemm_side + k] * b[k * gemm_side + i % gemm_side];
  c[i] = sum;
}

// Those from here on carry values from step to step. Their sums are exact in any order.

using totals = cxo::slice<float>;

[[cxo::kernel]] void sum(input a, input, totals c) {
  float own = 0;
  for (auto i : cxo::thread::grid_stride(a.size()))
    own += a[i];
  cxo::atomic_ref(c[0]).fetch_add(own);
}

[[cxo::kernel]] void count_greater(input a, input b, totals c) {
  const int n = static_cast<int>(a.size()), stride = cxo::grid::dim().x * cxo::block::dim().x;
  int own = 0;
  for (int i = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x; i < n; i += stride)
    own += a[i] > b[i];
  cxo::atomic_ref(c[0]).fetch_add(static_cast<float>(own));
}

[[cxo::kernel]] void greatest(input a, input b, totals c) {
  float own = 0;
  for (auto i : cxo::thread::grid_stride(a.size()))
    own = std::max(own, a[i] * b[i]);
  cxo::atomic_ref(c[0]).fetch_max(own);
}

[[cxo::kernel]] void histogram(input, input b, totals c) {
  std::array<int, bins> own = {};
  for (auto i : cxo::thread::grid_stride(b.size()))
    ++own[static_cast<int>(b[i])];
  for (std::size_t bin = 0; bin < bins; ++bin)
    cxo::atomic_ref(c[bin]).fetch_add(static_cast<float>(own[bin]));
}

[[cxo::kernel]] void column_sums(input a, input, output c) {
  const auto column = cxo::thread::index_1d();
  float own = 0;
  for (std::size_t row = 0; row < side; ++row)
    own += a[row * side + column];
  c[column] = own;
}

[[cxo::kernel]] void sum_2d(input a, input, totals c) {
  const auto first = cxo::thread::index_2d();
  float own = 0;
  for (std::size_t y = first.row(); y < side;
       y += std::size_t{cxo::grid::dim().y} * cxo::block::dim().y)
    for (std::size_t x = first.col(); x < side;
         x += std::size_t{cxo::grid::dim().x} * cxo::block::dim().x)
      own += a[y * side + x];
  cxo::atomic_ref(c[0]).fetch_add(own);
}

// Gives each core one run of the indices.
template <class Body> void threaded(std::size_t count, Body body) {
  const unsigned cores = cxo::device::cpu().multiprocessor_count();
  std::vector<std::jthread> threads;
  threads.reserve(cores);
  for (unsigned t = 0; t < cores; ++t)
    threads.emplace_back([=] { body(count * t / cores, count * (t + 1) / cores); });
}

// The best times so far, in milliseconds. That of all threads on the processor suffers less from
// other programs than the clock's does.
struct best_times {
  double clock = 1e9, processor = 1e9;

  template <class Work> void measure(Work work) {
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t used = std::clock();
    work();
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    clock = std::min(clock, took.count());
    processor =
        std::min(processor, 1e3 * static_cast<double>(std::clock() - used) / CLOCKS_PER_SEC);
  }
};

// Whether the kernel is within the limit, and gives what `body(i, a, b, c)` does for each index, or
// `body(first, end, a, b, c)` for each run.
template <auto Kernel, class Body>
bool race(const char *name, const cxo::launch_config &config, std::size_t count, Body body) {
  std::vector<float> a(elements), b(elements), c(elements);
  for (std::size_t i = 0; i < elements; ++i) {
    a[i] = static_cast<float>(i * i % 3) / 2;
    b[i] = static_cast<float>(i % 5);
  }
  cxo::stream stream(cxo::device::cpu());
  const auto left = cxo::buffer<float>::from_host(stream, a);
  const auto right = cxo::buffer<float>::from_host(stream, b);
  auto out = cxo::buffer<float>::zeroed(stream, elements);

  best_times kernel, loop;
  for (int round = 0; round < 15; ++round) {
    cxo::launch(stream, {.block = {bins}}, [](totals all) { all[cxo::thread::rank()] = 0; }, out);
    std::fill_n(c.begin(), bins, 0.0F);
    kernel.measure([&] {
      cxo::launch<Kernel>(stream, config, left, right, out);
      stream.sync();
    });
    loop.measure([&] {
      threaded(count, [body, a = a.data(), b = b.data(), c = c.data()](std::size_t first,
                                                                       std::size_t end) {
        if constexpr (requires { body(first, end, a, b, c); })
          body(first, end, a, b, c);
        else
          for (std::size_t i = first; i < end; ++i)
            body(i, a, b, c);
      });
    });
  }
  const bool equal = out.to_vector(stream) == c;
  std::printf("%-14s %8.2f %8.2f %6.2f %9.2f%s\n", name, kernel.clock, loop.clock,
              kernel.clock / loop.clock, kernel.processor / loop.processor,
              equal ? "" : "  results differ");
  return equal && kernel.clock <= limit * loop.clock;
}

} // namespace

int main() {
  using config = cxo::launch_config;
  using in = const float *;
  const auto plus = [](std::size_t i, in a, in b, float *c) { c[i] = a[i] + b[i]; };
  std::printf("%-14s %8s %8s %6s %9s (limit %g)\n", "", "cxo, ms", "loop, ms", "ratio", "CPU time",
              limit);

  bool good = race<add>("vector add", config::for_elements(elements), elements, plus);
  good &= race<add_strided>("grid stride", {.grid = {1024}, .block = {256}}, elements, plus);
  good &= race<add_strided>("one stride", config::for_elements(elements), elements, plus);
  good &= race<map<polynomial>>("polynomial", config::for_elements(elements), elements,
                                [](std::size_t i, in a, in, float *c) { c[i] = polynomial(a[i]); });
  good &=
      race<map<escape_time>>("escape time", config::for_elements(elements), elements,
                             [](std::size_t i, in a, in, float *c) { c[i] = escape_time(a[i]); });
  good &= race<stencil>("stencil", config::for_matrix(side, side), side - 2,
                        [](std::size_t row, in a, in, float *c) {
                          for (std::size_t i = (row + 1) * side + 1; i < (row + 2) * side - 1; ++i)
                            c[i] = a[i - side] + a[i + side] + a[i - 1] + a[i + 1];
                        });
  good &= race<gemm>("matrix product", config::for_elements(gemm_side * gemm_side),
                     gemm_side * gemm_side, [](std::size_t i, in a, in b, float *c) {
                       float total = 0;
                       for (std::size_t k = 0; k < gemm_side; ++k)
                         total +=
                             a[i / gemm_side * gemm_side + k] * b[k * gemm_side + i % gemm_side];
                       c[i] = total;
                     });

  using index = std::size_t;
  const config strided = {.grid = {1024}, .block = {256}};
  const auto add_up = [](index first, index end, in a, in, float *c) {
    float own = 0;
    for (index i = first; i < end; ++i)
      own += a[i];
    std::atomic_ref<float>{ *c} += own;
  };
  good &= race<sum>("sum", strided, elements, add_up);
  good &= race<sum>("sum, 32 blocks", {.grid = {32}, .block = {256}}, elements, add_up);
  good &= race<sum_2d>("sum in 2D", {.grid = {8, 64}, .block = {128, 2}}, elements, add_up);
  good &= race<count_greater>("count", strided, elements,
                              [](index first, index end, in a, in b, float *c) {
                                int own = 0;
                                for (index i = first; i < end; ++i)
                                  own += a[i] > b[i];
                                std::atomic_ref<float>{ *c} += static_cast<float>(own);
                              });
  good &= race<greatest>(
      "maximum", strided, elements, [](index first, index end, in a, in b, float *c) {
        float own = 0;
        for (index i = first; i < end; ++i)
          own = std::max(own, a[i] * b[i]);
        const std::atomic_ref all(c[0]);
        for (float old = all; old < own && !all.compare_exchange_weak(old, own);) {
        }
      });
  good &= race<histogram>("histogram", strided, elements,
                          [](index first, index end, in, in b, float *c) {
                            std::array<int, bins> own = {};
                            for (index i = first; i < end; ++i)
                              ++own[static_cast<int>(b[i])];
                            for (index bin = 0; bin < bins; ++bin)
                              std::atomic_ref<float>{c[bin]} += static_cast<float>(own[bin]);
                          });
  good &= race<column_sums>("column sums", config::for_elements(side), side,
                            [](index first, index end, in a, in, float *c) {
                              std::fill(c + first, c + end, 0.0F);
                              for (index row = 0; row < side; ++row)
                                for (index column = first; column < end; ++column)
                                  c[column] += a[row * side + column];
                            });
  return good ? 0 : 1;
}
