// Runs a generated body as a kernel and on the host, which finds the greatest index that it uses.
// The kernel must fault exactly when a slice is too short for that.
#pragma once

#include <cxo/cxo.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <random>
#include <type_traits>

using u8 = std::uint8_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;

using sizes = std::array<u64, 2>;
using inputs = std::array<u64, 6>;
constexpr std::array<u32, 8> table = {3, 0, 7, 1, 0, 2, 9, 4};
constexpr cxo::launch_config shape = {.grid = {2}, .block = {3, 2}};
constexpr unsigned threads = 12;

struct on_device {
  // They are never read, so their sizes can be anything.
  std::array<cxo::slice<const char>, 2> slices;
  cxo::slice<const u32> data;
  u64 hash = 0;

  template <class T> static T add(T a, T b) { return a + b; }
  template <class T> static T sub(T a, T b) { return a - b; }
  template <class T> static T mul(T a, T b) { return a * b; }
  static u32 x() { return cxo::thread::id().x; }
  static u32 y() { return cxo::thread::id().y; }
  static u32 block() { return cxo::block::id().x; }
  static void sync() { cxo::block::sync(); }
  static void tick() {}
  u32 load(u64 i) const { return data.unchecked(i % table.size()); }
  template <int Slice> void touch(u64 i) {
    static_cast<void>(slices[Slice][i]);
    hash = hash * 31 + i;
  }
};

struct on_host {
  unsigned thread = 0, ticks = 0;
  u64 hash = 0;
  sizes greatest = {};
  std::array<bool, 2> touched = {};

  // For inputs with which a signed number overflows, or a loop runs long.
  struct unusable {};
  template <class T> static T defined(bool overflowed, const T &result) {
    return overflowed && std::is_signed_v<T> ? throw unusable() : result;
  }

  template <class T> static T add(T a, T b) { return defined(__builtin_add_overflow(a, b, &a), a); }
  template <class T> static T sub(T a, T b) { return defined(__builtin_sub_overflow(a, b, &a), a); }
  template <class T> static T mul(T a, T b) { return defined(__builtin_mul_overflow(a, b, &a), a); }
  u32 x() const { return thread % 3; }
  u32 y() const { return thread / 3 % 2; }
  u32 block() const { return thread / 6; }
  static void sync() {}
  void tick() {
    if (++ticks > 5000)
      throw unusable();
  }
  static u32 load(u64 i) { return table[i % table.size()]; }
  template <int Slice> void touch(u64 i) {
    greatest[Slice] = std::max(greatest[Slice], i);
    touched[Slice] = true;
    hash = hash * 31 + i;
  }
};

template <class Body>
[[cxo::kernel, gnu::flatten]] void kernel(sizes size, inputs p, cxo::slice<const u32> data,
                                          cxo::slice<u64> hashes) {
  const char *nowhere = reinterpret_cast<const char *>(data.data());
  on_device e{{cxo::slice(nowhere, size[0]), cxo::slice(nowhere, size[1])}, data};
  Body::run(e, p);
  hashes.unchecked(e.block() * 6 + e.y() * 3 + e.x()) = e.hash;
}

class tester {
public:
  explicit tester(unsigned seed) : engine_(seed) {}

  template <class Body> void test(const char *name) {
    for (int round = 0; round < 60; ++round) {
      const inputs p = draw();
      on_host e;
      std::vector<u64> hashes;
      try {
        for (; e.thread < threads; ++e.thread) {
          e.hash = 0;
          Body::run(e, p);
          hashes.push_back(e.hash);
        }
      } catch (on_host::unusable) {
        continue;
      }
      const auto [a, b] = e.greatest;
      const u64 all = std::numeric_limits<u64>::max();
      for (const sizes size : {sizes{a + 1, b + 1},
                               {a, b + 1},
                               {a + 1, b},
                               {a, all},
                               {all, b},
                               {all, all},
                               {edge(), all},
                               {all, edge()}}) {
        const bool faults = (e.touched[0] && a >= size[0]) || (e.touched[1] && b >= size[1]);
        ++(faults ? faulted_ : passed_);
        if (launch<Body>(size, p) != (faults ? std::vector<u64>() : hashes))
          return complain(name, faults, size, p);
      }
    }
  }

  int finish() const {
    std::printf("%u launches fault, %u do not, %u kernels disagree\n", faulted_, passed_, wrong_);
    return wrong_ != 0 || faulted_ == 0 || passed_ == 0;
  }

private:
  u64 edge() {
    constexpr u64 edges[] = {0,          1ULL << 8,  1ULL << 16, 1ULL << 30,  1ULL << 31,
                             1ULL << 32, 1ULL << 62, 1ULL << 63, ~0ULL << 31, ~0ULL / 3};
    return edges[engine_() % std::size(edges)] + engine_() % 17 - 8;
  }

  // Numbers near one edge make short loops that cross it.
  inputs draw() {
    const u64 common = edge(), daring = engine_() % 4;
    inputs p = {};
    for (u64 &each : p)
      each = engine_() % 4 >= daring ? engine_() % 12
             : engine_() % 3 != 0    ? common + engine_() % 9
                                     : edge();
    return p;
  }

  // Empty after a fault.
  template <class Body> std::vector<u64> launch(sizes size, inputs p) {
    try {
      cxo::launch<kernel<Body>>(stream_, shape, size, p, data_, hashes_);
      return hashes_.to_vector(stream_);
    } catch (const cxo::error &error) {
      if (error.kind() != cxo::error_kind::fault)
        throw;
      return {};
    }
  }

  void complain(const char *name, bool faults, sizes size, inputs p) {
    ++wrong_;
    std::printf("%s should %s with sizes %lu and %lu, and inputs", name,
                faults ? "fault" : "give the host's result", size[0], size[1]);
    for (const u64 each : p)
      std::printf(" %ld", static_cast<i64>(each));
    std::printf("\n");
  }

  std::mt19937_64 engine_;
  cxo::stream stream_;
  const cxo::buffer<u32> data_ = cxo::buffer<u32>::from_host(stream_, table);
  cxo::buffer<u64> hashes_ = cxo::buffer<u64>::zeroed(stream_, threads);
  unsigned faulted_ = 0, passed_ = 0, wrong_ = 0;
};
