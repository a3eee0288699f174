// The CPU device's model of block-scaled products, and the type of their scales.
// RUN: %cxx -O1 --offload-arch=cpu %s -o %t
// RUN: %t
#include "../Inputs/compare.hpp"

#include "../Inputs/matrices.hpp"

#include <cxo/mma.hpp>

using namespace cxo;
using namespace test;

static_assert(float8_e8m0(1.0F).bits() == 127 && float8_e8m0(-1.25F) == 2.0F);
static_assert(float8_e8m0(0.0F) == 0x1p-127F && float8_e8m0(0x1.8p-127F) == 0x1p-126F);
static_assert(float8_e8m0(__builtin_inff()) == 0x1p127F &&
              float8_e8m0(__builtin_nanf("")).bits() == 255);

template <class A, class B, unsigned K, class Scale, unsigned Count, bool Sparse = false>
void form() {
  const auto a = [](unsigned r, unsigned k) {
    return Sparse ? sparse_element<A>(r, k) : element<A>(0, r, k);
  };
  const auto b = [](unsigned k, unsigned c) { return element<B>(1, k, c); };
  const auto scale = [](unsigned x, unsigned y) {
    return static_cast<float>(1 << hash(x * 16 + y) % 4) / 2;
  };
  compare(
      name_of<A>() + name_of<Scale>() + std::to_string(K), shape(1, 64),
      [=](unsigned) {
        using left =
            std::conditional_t<Sparse, mma::sparse_fragment<A, 16, K>, mma::a_fragment<A, 16, K>>;
        mma::accumulator<float> c;
        mma::multiply_add(c, left::from(a), mma::a_scales<Scale, Count>::from(scale),
                          mma::b_fragment<B, K>::from(b), mma::b_scales<Scale, Count>::from(scale));
        return elements_of(c);
      },
      [&](unsigned i) {
        return accumulator_elements<16, 8>(i % 32, [&](unsigned r, unsigned c) {
          double sum = 0;
          for (unsigned k = 0; k < K; ++k)
            sum += a(r, k) * scale(r, k * Count / K) * b(k, c) * scale(k * Count / K, c);
          return sum;
        });
      });
}

int main() {
  form<float8_e4m3, float4_e2m1, 32, float8_e8m0, 1>();
  form<mma::float4, mma::float4, 64, float8_e8m0, 2>();
  form<mma::float4, mma::float4, 128, float8_e4m3, 4, true>();
  return summary();
}
