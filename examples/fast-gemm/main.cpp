// Checks every tiling of the product in gemm.hpp on awkward sizes, then tunes and times a large
// one. The choice is kept in cxo.tuning, and CXO_VARIANT=gemm=128x128 overrides it.
#include "gemm.hpp"
#include "reference.hpp"

#include <cxo/copy.hpp>
#include <cxo/timing.hpp>

#include <charconv>
#include <cstdio>
#include <cstring>

using cxo::bfloat16;

// c = a * transpose(b) on random data. The copy engine wants each row to start at 16 bytes.
struct problem {
  problem(cxo::stream &s, std::size_t m, std::size_t n, std::size_t k)
      : left(reference::random_values(s, m * padded(k), 1)),
        right(reference::random_values(s, n * padded(k), 2)),
        result(cxo::buffer<bfloat16>::zeroed(s, m * padded(n))), a(view(left, m, k)),
        b(view(right, n, k)), c(view(result, m, n)), wanted(s, a, b, padded(n)) {}

  static std::size_t padded(std::size_t columns) { return (columns + 7) / 8 * 8; }
  static cxo::matrix_view<bfloat16> view(cxo::buffer<bfloat16> &all, std::size_t rows,
                                         std::size_t columns) {
    return cxo::matrix_view(all, rows, padded(columns)).submatrix(0, 0, rows, columns);
  }

  cxo::buffer<bfloat16> left, right, result;
  cxo::matrix_view<bfloat16> a, b, c;
  reference::product wanted;
};

// The size on the command line, or 0 if that is not one.
std::size_t size_from(int argc, char **argv) {
  if (argc == 1)
    return 4096;
  std::size_t n = 0;
  const char *const end = argv[1] + std::strlen(argv[1]);
  return argc == 2 && std::from_chars(argv[1], end, n).ptr == end && n <= 16384 ? n : 0;
}

int main(int argc, char **argv) {
  const std::size_t n = size_from(argc, argv);
  if (n == 0) {
    std::fputs("usage: fast-gemm [SIZE], with a size from 1 to 16384\n", stderr);
    return 2;
  }
  if (cxo::device().architecture() != 90) {
    std::puts("fast-gemm: skipped, as it needs an sm_90 GPU");
    return 77;
  }
  cxo::stream stream;
  gemm::family family("gemm");
  std::size_t wrong = 0;

  for (const cxo::problem_size &size :
       {cxo::problem_size{1, 1, 1}, {77, 301, 515}, {1000, 8, 64}, {3001, 3333, 130}}) {
    problem p(stream, size[0], size[1], size[2]);
    for (const std::string_view name : family.names) {
      family.force(name);
      cxo::fill(stream, p.result, bfloat16(0));
      gemm::multiply(stream, family, p.a, p.b, p.c);
      wrong += p.wanted.count_wrong(stream, p.result);
    }
  }
  family.force("");

  problem p(stream, n, n, n);
  const std::string_view chosen = gemm::tune(stream, family, p.a, p.b, p.c);
  const cxo::timing time =
      cxo::measure(stream, [&] { gemm::multiply(stream, family, p.a, p.b, p.c); });
  wrong += p.wanted.count_wrong(stream, p.result);

  std::printf("fast-gemm: %zu cubed with tiling %.*s at %.0f TFLOP/s, %s\n", n,
              static_cast<int>(chosen.size()), chosen.data(), 2e-12 * n * n * n / time.median,
              wrong == 0 ? "correct" : "WRONG");
  return wrong == 0 ? 0 : 1;
}
