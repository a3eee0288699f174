// Every shape of mma up to Hopper's, dense and sparse, and ldmatrix and stmatrix.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
#include "../Inputs/compare.hpp"

#include "../Inputs/matrices.hpp"

#include <cxo/mma.hpp>
#include <cxo/swizzle.hpp>

#include <algorithm>

using namespace cxo;
using namespace test;
using mma::product;
using s8 = std::int8_t;
using u8 = uint8_t;

// A `Selector` makes it sparse.
template <class C, class A, class B, unsigned M, unsigned K, product Product = product::plain,
          int Selector = -1>
void form() {
  const auto a = [](unsigned r, unsigned k) {
    return Selector < 0 ? element<A>(0, r, k) : sparse_element<A>(r, k);
  };
  const auto b = [](unsigned k, unsigned c) { return element<B>(1, k, c); };
  const auto start = [](unsigned r, unsigned c) {
    // At the ends of the range, where a sum either wraps or saturates.
    const int end = !std::is_integral_v<C> ? 0
                    : r % 3 == 0           ? INT32_MAX - 4
                    : r % 3 == 1           ? INT32_MIN + 4
                                           : 0;
    return end + element<float>(2, r, c);
  };
  compare(
      "m" + std::to_string(M) + "k" + std::to_string(K) + " " + name_of<C>() + name_of<A>() +
          name_of<B>() + " product " + std::to_string(int(Product)) + " selector " +
          std::to_string(Selector),
      shape(1, 64),
      [=](unsigned) {
        auto c = mma::accumulator<C, M, 8>::from(start);
        const auto right = mma::b_fragment<B, K>::from(b);
        if constexpr (Selector < 0)
          mma::multiply_add<Product>(c, mma::a_fragment<A, M, K>::from(a), right);
        else
          mma::multiply_add<Product, Selector>(c, mma::sparse_fragment<A, M, K>::from(a), right);
        return elements_of(c);
      },
      [&](unsigned i) {
        return accumulator_elements<M, 8>(i % 32, [&](unsigned r, unsigned c) {
          int64_t sum = start(r, c);
          for (unsigned k = 0; k < K; ++k)
            sum += Product == product::exclusive_or ? a(r, k) ^ b(k, c) : a(r, k) * b(k, c);
          return static_cast<int32_t>(Product == product::saturating
                                          ? std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX)
                                          : sum);
        });
      });
}

template <class C, class A, class B, unsigned K, int Selector = 0, product Product = product::plain>
void sparse() {
  form<C, A, B, 16, K, Product, Selector>();
}

void dense_forms() {
  form<float, half, half, 16, 8>();
  form<float, half, half, 16, 16>();
  form<half, half, half, 16, 8>();
  form<half, half, half, 16, 16>();
  form<float, bfloat16, bfloat16, 16, 8>();
  form<float, bfloat16, bfloat16, 16, 16>();
  form<float, tfloat32, tfloat32, 16, 4>();
  form<float, tfloat32, tfloat32, 16, 8>();
  form<float, float8_e4m3, float8_e5m2, 16, 16>();
  form<float, float8_e5m2, float8_e4m3, 16, 32>();
  form<half, float8_e4m3, float8_e4m3, 16, 32>();
  form<double, double, double, 8, 4>();
  form<double, double, double, 16, 4>();
  form<double, double, double, 16, 8>();
  form<double, double, double, 16, 16>();
  form<int, s8, s8, 8, 16>();
  form<int, u8, s8, 16, 16, product::saturating>();
  form<int, s8, u8, 16, 32>();
  form<int, mma::int4, mma::int4, 8, 32>();
  form<int, mma::uint4, mma::int4, 16, 32>();
  form<int, mma::int4, mma::uint4, 16, 64, product::saturating>();
  form<int, mma::bit, mma::bit, 8, 128>();
  form<int, mma::bit, mma::bit, 16, 128, product::exclusive_or>();
  form<int, mma::bit, mma::bit, 16, 256>();
}

void sparse_forms() {
  sparse<float, half, half, 16, 3>();
  sparse<half, half, half, 32>();
  sparse<float, bfloat16, bfloat16, 32, 1>();
  sparse<float, tfloat32, tfloat32, 8, 2>();
  sparse<float, tfloat32, tfloat32, 16, 1>();
  sparse<float, float8_e4m3, float8_e5m2, 64>();
  sparse<int, s8, u8, 32, 1>();
  sparse<int, u8, s8, 64, 0, product::saturating>();
  sparse<int, mma::int4, mma::int4, 64, 1>();
  sparse<int, mma::uint4, mma::int4, 128>();
}

