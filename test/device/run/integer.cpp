// Integer instructions, vectors, and loads and stores with cache hints.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t
// RUN: %cxx --device-opt=0 %s -o %t.plain
// RUN: %run %t.plain
#include "../Inputs/compare.hpp"

#include <cxo/integer.hpp>
#include <cxo/vec.hpp>

#include <algorithm>
#include <bit>

using namespace cxo;
using namespace test;

void permutes() {
  compare(
      "permute_bytes", shape(16, 64),
      [](unsigned i) { return permute_bytes(hash(i), hash(~i), hash(i + 9999)); },
      [](unsigned i) {
        const auto bytes = std::bit_cast<std::array<std::int8_t, 8>>(words(hash(i), hash(~i)));
        std::array<std::int8_t, 4> picked;
        for (unsigned j = 0; j < 4; ++j) {
          const unsigned digit = hash(i + 9999) >> 4 * j & 15;
          picked[j] = digit < 8 ? bytes[digit] : bytes[digit - 8] < 0 ? -1 : 0;
        }
        return std::bit_cast<uint32_t>(picked);
      });
  // Each byte holds its own number.
  compare(
      "permute modes", shape(1, 8),
      [](unsigned i) {
        using enum permute_mode;
        constexpr uint32_t low = 0x03020100, high = 0x07060504;
        return words(
            permute_bytes<forward_extract>(low, high, i),
            permute_bytes<backward_extract>(low, high, i), permute_bytes<replicate_8>(low, high, i),
            permute_bytes<clamp_left>(low, high, i), permute_bytes<clamp_right>(low, high, i),
            permute_bytes<replicate_16>(low, high, i));
      },
      [](unsigned i) {
        return std::array{
            words(0x03020100, 0x05060700, 0x00000000, 0x03020100, 0x00000000, 0x01000100),
            words(0x04030201, 0x06070001, 0x01010101, 0x03020101, 0x01010100, 0x03020302),
            words(0x05040302, 0x07000102, 0x02020202, 0x03020202, 0x02020100, 0x01000100),
            words(0x06050403, 0x00010203, 0x03030303, 0x03030303, 0x03020100, 0x03020302)}[i % 4];
      });
}

template <class A, class B> void dot_products() {
  using a8 = std::conditional_t<std::is_signed_v<A>, std::int8_t, uint8_t>;
  using a16 = std::conditional_t<std::is_signed_v<A>, std::int16_t, uint16_t>;
  using b8 = std::conditional_t<std::is_signed_v<B>, std::int8_t, uint8_t>;
  compare(
      "dot products", shape(4, 64),
      [](unsigned i) {
        const auto a = static_cast<A>(hash(i));
        const auto b = static_cast<B>(hash(~i));
        return words(dot4(a, b, 7), dot2_low(a, b, 7), dot2_high(a, b));
      },
      [](unsigned i) {
        const auto a = std::bit_cast<std::array<a8, 4>>(hash(i));
        const auto h = std::bit_cast<std::array<a16, 2>>(hash(i));
        const auto b = std::bit_cast<std::array<b8, 4>>(hash(~i));
        return words(7 + a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3],
                     7 + h[0] * b[0] + h[1] * b[1], h[0] * b[2] + h[1] * b[3]);
      });
}

void bits() {
  compare(
      "bits", shape(8, 64),
      [](unsigned i) {
        const uint64_t x = hash64(i), y = hash64(i + 9999);
        const uint32_t a = x, b = y;
        return all_as<uint64_t>(multiply_high(a, b), multiply_high<int32_t>(a, b),
                                multiply_high(x, y), multiply_high<int64_t>(x, y),
                                funnel_shift_left(a, b, i), funnel_shift_right(a, b, i),
                                reverse_bits(a), reverse_bits(x), nth_set_bit(a, i % 24));
      },
      [](unsigned i) {
        const uint64_t x = hash64(i), y = hash64(i + 9999);
        const uint32_t a = x, b = y, by = i % 32;
        unsigned nth = 0;
        for (unsigned seen = 0; nth < 32 && (seen += a >> nth & 1) <= i % 24;)
          ++nth;
        return all_as<uint64_t>(uint64_t{a} * b >> 32, int64_t{int32_t(a)} * int32_t(b) >> 32,
                                __uint128_t{x} * y >> 64, __int128_t{int64_t(x)} * int64_t(y) >> 64,
                                by ? b << by | a >> (32 - by) : b,
                                by ? a >> by | b << (32 - by) : a, __builtin_bitreverse32(a),
                                __builtin_bitreverse64(x), nth);
      });
}

