// wgmma with a sparse `a`, and with elements of one bit.
// REQUIRES: gpu
// RUN: %cxx -O1 %s -o %t
// RUN: %run CXO_DEVICE=cuda %t
#include "../Inputs/compare.hpp"

#include "../Inputs/matrices.hpp"

#include <cxo/wgmma.hpp>

using namespace cxo;
using namespace test;
using enum swizzle;

constexpr int start(unsigned r, unsigned n) { return element<float>(2, r, n); }

template <unsigned N, class A, class B> auto product_of(unsigned depth, A a, B b) {
  return [=](unsigned t) {
    return accumulator_elements<64, N>(t, [&](unsigned r, unsigned n) {
      int sum = start(r, n);
      for (unsigned k = 0; k < depth; ++k)
        sum += a(r, k) * b(k, n);
      return sum;
    });
  };
}

template <class C, class A, class B, unsigned N, unsigned Selector = 0, bool AlongN = false>
void sparse() {
  constexpr unsigned depth = 64 / sizeof(A);
  const auto a = [](unsigned r, unsigned k) { return sparse_element<A>(r, k); };
  const auto b = [](unsigned k, unsigned n) { return element<B>(1, k, n); };
  for (const bool in_registers : {true, false})
    compare(
        "sparse" + name_of<C>() + name_of<A>() + name_of<B>() +
            (in_registers ? " in registers" : ""),
        shape(1, 128),
        [=](unsigned t) {
          static shared_array<box<A, bytes_32, 64, depth / 2>, 1> left;
          static shared_array<box<B, bytes_64, AlongN ? depth : N, depth>, 1> right;
          auto held = wgmma::sparse_fragment<A>::from(a);
          held.values.for_each([](unsigned r, unsigned k, A value) { left[0](r, k) = value; });
          for (unsigned j = t; j < N * depth; j += 128)
            (AlongN ? right[0](j % depth, j / depth) : right[0](j / depth, j % depth)) =
                B(b(j % depth, j / depth));
          fence_async_proxy();
          block::sync();

          const auto operand = [] {
            if constexpr (AlongN)
              return mn_major<N, depth>(right[0], 0, 0);
            else
              return k_major<N, depth>(right[0], 0, 0);
          }();
          auto c = wgmma::accumulator<C, N>::from(start);
          wgmma::fence(c, held);
          if (in_registers)
            wgmma::multiply_add<mma::product::plain, Selector>(c, held, operand);
          else
            wgmma::multiply_add_sparse<mma::product::plain, Selector>(c, k_major<64>(left[0], 0, 0),
                                                                      held.metadata, operand);
          wgmma::commit();
          wgmma::wait(c, held);
          return elements_of(c);
        },
        product_of<N>(depth, a, b));
}

void bits() {
  const auto a = [](unsigned r, unsigned k) { return element<mma::bit>(0, r, k); };
  const auto b = [](unsigned k, unsigned n) { return element<mma::bit>(1, n, k); };
  compare(
      "bits", shape(1, 128),
      [=](unsigned t) {
        static shared_array<box<mma::packed<mma::bit>, bytes_64, 64, 64>, 2> boxes;
        for (unsigned j = t; j < 2 * 64 * 64; j += 128) {
          unsigned byte = 0;
          for (unsigned i = 0; i < 8; ++i)
            byte |= element<mma::bit>(j / 4096, j / 64 % 64, j % 64 * 8 + i) << i;
          boxes[j / 4096](j / 64 % 64, j % 64) = {static_cast<uint8_t>(byte)};
        }
        fence_async_proxy();
        block::sync();

        auto c = wgmma::accumulator<int, 48>::from(start);
        auto held = wgmma::a_fragment<mma::bit>::from(a);
        wgmma::fence(c, held);
        wgmma::multiply_add(c, held, k_major<48>(boxes[1], 0, 0));
        wgmma::multiply_add(c, k_major<64>(boxes[0], 0, 32), k_major<48>(boxes[1], 0, 32));
        wgmma::commit();
        wgmma::wait(c, held);
        return elements_of(c);
      },
      product_of<48>(512, a, b));
}

int main() {
  sparse<float, half, half, 16>();
  sparse<float, bfloat16, bfloat16, 32, 1, true>();
  sparse<float, tfloat32, tfloat32, 8, 1>();
  sparse<half, float8_e4m3, float8_e5m2, 24>();
  sparse<int, std::int8_t, uint8_t, 16>();
  bits();
  return summary();
}
