// Each x86 intrinsic that the device library defines, against the processor.
//
// REQUIRES: avx2
// RUN: %cxx -O1 -march=haswell -maes %s -o %t
// RUN: %run %t

#include "Inputs/agree.hpp"

// Without the flags above, there is nothing for a linter to parse.
#ifdef __AVX2__
#include <immintrin.h>

template <class V>
constexpr bool is_integer_vector = std::is_integral_v<std::remove_cvref_t<decltype(V{}[0])>>;

template <class V>
[[gnu::noinline]] void note_lanes(auto &t, const char *what, V value,
                                  agree::tolerance allowed = {}) {
  if constexpr (std::is_arithmetic_v<V>)
    t.note(what, value);
  else
    for (unsigned i = 0; i < sizeof(V) / sizeof(value[0]); ++i)
      t.note(what, +value[i], allowed);
}
#define X(...) note_lanes(t, #__VA_ARGS__, __VA_ARGS__)

// Integers are rich in extremes, zeros and small numbers.
template <class V> [[gnu::noinline]] V draw(auto &t) {
  V v{};
  for (unsigned i = 0; i < sizeof(V) / sizeof(v[0]); ++i) {
    if constexpr (is_integer_vector<V>) {
      constexpr std::uint64_t masks[] = {
          ~0UL, ~0UL, 0x8000800080008000, 0x0303030303030303, 0x3f0000003f, 0x3f, 0};
      const std::uint64_t bits = t.bits();
      v[i] = static_cast<long long>(bits & masks[t.between(0, 6)]);
    } else {
      v[i] = t.template real<std::remove_cvref_t<decltype(v[0])>>();
    }
  }
  return v;
}