void vectors() {
  compare(
      "as_vectors", shape(2, 32),
      [](unsigned i, slice<float> in) {
        const auto quads = as_vectors<4>(in);
        vec<float, 4> v = quads[i] * 3.0F - quads[63 - i] / 2.0F;
        v += -vec<float, 4>::filled(quads.size());
        return v;
      },
      [](unsigned i) {
        const auto at = [&](float j) { return 3 * (4 * i + j) - (4 * (63 - i) + j) / 2 - 64; };
        return vec<float, 4>{at(0), at(1), at(2), at(3)};
      },
      tabulate(258, [](unsigned j) { return static_cast<float>(j); }));
}

template <class T> void short_integers() {
  const auto operand = [](unsigned i) { return std::bit_cast<vec<T, 4>>(hash64(i)); };
  compare(
      "pairs of 16-bit integers", shape(1, 64),
      [operand](unsigned i) {
        const vec<T, 4> a = operand(i), b = operand(i + 64);
        // One operand is constant, and half of each pair is read alone.
        const vec<T, 4> clamped =
            elementwise_min(elementwise_max(a, {3, 70, 900, 11}), {5000, 600, 7000, 80});
        return std::array{vec<T, 4>{clamped[1], 0, clamped[2], 0}, elementwise_min(a, b),
                          elementwise_max(a, b)};
      },
      [&](unsigned i) {
        std::array<vec<T, 4>, 3> wanted = {};
        for (unsigned j = 0; j < 4; ++j) {
          const T a = operand(i)[j], b = operand(i + 64)[j];
          wanted[1][j] = std::min(a, b);
          wanted[2][j] = std::max(a, b);
        }
        wanted[0] = {std::clamp<T>(operand(i)[1], 70, 600), 0,
                     std::clamp<T>(operand(i)[2], 900, 7000), 0};
        return wanted;
      });
}

template <class Word, class Byte> void distances() {
  compare(
      "sum_distances4", shape(1, 64),
      [](unsigned i) { return sum_distances4(Word(hash(i)), Word(hash(~i)), i); },
      [](unsigned i) {
        unsigned sum = i;
        for (unsigned shift = 0; shift < 32; shift += 8)
          sum += std::abs(Byte(hash(i) >> shift) - Byte(hash(~i) >> shift));
        return sum;
      });
}

template <unsigned Bytes> void cache_hints() {
  using T = vec<uint8_t, Bytes>;
  const std::vector<T> in = tabulate(64, [](unsigned i) {
    T value;
    for (unsigned j = 0; j < Bytes; ++j)
      value[j] = hash(i * Bytes + j);
    return value;
  });
  compare(
      "cache hints", shape(1, 64),
      [](unsigned i, slice<T> in, slice<T> via) {
        prefetch(&in[i]);
        store<cache::all>(via[3 * i], load<cache::read_only>(in[i]));
        store<cache::l2_only>(via[3 * i + 1], load<cache::streaming>(via[3 * i]));
        store<cache::streaming>(via[3 * i + 2], load<cache::l2_only>(via[3 * i + 1]));
        store<cache::all>(via[3 * i], load<cache::all>(via[3 * i + 2], cache_policy::evict_last()),
                          cache_policy::evict_first());
        return load<cache::all>(via[3 * i]);
      },
      [&](unsigned i) { return in[i]; }, in, std::vector<T>(192));
}

int main() {
  permutes();
  dot_products<int32_t, int32_t>();
  dot_products<int32_t, uint32_t>();
  dot_products<uint32_t, int32_t>();
  dot_products<uint32_t, uint32_t>();
  bits();
  vectors();
  short_integers<std::int16_t>();
  short_integers<uint16_t>();
  distances<int32_t, std::int8_t>();
  distances<uint32_t, uint8_t>();
  cache_hints<1>();
  cache_hints<2>();
  cache_hints<4>();
  cache_hints<8>();
  cache_hints<16>();
  return summary();
}