// Loads a fragment from a swizzled box, and stores it to another.
template <class Fragment, mma::layout Layout> void through_shared_memory() {
  using T = typename Fragment::element_type;
  const auto at = [](unsigned r, unsigned c) { return element<T>(3, r, c); };
  compare(
      "load and store " + name_of<Fragment>() + " layout " + std::to_string(Layout), shape(1, 32),
      [at](unsigned) {
        static shared_array<box<T, swizzle::bytes_64, 32, 64 / sizeof(T)>, 2> boxes;
        const auto in = [](unsigned which) {
          return [which](unsigned r, unsigned c) -> T & {
            return Layout == mma::row_major ? boxes[which](r, c) : boxes[which](c, r);
          };
        };
        const Fragment wanted = Fragment::from(at);
        wanted.for_each([&](unsigned r, unsigned c, T value) { in(0)(r, c) = value; });
        warp::sync();
        Fragment loaded;
        mma::load<Layout>(loaded, in(0));
        mma::store<Layout>(wanted, in(1));
        warp::sync();
        return std::array{elements_of(loaded), elements_of(Fragment::from(in(1)))};
      },
      [&](unsigned lane) {
        std::array<double, Fragment::size()> values;
        for (unsigned j = 0; j < values.size(); ++j)
          values[j] = at(Fragment::position_of(j, lane).row, Fragment::position_of(j, lane).column);
        return std::array{values, values};
      });
}

void single_matrices() {
  compare(
      "transpose_matrix and convert", shape(1, 32),
      [](unsigned) {
        const auto wide =
            mma::accumulator<float, 8, 8>::from([](unsigned r, unsigned c) { return r * 8 + c; });
        auto narrow = mma::convert<half>(wide);
        narrow.registers[0] = mma::transpose_matrix(narrow.registers[0]);
        return elements_of(narrow);
      },
      [](unsigned lane) {
        return accumulator_elements<8, 8>(lane, [](unsigned r, unsigned c) { return c * 8 + r; });
      });
}

void pieces() {
  const auto at = [](unsigned r, unsigned c) { return r * 32 + c; };
  compare(
      "a piece of a fragment, in rows of a box", shape(1, 128),
      [at](unsigned t) {
        static shared_array<box<half, swizzle::bytes_32, 64, 16>, 1> tile;
        mma::store<mma::row_major>(
            mma::accumulator<half, 64, 32>::from(at).piece<16>(1),
            [&](unsigned r, unsigned c) -> half & { return tile[0].rows<16>(t / 32)(r, c); });
        block::sync();
        return static_cast<float>(tile[0](t / 2, t % 16));
      },
      [at](unsigned t) { return at(t / 2, 16 + t % 16); });
}

static_assert(bank_conflicts([](unsigned lane) { return lane * 128; }) == 32);
static_assert(bank_conflicts([](unsigned lane) { return lane * 132; }) == 1);
static_assert(bank_conflicts([](unsigned) { return 0; }) == 1);
static_assert(bank_conflicts<16>([](unsigned lane) { return lane * 128; }) == 8);
static_assert(bank_conflicts<16>([](unsigned lane) { return xor_swizzle<3, 4, 3>(lane * 128); }) ==
              1);
static_assert(sectors_touched([](unsigned lane) { return lane * 4; }) == 4);
static_assert(sectors_touched([](unsigned lane) { return lane * 64; }) == 32);

int main() {
  dense_forms();
  sparse_forms();
  through_shared_memory<mma::a_fragment<half, 16, 16>, mma::row_major>();
  through_shared_memory<mma::a_fragment<half, 16, 16>, mma::column_major>();
  through_shared_memory<mma::b_fragment<bfloat16, 16>, mma::row_major>();
  through_shared_memory<mma::b_fragment<half, 8>, mma::column_major>();
  through_shared_memory<mma::a_fragment<s8, 16, 32>, mma::row_major>();
  through_shared_memory<mma::b_fragment<tfloat32, 8>, mma::column_major>();
  through_shared_memory<mma::accumulator<half, 16, 32>, mma::row_major>();
  single_matrices();
  pieces();
  return summary();
}