#define SHIFTS(P, op, size)                                                                        \
  X(P##op##_##size(a, count));                                                                     \
  X(P##op##i_##size(a, n))
#define INTEGERS(P, V, whole)                                                                      \
  {                                                                                                \
    const auto a = draw<V>(t), b = draw<V>(t), c = draw<V>(t);                                     \
    const auto count = draw<__m128i>(t);                                                           \
    const int n = t.between(0, 70);                                                                \
    SHIFTS(P, sll, epi16);                                                                         \
    SHIFTS(P, sll, epi32);                                                                         \
    SHIFTS(P, sll, epi64);                                                                         \
    SHIFTS(P, srl, epi16);                                                                         \
    SHIFTS(P, srl, epi32);                                                                         \
    SHIFTS(P, srl, epi64);                                                                         \
    SHIFTS(P, sra, epi16);                                                                         \
    SHIFTS(P, sra, epi32);                                                                         \
    X(P##sllv_epi32(a, b));                                                                        \
    X(P##sllv_epi64(a, b));                                                                        \
    X(P##srlv_epi32(a, b));                                                                        \
    X(P##srlv_epi64(a, b));                                                                        \
    X(P##srav_epi32(a, b));                                                                        \
    X(P##packs_epi16(a, b));                                                                       \
    X(P##packs_epi32(a, b));                                                                       \
    X(P##packus_epi16(a, b));                                                                      \
    X(P##packus_epi32(a, b));                                                                      \
    X(P##avg_epu8(a, b));                                                                          \
    X(P##avg_epu16(a, b));                                                                         \
    X(P##mulhi_epi16(a, b));                                                                       \
    X(P##mulhi_epu16(a, b));                                                                       \
    X(P##mulhrs_epi16(a, b));                                                                      \
    X(P##madd_epi16(a, b));                                                                        \
    X(P##maddubs_epi16(a, b));                                                                     \
    X(P##sad_epu8(a, b));                                                                          \
    X(P##mpsadbw_epu8(a, b, 0x1d));                                                                \
    X(P##mpsadbw_epu8(a, b, 0x22));                                                                \
    X(P##movemask_epi8(a));                                                                        \
    X(P##hadd_epi16(a, b));                                                                        \
    X(P##hadd_epi32(a, b));                                                                        \
    X(P##hadds_epi16(a, b));                                                                       \
    X(P##hsub_epi16(a, b));                                                                        \
    X(P##hsub_epi32(a, b));                                                                        \
    X(P##hsubs_epi16(a, b));                                                                       \
    X(P##shuffle_epi8(a, b));                                                                      \
    X(P##blendv_epi8(a, b, c));                                                                    \
    X(P##sign_epi8(a, b));                                                                         \
    X(P##sign_epi16(a, b));                                                                        \
    X(P##sign_epi32(a, b));                                                                        \
    X(P##testz_##whole(a, b & c));                                                                 \
    X(P##testc_##whole(a, b & c));                                                                 \
    X(P##testnzc_##whole(a, b & c));                                                               \
    X(P##adds_epi8(a, b));                                                                         \
    X(P##subs_epu16(a, b));                                                                        \
    X(P##abs_epi8(a));                                                                             \
    X(P##min_epu8(a, b));                                                                          \
    V memory[2] = {a, b};                                                                          \
    X(P##lddqu_##whole(reinterpret_cast<V *>(reinterpret_cast<char *>(memory) + n % 16)));         \
    X(P##maskload_epi32(reinterpret_cast<int *>(memory), c));                                      \
    X(P##maskload_epi64(reinterpret_cast<long long *>(memory), c));                                \
    X((P##maskstore_epi32(reinterpret_cast<int *>(memory), c, b), memory[0]));                     \
    X((P##maskstore_epi64(reinterpret_cast<long long *>(memory + 1), c, a), memory[1]));           \
  }

#define REALS(P, S, T, V, I)                                                                       \
  {                                                                                                \
    const auto a = draw<V>(t), b = draw<V>(t), c = V(draw<I>(t));                                  \
    X(P##min_##S(a, b));                                                                           \
    X(P##max_##S(a, b));                                                                           \
    X(P##movemask_##S(c));                                                                         \
    X(P##addsub_##S(a, b));                                                                        \
    X(P##hadd_##S(a, b));                                                                          \
    X(P##hsub_##S(a, b));                                                                          \
    X(P##fmaddsub_##S(a, b, a));                                                                   \
    X(P##fmsubadd_##S(a, b, b));                                                                   \
    X(P##blendv_##S(a, b, c));                                                                     \
    X(P##round_##S(a, 0));                                                                         \
    X(P##floor_##S(a));                                                                            \
    X(P##ceil_##S(a));                                                                             \
    X(P##round_##S(a, 11));                                                                        \
    X(P##round_##S(a, 7));                                                                         \
    X(P##cvt##S##_epi32(a));                                                                       \
    X(P##cvtt##S##_epi32(a));                                                                      \
    X(P##permutevar_##S(a, I(c)));                                                                 \
    X(I(P##cmp_##S(a, b, _CMP_NGE_UQ)));                                                           \
    X(P##testz_##S(c, V(I(c) << 1)));                                                              \
    X(P##testc_##S(c, V(I(c) << 1)));                                                              \
    X(P##testnzc_##S(c, V(I(c) << 1)));                                                            \
    V memory = a;                                                                                  \
    X(P##maskload_##S(reinterpret_cast<T *>(&memory), I(c)));                                      \
    X((P##maskstore_##S(reinterpret_cast<T *>(&memory), I(c), b), memory));                        \
  }

#define COMPARE(S, relation) X(_mm_comi##relation##_##S(a, b) + 2 * _mm_ucomi##relation##_##S(a, b))
#define SCALARS(S, V)                                                                              \
  {                                                                                                \
    const auto a = draw<V>(t), b = t.between(0, 3) ? draw<V>(t) : a;                               \
    X(_mm_min_##S(a, b));                                                                          \
    X(_mm_max_##S(a, b));                                                                          \
    X(_mm_floor_##S(a, b));                                                                        \
    X(_mm_cvt##S##_si32(a));                                                                       \
    X(_mm_cvt##S##_si64(a));                                                                       \
    X(_mm_cvtt##S##_si32(a));                                                                      \
    X(_mm_cvtt##S##_si64(a));                                                                      \
    COMPARE(S, eq);                                                                                \
    COMPARE(S, neq);                                                                               \
    COMPARE(S, lt);                                                                                \
    COMPARE(S, le);                                                                                \
    COMPARE(S, gt);                                                                                \
    COMPARE(S, ge);                                                                                \
    [&]<int... predicate>(std::integer_sequence<int, predicate...>) {                              \
      (X(int(__m128i(_mm_cmp_##S(a, b, predicate))[0])), ...);                                     \
    }(std::make_integer_sequence<int, 18>());                                                      \
  }

void conversions_and_products(auto &t) {
  const auto f = draw<__m256>(t), g = draw<__m256>(t);
  const auto d = draw<__m256d>(t);
  const __m128 a = _mm256_castps256_ps128(f), b = _mm256_castps256_ps128(g);
  const __m128d e = _mm256_castpd256_pd128(d);
  X(_mm_cvtpd_ps(e));
  X(_mm256_cvtpd_ps(d));
  X(_mm_cvtsd_ss(a, e));
  X(_mm_dp_ps(a, b, 0xf5));
  X(_mm256_dp_ps(f, g, 0x7e));
  X(_mm_dp_pd(e, _mm256_extractf128_pd(d, 1), 0x31));
  X(_mm_insert_ps(a, b, 0x94));
  X(_mm256_permutevar8x32_ps(f, draw<__m256i>(t)));
  // Widening is exact, and lets NaNs compare as equal.
  X(_mm_cvtph_ps(_mm_cvtps_ph(a, 0)));
  X(_mm256_cvtph_ps(_mm256_cvtps_ph(f, 1)));
  X(_mm256_cvtph_ps(_mm256_cvtps_ph(f, 2)));
  X(_mm256_cvtph_ps(_mm256_cvtps_ph(f, 3)));
  X(_mm256_cvtph_ps(draw<__m128i>(t)));

  // 1.5 * 2^-12, relatively.
  const agree::tolerance approximate{6144, 0x1p-125};
  note_lanes(t, "rcp", _mm_rcp_ps(a), approximate);
  note_lanes(t, "rcp", _mm_rcp_ss(b), approximate);
  note_lanes(t, "rcp", _mm256_rcp_ps(f), approximate);
  note_lanes(t, "rsqrt", _mm_rsqrt_ps(a), approximate);
  note_lanes(t, "rsqrt", _mm_rsqrt_ss(b), approximate);
  note_lanes(t, "rsqrt", _mm256_rsqrt_ps(f), approximate);
}

#define GATHERS(P, V, D, index, half)                                                              \
  X(P##mask_i32gather_epi32(V(index), ints, index, mask, 4));                                      \
  X(P##i32gather_ps(floats, index, 2));                                                            \
  X(P##i32gather_epi64(longs, half, 8));                                                           \
  X(P##mask_i32gather_pd(D{}, doubles, half, D(mask), 1));                                         \
  X(P##i64gather_epi32(ints, index & 7, 4));                                                       \
  X(P##i64gather_ps(floats, index & 7, 4));                                                        \
  X(P##mask_i64gather_epi64(V(index), longs, index & 7, mask, 8));                                 \
  X(P##i64gather_pd(doubles, index & 7, 8))

void gathers(auto &t) {
  const __m256i table[2] = {draw<__m256i>(t), draw<__m256i>(t)};
  const auto *ints = reinterpret_cast<const int *>(table);
  const auto *floats = reinterpret_cast<const float *>(table);
  const auto *longs = reinterpret_cast<const long long *>(table);
  const auto *doubles = reinterpret_cast<const double *>(table);
  const __m256i wide = draw<__m256i>(t) & _mm256_set1_epi32(7);
  const __m128i narrow = _mm256_castsi256_si128(wide);
  {
    const auto mask = draw<__m128i>(t);
    GATHERS(_mm_, __m128i, __m128d, narrow, narrow);
  }
  const auto mask = draw<__m256i>(t);
  GATHERS(_mm256_, __m256i, __m256d, wide, narrow);
  X(_mm256_permutevar8x32_epi32(table[0], mask));
}

template <int control> void compare_strings(auto &t, __m128i a, __m128i b) {
  const int in_a = t.between(-4, 18), in_b = t.between(-4, 18);
  X(_mm_cmpistrm(a, b, control));
  X(_mm_cmpestri(a, in_a, b, in_b, control));
  if constexpr (control == 0x0c) {
    X(_mm_cmpistri(a, b, control));
    X(_mm_cmpestrm(a, in_a, b, in_b, control));
#define FLAG(f) X(_mm_cmpistr##f(a, b, control) + 2 * _mm_cmpestr##f(a, in_a, b, in_b, control))
    FLAG(a);
    FLAG(c);
    FLAG(o);
    FLAG(s);
    FLAG(z);
  }
}

void strings(auto &t) {
  const auto text = [&](int longest) {
    char bytes[16] = {};
    for (int i = std::min(t.between(0, longest), 16); i-- > 0;)
      bytes[i] = "aab\x90"[t.between(0, 3)];
    return __builtin_bit_cast(__m128i, bytes);
  };
  const __m128i a = text(5), b = text(20);
  [&]<int... control>(std::integer_sequence<int, control...>) {
    (compare_strings<control>(t, a, b), ...);
  }(std::integer_sequence<int, 0x00, 0x51, 0x04, 0x36, 0x47, 0x18, 0x79, 0x0c, 0x4d>());
}

void bits(auto &t) {
  const auto a = draw<__m128i>(t), b = draw<__m128i>(t);
  const auto x = std::uint64_t(a[0]), y = std::uint64_t(b[0]);
  const unsigned start = t.between(0, 70), length = t.between(0, 70);
  X(_mm_crc32_u8(x, y));
  X(_mm_crc32_u16(x, y));
  X(_mm_crc32_u32(x, y));
  X(_mm_crc32_u64(x, y));
  X(_bextr_u32(x, start, length));
  X(_bextr_u64(x, start, length));
  X(_bzhi_u32(x, start));
  X(_bzhi_u64(x, start));
  X(_pdep_u32(x, y));
  X(_pdep_u64(x, y));
  X(_pext_u32(x, y));
  X(_pext_u64(x, y));
  unsigned low = 0;
  unsigned long long whole = 0;
  X(_addcarry_u32(start % 3, x, ~y, &low));
  X(low);
  X(_subborrow_u32(start % 3, x, y, &low));
  X(low);
  X(_addcarry_u64(start % 3, x, ~y, &whole));
  X(whole);
  X(_subborrow_u64(start % 3, x, y, &whole));
  X(whole);
  X(_mm_clmulepi64_si128(a, b, 0x01));
  X(_mm_clmulepi64_si128(a, b, 0x10));
  X(_mm_aesenc_si128(a, b));
  X(_mm_aesenclast_si128(a, b));
  X(_mm_aesimc_si128(a));
  X(_mm_aesdec_si128(a, b));
  X(_mm_aesdeclast_si128(a, b));
  X(_mm_aeskeygenassist_si128(a, 0x1b));
  X(_mm_minpos_epu16(a));

  __m128i memory = a;
  _mm_maskmoveu_si128(~a, b, reinterpret_cast<char *>(&memory));
  _mm_sfence();
  _mm_lfence();
  _mm_mfence();
  _mm_pause();
  _mm_clflush(&memory);
  _mm_empty();
  _mm256_zeroupper();
  X(memory);
  SAME(_mm_getcsr() & ~_MM_EXCEPT_MASK);
}

int main() {
  return agree::run(1024, [](auto &t) {
    INTEGERS(_mm_, __m128i, si128)
    INTEGERS(_mm256_, __m256i, si256)
    REALS(_mm_, ps, float, __m128, __m128i)
    REALS(_mm_, pd, double, __m128d, __m128i)
    REALS(_mm256_, ps, float, __m256, __m256i)
    REALS(_mm256_, pd, double, __m256d, __m256i)
    SCALARS(ss, __m128)
    SCALARS(sd, __m128d)
    conversions_and_products(t);
    gathers(t);
    strings(t);
    bits(t);
  });
}
#endif
