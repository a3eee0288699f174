// Type names, guarded operations and the hash that generated programs use.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

using i8 = std::int8_t;
using u8 = std::uint8_t;
using i16 = std::int16_t;
using u16 = std::uint16_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;
using i128 = __int128;
using u128 = unsigned __int128;
using i24 = _BitInt(24);
using u24 = unsigned _BitInt(24);
using u37 = unsigned _BitInt(37);
using i71 = _BitInt(71);
using u71 = unsigned _BitInt(71);
using f32 = float;
using f64 = double;
using f80 = long double;
template <class T, int N> using vec [[gnu::vector_size(N * sizeof(T))]] = T;

template <class T> T quotient(T a, T b) { return b == 0 || b == T(-1) ? a : a / b; }
template <class T> T modulo(T a, T b) { return b == 0 || b == T(-1) ? a : a % b; }
template <class T> T checked_add(T a, T b) { return __builtin_add_overflow(a, b, &a) ? ~a : a; }
template <class T> T checked_sub(T a, T b) { return __builtin_sub_overflow(a, b, &a) ? ~a : a; }
template <class T> T checked_mul(T a, T b) { return __builtin_mul_overflow(a, b, &a) ? ~a : a; }

template <class Real> Real unless_nan(Real x) { return x != x ? 1 : x; }

template <class T, class Real> T to_integer(Real x, Real limit) {
  return x > (T(-1) < 0 ? -limit : -1) && x < limit ? T(x) : T(1);
}

/// The volatile keeps the optimiser from answering with what the type promises.
template <class T> u32 misalignment(const T *object) {
  const volatile auto address = reinterpret_cast<std::uintptr_t>(object);
  return address % alignof(T);
}

/// A first base class that moves the second away from the start of the object.
struct Ballast {
  virtual void anchor() {}
  u32 weight = 0;
};

/// Each step is a bijection, so one wrong value always changes the result.
struct Hash {
  u64 value = 1;

  bool rarely() const { return value >> 61 == 0; }

  template <class Integer> void add(Integer x) {
    value = (value ^ value >> 32 ^ u64(x)) * 0x9e3779b97f4a7c15;
    if constexpr (sizeof x > 8)
      add(u64(x >> 64));
  }

  // The sign and payload of a NaN differ between processors.
  void add(f32 x) { add(x != x ? ~0u : __builtin_bit_cast(u32, x)); }
  void add(f64 x) { add(x != x ? ~u64(0) : __builtin_bit_cast(u64, x)); }
  void add(f80 x) {
    u128 bits = 0;
    std::memcpy(&bits, &x, 10);
    add(x != x ? ~u128(0) : bits);
  }
};
