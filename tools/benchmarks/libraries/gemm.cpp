// The fast-gemm example beside cuBLAS. Both cxo and cuBLASLt choose their kernel by measuring.
#include "contest.hpp"

#include "examples/fast-gemm/gemm.hpp"
#include "examples/fast-gemm/reference.hpp"

#include <cxo/copy.hpp>

#include <array>
#include <cmath>

int main(int argc, char **argv) {
  using cxo::bfloat16;
  contest games(argc, argv);
  cxo::stream &s = games.stream;
  gemm::family family("gemm", {.file = "/dev/null"});

  for (const auto [m, n, k] : {std::array{4096, 4096, 4096},
                               {8192, 8192, 8192},
                               {1024, 1024, 1024},
                               {2048, 2048, 2048},
                               {3072, 3072, 3072},
                               {5000, 3000, 7000}}) {
    const auto left = reference::random_values(s, m * k, 1);
    const auto right = reference::random_values(s, n * k, 2);
    auto result = cxo::buffer<bfloat16>::zeroed(s, m * n);
    const cxo::matrix_view a(left, m, k), b(right, n, k);
    const cxo::matrix_view c(result, m, n);
    const reference::product wanted(s, a, b, n);
    gemm::tune(s, family, a, b, c);
    games.hold(
        std::to_string(m) + "x" + std::to_string(n) + "x" + std::to_string(k),
        {{"cxo", [&] { gemm::multiply(s, family, a, b, c); }},
         {"cuBLAS", PEER(games, cublas_gemm, a.data(), b.data(), c.data(), m, n, k)},
         {"cuBLASLt", PEER(games, cublaslt_gemm, a.data(), b.data(), c.data(), m, n, k)}},
        21, [&] { cxo::fill(s, result, bfloat16(NAN)); },
        [&] { return wanted.count_wrong(s, result); });
  }
}
