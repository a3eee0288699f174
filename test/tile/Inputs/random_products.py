"""Writes random loops of products, which `tileiras` pipelines: random_products.py SEED COUNT.

The program compares the default device with the CPU device. Its numbers are small and whole, so
the order of a sum does not matter.
"""

import random
import sys

HEADS = [
    "int k = 0; k < n; ++k",
    "int k = 1; k < n; ++k",
    "int k = 0; k < n; k += 2",
    "int k = n / 2; k < n; ++k",
]
# Each capital word is replaced by one of its choices, afresh wherever it stands.
CHOICES = {
    "STATEMENT": [
        "TILE = ct::mma(left(INDEX), right(INDEX), TILE);",
        "TILE = ct::matmul(left(k), right(k));",
        "TILE = ct::max(TILE, ct::cast<float>(left(INDEX)));",
        "TILE = ct::select(TILE > 0, TILE, TILE);",
        "TILE = TILE + TILE;",
        "TILE = TILE + SCALAR;",
        "TILE = TILE * 1;",
        "TILE = TILE * 0 + TILE;",
        "TILE = ct::max(TILE, TILE);",
        "TILE = ct::select(sums(1) > 0, TILE, TILE);",
        "TILE = ct::transpose(ct::transpose(TILE));",
        "TILE = TILE;",
        "TILE -= most;",
        "t = ct::mma(left(INDEX), ct::transpose(right(INDEX)), t);",
        "u = ct::max(u, TILE);",
        "c.store(TILE);",
        "t += c.load();",
        "for (int j = 0; j < (SCALAR & 1); ++j) u = ct::mma(left(j), right(k), u);",
        "most = ct::max(most, ct::reduce_max<1>(TILE));",
        "SCALAR = SCALAR + SCALAR;",
        "SCALAR = SCALAR;",
        "SCALAR = CONDITION ? SCALAR : k;",
        "SCALAR += k;",
        "if (CONDITION) { STATEMENT }",
        "if (CONDITION) { STATEMENT } else { STATEMENT }",
    ],
    "HINT": ["", "", ", cxo::tile_occupancy(2)", ", cxo::tile_cluster(2)"],
    "CONDITION": ["k & 1", "k == 0", "k + 1 == n", "SCALAR > k", "n > 2", "k >= n / 2"],
    "INDEX": ["k", "k", "(k + 1) & 7", "SCALAR & 7"],
    "TILE": ["s", "t", "u"],
    "SCALAR": ["p", "q"],
}

KERNEL = """
[[cxo::tile_kernel, cxo::tile_aligned{hint}]] void kernel{seed}(matrix a, output c, int n) {{
  const auto left = [&](int k) {{ return ct::load<64, 64>(a, {{c.index(0), k}}); }};
  const auto right = [&](int k) {{ return ct::load<64, 64>(a, {{k, c.index(1)}}); }};
  sums s = {start}, t(1), u(3);
  cxo::tile<float, 64, 1> most(-1);
  int p = 3, q = n;
  for ({head}) {{
    {body}
  }}
  c.store(s + t * 3 + u * 5 + most + (p & 255) * 7 + (q & 255));
}}
"""
START = """#include "expect.hpp"

using matrix = cxo::tensor_view<const cxo::half, 2>;
using output = ct::partition<float, 64, 64>;
using sums = cxo::tile<float, 64, 64>;

template <auto Kernel> void compare(const char *name) {
  const auto run = [](cxo::device on, int n) {
    std::vector<cxo::half> values;
    for (unsigned i = 0; i < 512 * 512; ++i)
      values.emplace_back(static_cast<float>(i * 2654435761U >> 30) - 2);
    cxo::stream s(on);
    const auto a = cxo::tensor<cxo::half, 2>::from_host(s, {512, 512}, values);
    auto c = cxo::tensor<float, 2>::ones(s, {128, 128});
    cxo::launch<Kernel>(s, a, c, n);
    return c.to_vector(s);
  };
  for (const int n : {0, 1, 2, 3, 7})
    expect(run(cxo::device(), n) == run(cxo::device::cpu(), n), name);
}
"""


def expand(text: str, rng: random.Random) -> str:
    for word, choices in CHOICES.items():
        while word in text:
            text = text.replace(word, rng.choice(choices), 1)
    return text


def kernel(seed: int) -> str:
    rng = random.Random(seed)
    body = ["STATEMENT"] * rng.randint(1, 3) + ["s = ct::mma(left(k), right(k), s);"]
    rng.shuffle(body)
    return KERNEL.format(
        seed=seed,
        hint=expand("HINT", rng),
        start=rng.choice(["sums()", "sums(2)", "c.load()"]),
        head=rng.choice(HEADS),
        body=expand("\n    ".join(body), rng),
    )


def main(first: int, count: int) -> None:
    seeds = range(first, first + count)
    print(START, *map(kernel, seeds), "int main() {", sep="\n")
    for seed in seeds:
        print(f'  compare<kernel{seed}>("seed {seed}");')
    print("  return failures != 0;\n}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
