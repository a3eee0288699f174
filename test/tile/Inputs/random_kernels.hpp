// What the kernels of random_kernels.py share. Each body runs on the device and on the host, and
// each launch is printed for interpret.py.
#pragma once

#include <cxo/error.hpp>
#include <cxo/target.hpp>
#include <cxo/tile.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

namespace ct = cxo::tiles;

using i8 = std::int8_t;
using u8 = std::uint8_t;
using i16 = std::int16_t;
using u16 = std::uint16_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;
using row = cxo::tile<u32, 1, 4>;
using input = cxo::tensor_view<const u32, 2>;
using output = ct::row_partition<u32, 1, 4>;
using scratch = cxo::tensor_view<u32, 2>;

// The host's ABI passes it as an integer of 24 bits.
struct colour {
  u8 r, g, b;
};

struct settings {
  int n, m;
  u8 small;
  bool flag;
  i16 medium;
  float real;
  i64 wide;
  colour tint;
};

struct fault {};

// The device has checks of its own.
inline void on_host_require(bool holds) {
  if (!cxo::target::is_device() && !holds)
    throw fault();
}

// What one block may reach. Only the device has `partition`.
struct world {
  input in;
  const output *partition;
  scratch out;
  cxo::tensor_view<u32, 1> own, twin;
  int block;

  row fetch(int i, int j) const {
    on_host_require(i >= 0 && i < in.extent(0) && j >= 0 && j < ct::tile_count(in.extent(1), 4));
    return ct::load<1, 4>(in, {i, j});
  }
  row load(int j) const {
    return cxo::target::is_device() ? partition->load(j) : ct::load<1, 4>(out, {block, j});
  }
  void store(int j, const row &x) const {
    if (cxo::target::is_device())
      partition->store(j, x);
    else
      ct::scatter(out, ct::at(block, ct::iota<1, 4>() + 4 * j), x);
  }
};

// These keep the generated code short.
inline row counting(u32 first) { return ct::cast<u32>(ct::iota<1, 4>()) + first; }
inline row mix(const row &a, const row &b) { return a * 5U + (b ^ b >> 7U); }
inline row lesser(const row &a, const row &b) { return ct::select(a < b, a, b + 1U); }
inline row ratio(const row &a, const row &b) {
  return ct::cast<u32>(ct::cast<int>(a << 31U) / (ct::cast<int>(b % 2U) - 2));
}
inline row running(const row &a) { return ct::cumulative_sum<1>(a); }
inline row rising(const row &a) {
  return ct::reverse_scan<1>(a, 0, [](u32 x, u32 y) {
    for (u32 bit = 1; bit < 8; bit *= 2)
      if (y & bit && !(x & bit))
        x += bit;
    return x == 0 ? y : y == 0 ? x : x / y * y + x % y | (y & ~7U);
  });
}
template <class T> row by_way_of(const row &a, T by) {
  const auto x = ct::cast<T>(a % 1000U);
  return ct::cast<u32>(ct::cast<i64>(ct::max(x * by, x / T(3)) - ct::abs(x)));
}
inline u32 total(const row &a) { return ct::sum(a); }
inline u32 pick(const row &a, u32 i) { return ct::element(a, {0, i % 4}); }
inline row gathered(cxo::tensor_view<u32, 1> from, u32 first) {
  return ct::gather(from, ct::at(counting(first % 8)), 9);
}
inline void scattered(cxo::tensor_view<u32, 1> to, u32 first, const row &x) {
  ct::scatter(to, ct::at(counting(first % 8)), x);
}
inline row added(cxo::tensor_view<u32, 1> to, u32 first, const row &x) {
  return ct::atomic_add(to, ct::at(counting(first % 8)), x);
}
inline row part(input from, u32 first, u32 i) {
  return ct::load<1, 4>(from.subview(1, first % 5, 4), {i % 3, 0});
}

struct pair {
  row x, y;
  u32 count = 0;
};

struct [[gnu::may_alias]] point {
  u8 a;
  i16 b;
  i32 c;
};
inline point turned(point p) { return {static_cast<u8>(p.b), static_cast<i16>(p.c), p.a + p.b}; }

inline colour turned(colour c) { return c.r % 2 ? colour{c.g, c.b, u8(c.r / 2)} : c; }
// In a tensor, a point has less alignment than the integer as which it moves.
inline point &point_in(cxo::tensor_view<u32, 1> words, int i) {
  return reinterpret_cast<point &>(words[i]);
}

inline constexpr i16 table[] = {7, -300, 12, 0, 9999};

