// Video: block matching, saturation and conversion written with SSE2 intrinsics.
#include <cstdint>
#include <emmintrin.h>

HD inline std::uint64_t compute(std::uint32_t i) {
  alignas(16) std::uint8_t pixels[48];
  std::uint32_t state = i;
  for (auto &pixel : pixels)
    pixel = (state = state * 1664525u + 1013904223u) >> 24;
  _mm_prefetch(reinterpret_cast<const char *>(pixels + 32), _MM_HINT_T0);
  const __m128i block = _mm_load_si128(reinterpret_cast<const __m128i *>(pixels));
  const __m128i moved = _mm_loadu_si128(reinterpret_cast<const __m128i *>(pixels + 16 + i % 16));
  const __m128i sad = _mm_sad_epu8(block, moved);
  const __m128i blend = _mm_adds_epu8(_mm_avg_epu8(block, moved), _mm_set1_epi8(40));

  const __m128i wide = _mm_unpacklo_epi8(blend, _mm_setzero_si128());
  const __m128i filtered =
      _mm_madd_epi16(_mm_mulhi_epi16(_mm_slli_epi16(wide, 6), _mm_set1_epi16(3000)),
                     _mm_setr_epi16(3, -1, 2, 5, -4, 7, 1, 1));
  const __m128 scaled =
      _mm_max_ps(_mm_mul_ps(_mm_cvtepi32_ps(filtered), _mm_set1_ps(0.125f)), _mm_set1_ps(-20));
  const __m128i rounded = _mm_shuffle_epi32(_mm_cvtps_epi32(scaled), _MM_SHUFFLE(0, 1, 2, 3));
  const __m128i words = _mm_packs_epi32(rounded, _mm_srai_epi32(filtered, 2));
  const std::uint64_t packed = _mm_cvtsi128_si64(_mm_packus_epi16(words, words));
  const std::uint64_t brighter = _mm_movemask_epi8(_mm_cmpgt_epi8(block, moved));
  return packed * 31 + (brighter << 20) + _mm_cvtsi128_si32(sad) + _mm_extract_epi16(sad, 4);
}
