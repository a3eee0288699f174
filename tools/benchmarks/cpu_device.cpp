// Kernels with no barrier on the CPU device, beside the loops that one would write for threads.
#include <cxo/cxo.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <thread>
#include <vector>

namespace {

constexpr double limit = 1.5;
constexpr std::size_t side = 4096, elements = side * side, gemm_side = 512;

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

// Gives each core one run of the indices.
template <class Body> void threaded(std::size_t count, Body body) {
  const unsigned cores = cxo::device::cpu().multiprocessor_count();
  std::vector<std::jthread> threads;
  threads.reserve(cores);
  for (unsigned t = 0; t < cores; ++t)
    threads.emplace_back([=] {
      for (std::size_t i = count * t / cores, end = count * (t + 1) / cores; i < end; ++i)
        body(i);
    });
}

template <class Work> double milliseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

// Whether the kernel is within the limit, and gives what `body(i, a, b, c)` does.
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

  double kernel = 1e9, loop = 1e9;
  for (int round = 0; round < 15; ++round) {
    kernel = std::min(kernel, milliseconds([&] {
                        cxo::launch<Kernel>(stream, config, left, right, out);
                        stream.sync();
                      }));
    loop = std::min(loop, milliseconds([&] {
                      threaded(count, [body, a = a.data(), b = b.data(),
                                       c = c.data()](std::size_t i) { body(i, a, b, c); });
                    }));
  }
  const bool equal = out.to_vector(stream) == c;
  std::printf("%-14s %8.2f %8.2f %6.2f%s\n", name, kernel, loop, kernel / loop,
              equal ? "" : "  results differ");
  return equal && kernel <= limit * loop;
}

} // namespace

int main() {
  using config = cxo::launch_config;
  using in = const float *;
  const auto sum = [](std::size_t i, in a, in b, float *c) { c[i] = a[i] + b[i]; };
  std::printf("%-14s %8s %8s %6s (limit %g)\n", "", "cxo, ms", "loop, ms", "ratio", limit);

  bool good = race<add>("vector add", config::for_elements(elements), elements, sum);
  good &= race<add_strided>("grid stride", {.grid = {1024}, .block = {256}}, elements, sum);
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
  return good ? 0 : 1;
}