// These have no undefined behaviour, and no result that is unspecified.
template <class T> T quotient(T a, T b) { return b == 0 || b == T(-1) ? a : T(a / b); }
template <class T> T modulus(T a, T b) { return b == 0 || b == T(-1) ? b : T(a % b); }
template <class T> T shifted(T a, u32 by) { return by < 8 * sizeof a ? T(a << by) : T(a >> 3); }
template <class T> T whole(double x) { return x > -1 && x < 128 ? T(x) : T(std::isnan(x)); }
template <class T> T saturated(T a, T b) {
  T sum;
  return __builtin_add_overflow(a, b, &sum) ? std::numeric_limits<T>::max() : sum;
}
template <class T> T floored(T a, T b) {
  T difference;
  return __builtin_sub_overflow(a, b, &difference) ? T() : difference;
}
inline u64 bits(double x) { return std::isnan(x) ? 1 : std::bit_cast<u64>(x); }

using kernel_body = void(const world &, settings);

// The tensors of a launch, which lie in one array.
struct tensors {
  static constexpr int blocks = 3, words = 128;
  input in;
  scratch out, own, twin;

  tensors(u32 *base, bool ragged, bool aliased)
      : in(cxo::slice<const u32>(base + ragged, 48), {3, ragged ? 13 : 16}),
        out(cxo::slice(base + 52, 24), {blocks, ragged ? 7 : 8}),
        own(cxo::slice(base + 80, 24), {blocks, 8}),
        twin(cxo::slice(base + (aliased ? 80 : 104), 24), {blocks, 8}) {}
};

inline void print_hex(const char *before, const void *bytes, std::size_t count) {
  std::printf("%s\"", before);
  for (std::size_t i = 0; i < count; ++i)
    std::printf("%02x", static_cast<const u8 *>(bytes)[i]);
  std::printf("\"");
}

using kernel_launch = void(cxo::stream &, const tensors &, settings);

template <auto Kernel> void launch(cxo::stream &s, const tensors &t, settings given) {
  cxo::launch<Kernel>(s, t.in, t.out, t.own, t.twin, given);
}

// Returns how many launches disagree with the host.
inline int compare(const char *name, kernel_launch start, kernel_body body, bool aliased) {
  u64 seed = std::hash<std::string_view>()(name);
  std::array<int, 6> others = {0, 4, -2, 5, 1, -3};
  std::ranges::rotate(others, others.begin() + seed % 6);
  const auto next = [&] { return (seed = seed * 6364136223846793005 + 1442695040888963407) >> 32; };
  cxo::stream s;
  int failures = 0;
  for (int round = 0; round < 6; ++round) {
    std::vector<u32> before(tensors::words);
    std::ranges::generate(before, [&] {
      const u64 each = next();
      return each >> each % 32;
    });
    const settings given = {round,
                            others[round],
                            u8(next()),
                            next() % 2 != 0,
                            i16(next()),
                            i8(next()) * 0.25F,
                            i64(seed) >> 9 * round,
                            {u8(next()), 200, u8(round)}};
    const bool ragged = round % 2 != 0;

    std::vector<u32> wanted = before, after;
    const tensors host(wanted.data(), ragged, aliased);
    bool host_faults = false, faults = false;
    try {
      for (int block = 0; block < tensors::blocks; ++block)
        body({host.in, nullptr, host.out, host.own[block], host.twin[block], block}, given);
    } catch (...) {
      host_faults = true;
    }

    auto memory = cxo::tensor<u32, 1>::from_host(s, tensors::words, before);
    const tensors device(memory.view().data_handle(), ragged, aliased);
    start(s, device, given);
    try {
      after = memory.to_vector(s);
    } catch (const cxo::error &) {
      faults = true;
    }
    if (faults != host_faults || (!faults && after != wanted)) {
      std::fprintf(stderr, "%s disagrees with the host in round %d\n", name, round);
      ++failures;
    }

    const output out = device.out;
    std::printf(R"({"kernel": "%s", "blocks": %d, "faults": %d, "address": %zu)", name,
                tensors::blocks, faults,
                reinterpret_cast<std::size_t>(memory.view().data_handle()));
    print_hex(R"(, "before": )", before.data(), 4 * before.size());
    print_hex(R"(, "after": )", after.data(), 4 * after.size());
    print_hex(R"(, "parameters": [)", &device.in, sizeof device.in);
    print_hex(", ", &out, sizeof out);
    print_hex(", ", &device.own, sizeof device.own);
    print_hex(", ", &device.twin, sizeof device.twin);
    print_hex(", ", &given, sizeof given);
    std::puts("]}");
  }
  return failures;
}
