// Every kind of wgmma operand and element, and warpgroups that trade registers.
// REQUIRES: gpu
// RUN: %cxx -O1 %s -o %t
// RUN: %run CXO_DEVICE=cuda %t
// RUN: %cxx --device-opt=0 %s -o %t.plain
// RUN: %run CXO_DEVICE=cuda %t.plain
#include "../Inputs/compare.hpp"

#include "../Inputs/matrices.hpp"

#include <cxo/wgmma.hpp>

#include <algorithm>

using namespace cxo;
using namespace test;
using mma::product;
using enum swizzle;

enum source { along_k, along_mn, registers };

// A matrix of `Extent` by `Depth` in shared memory.
template <class T, swizzle Pattern, source Source, unsigned Extent, unsigned Depth> struct staged {
  static constexpr unsigned width = static_cast<unsigned>(Pattern) / sizeof(T);

  void fill(unsigned matrix) {
    for (unsigned j = thread::rank(); j < Extent * Depth; j += 128) {
      const unsigned mn = j / Depth, k = j % Depth;
      if constexpr (Source == along_mn)
        data(mn / width, k, mn % width) = T(element<T>(matrix, mn, k));
      else
        data(mn, k) = T(element<T>(matrix, mn, k));
    }
  }
  template <unsigned Used> auto operand(unsigned k) const {
    if constexpr (Source == along_mn)
      return mn_major<Used>(data, k, Extent - Used);
    else
      return k_major<Used>(data, Extent - Used, k);
  }

  std::conditional_t<Source == along_mn, box<T, Pattern, Extent / width, Depth, width>,
                     box<T, Pattern, Extent, width>>
      data;
};

// The operands are the far ends of larger boxes, and K takes as many steps as a row has.
template <class C, class A, class B, unsigned N, swizzle Pattern, source ASource = along_k,
          source BSource = along_k, product Product = product::plain>
void form() {
  constexpr unsigned depth = static_cast<unsigned>(Pattern) / sizeof(A), step = 32 / sizeof(A);
  constexpr unsigned skipped = N < 256 ? 64 : 0;
  for (const bool accumulate : {true, false})
    compare(
        "n" + std::to_string(N) + name_of<C>() + name_of<A>() + name_of<B>() + " swizzle " +
            std::to_string(unsigned(Pattern)) + " from " + std::to_string(ASource) +
            std::to_string(BSource),
        shape(1, 128),
        [accumulate](unsigned) {
          static shared_array<staged<A, Pattern, ASource, 72 + 56 * (ASource == along_mn), depth>,
                              1>
              a;
          static shared_array<staged<B, Pattern, BSource, skipped + N, depth>, 1> b;
          a[0].fill(0);
          b[0].fill(1);
          fence_async_proxy();
          block::sync();

          auto c = wgmma::accumulator<C, N>::from(
              [](unsigned r, unsigned n) { return element<float>(2, r, n); });
          for (unsigned k = 0; k < depth; k += step) {
            unroll();
            const auto right = b[0].template operand<N>(k);
            if constexpr (ASource == registers) {
              auto left = wgmma::a_fragment<A>::from(
                  [&](unsigned r, unsigned j) { return element<A>(0, 8 + r, k + j); });
              wgmma::fence(c, left);
              wgmma::multiply_add<Product>(c, left, right, accumulate || k > 0);
              wgmma::commit();
              wgmma::wait(c, left);
            } else {
              wgmma::fence(c);
              wgmma::multiply_add<Product>(c, a[0].template operand<64>(k), right,
                                           accumulate || k > 0);
              wgmma::commit();
              wgmma::wait<1>();
            }
          }
          wgmma::wait(c);
          return elements_of(c);
        },
        [&](unsigned t) {
          return accumulator_elements<64, N>(t, [&](unsigned r, unsigned n) {
            int sum = 0;
            for (unsigned k = 0; k < depth; ++k)
              sum += element<A>(0, (ASource == along_mn ? 64 : 8) + r, k) *
                     element<B>(1, skipped + n, k);
            return (accumulate ? element<float>(2, r, n) : 0) +
                   (Product == product::negated ? -sum : sum);
          });
        });
}

[[cxo::kernel, cxo::launch_bounds(384, 1)]] void trade_registers(slice<unsigned> out) {
  if (warpgroup::rank() == 0) {
    warpgroup::decrease_registers<40>();
    out[thread::rank()] = 1;
  } else {
    warpgroup::increase_registers<232>();
    out[thread::rank()] = 2;
  }
}

int main() {
  form<float, half, half, 8, bytes_32>();
  form<float, half, half, 24, bytes_64>();
  form<float, bfloat16, bfloat16, 256, bytes_128>();
  form<half, half, half, 64, bytes_128, registers>();
  form<float, bfloat16, bfloat16, 128, bytes_128, along_mn, along_mn>();
  form<float, half, half, 64, bytes_64, along_mn, along_k, product::negated>();
  form<float, half, half, 32, bytes_32, along_k, along_mn>();
  form<float, bfloat16, bfloat16, 96, bytes_64, registers, along_mn>();
  form<float, tfloat32, tfloat32, 16, bytes_128>();
  form<float, tfloat32, tfloat32, 16, bytes_64, registers>();
  form<float, float8_e4m3, float8_e5m2, 40, bytes_128>();
  form<half, float8_e5m2, float8_e4m3, 16, bytes_64, registers>();
  form<int, std::int8_t, uint8_t, 48, bytes_128>();
  form<int, uint8_t, uint8_t, 8, bytes_32, registers, along_k, product::saturating>();

  auto roles = upload(std::vector<unsigned>(384));
  launch<trade_registers>(queue(), shape(1, 384), roles);
  expect_each("setmaxnreg", roles.to_vector(queue()), [](unsigned t) { return t < 128 ? 1 : 2; });
  return summary();
}
