// AVX, AVX2, FMA and F16C.

#include "runtime/device/support/Formats.h"
#include "runtime/device/x86/IntegerOperations.h"
#include "runtime/device/x86/RealOperations.h"

namespace cxo::device {
template <> struct Format<_Float16> : Encoding<U32, 11, 5, false> {};
} // namespace cxo::device

namespace cxo::device::x86 {

using Floats = Ymm<float>;
using Doubles = Ymm<double>;

CXO_X86_INTEGERS(Ymm, avx2, avx2, avx2, )
CXO_X86_TESTS(avx_ptest, _256, Ymm<U64>, ~U64(0))
CXO_X86_REALS(Floats, ps_256, avx, avx, avx)
CXO_X86_REALS(Doubles, pd_256, avx, avx, avx)

CXO_X86_1(avx_rcp_ps_256, Floats, reciprocal(A))
CXO_X86_1(avx_rsqrt_ps_256, Floats, reciprocalRoot(A))
CXO_X86_1(avx_cvt_ps2dq_256, Floats, toIntegers<Ymm<I32>>(round(A, 0)))
CXO_X86_1(avx_cvt_pd2dq_256, Doubles, toIntegers<Xmm<I32>>(round(A, 0)))
CXO_X86_1(avx_cvtt_ps2dq_256, Floats, toIntegers<Ymm<I32>>(A))
CXO_X86_1(avx_cvtt_pd2dq_256, Doubles, toIntegers<Xmm<I32>>(A))
CXO_X86_1(avx_cvt_pd2_ps_256, Doubles, toFloats(A))
CXO_X86_1(avx_ldu_dq_256, const void *, loadUnaligned<Ymm<I8>>(A))
CXO_X86_3(avx_blendv_ps_256, Floats, Floats, Floats, blend(A, B, C))
CXO_X86_3(avx_blendv_pd_256, Doubles, Doubles, Doubles, blend(A, B, C))
CXO_X86_3(avx_dp_ps_256, Floats, Floats, U8, dotProduct(A, B, C))
CXO_X86_2(avx2_permd, Ymm<I32>, Ymm<I32>, CXO_EACH(Ymm<I32>, A[B[I] & 7]))
CXO_X86_2(avx2_permps, Floats, Ymm<I32>, CXO_EACH(Floats, A[B[I] & 7]))

/// Elements that have no index are zero.
template <class V, class Indices>
CXO_X86_INLINE V gather(V Old, const char *Base, Indices At, V Mask, int Scale) {
  for (int I = Lanes<Indices>; I < Lanes<V>; ++I)
    Old[I] = Mask[I] = 0;
  using T = Element<V>;
  return CXO_EACH(V, signs(Mask)[I] < 0 ? loadUnaligned<T>(Base + I64(At[I]) * Scale) : Old[I]);
}

#define CXO_GATHER(Name, V, Indices)                                                               \
  CXO_X86(avx2_gather_##Name)(V Old, const char *Base, Indices At, V Mask, U8 Scale) noexcept {    \
    return gather(Old, Base, At, Mask, Scale);                                                     \
  }
#define CXO_MASKED(Set, Type, V, Mask)                                                             \
  CXO_X86_2(Set##_maskload_##Type, const char *, Mask, maskedLoad<V>(A, B))                        \
  CXO_X86_3(Set##_maskstore_##Type, char *, Mask, V, maskedStore(A, B, C))

/// The instructions that AVX brought in both sizes.
#define CXO_BOTH_SIZES(R, Size)                                                                    \
  CXO_X86_TESTS(avx_vtest, _ps##Size, R<U32>, U32(1) << 31)                                        \
  CXO_X86_TESTS(avx_vtest, _pd##Size, R<U64>, U64(1) << 63)                                        \
  CXO_X86_2(avx_vpermilvar_ps##Size, R<float>, R<I32>,                                             \
            CXO_EACH(R<float>, A[(I & 4) + (B[I] & 3)]))                                           \
  CXO_X86_2(avx_vpermilvar_pd##Size, R<double>, R<I64>,                                            \
            CXO_EACH(R<double>, A[(I & 2) + (B[I] >> 1 & 1)]))                                     \
  CXO_X86_BINARY(avx2_psllv_d##Size, R<U32>, shiftLeft(A, B))                                      \
  CXO_X86_BINARY(avx2_psllv_q##Size, R<U64>, shiftLeft(A, B))                                      \
  CXO_X86_BINARY(avx2_psrlv_d##Size, R<U32>, shiftRight(A, B))                                     \
  CXO_X86_BINARY(avx2_psrlv_q##Size, R<U64>, shiftRight(A, B))                                     \
  CXO_X86_BINARY(avx2_psrav_d##Size, R<I32>, shiftRight(A, B))                                     \
  CXO_MASKED(avx, ps##Size, R<float>, R<I32>)                                                      \
  CXO_MASKED(avx, pd##Size, R<double>, R<I64>)                                                     \
  CXO_MASKED(avx2, d##Size, R<I32>, R<I32>)                                                        \
  CXO_MASKED(avx2, q##Size, R<I64>, R<I64>)                                                        \
  CXO_GATHER(d_d##Size, R<I32>, R<I32>)                                                            \
  CXO_GATHER(d_ps##Size, R<float>, R<I32>)                                                         \
  CXO_GATHER(d_q##Size, R<I64>, Xmm<I32>)                                                          \
  CXO_GATHER(d_pd##Size, R<double>, Xmm<I32>)                                                      \
  CXO_GATHER(q_d##Size, Xmm<I32>, R<I64>)                                                          \
  CXO_GATHER(q_ps##Size, Xmm<float>, R<I64>)                                                       \
  CXO_GATHER(q_q##Size, R<I64>, R<I64>)                                                            \
  CXO_GATHER(q_pd##Size, R<double>, R<I64>)
CXO_BOTH_SIZES(Xmm, )
CXO_BOTH_SIZES(Ymm, _256)

/// `Mode` is as for `round`.
static U16 toHalf(float Value, int Mode) {
  using Half = _Float16;
  Mode = Mode & 4 ? 0 : Mode & 3;
  if (Mode == 0 && !__builtin_isnan(Value))
    return __builtin_bit_cast(U16, Half(Value));
  Wide X = widen(Value);
  if (X.isOrdinary()) {
    constexpr Wide Largest = 65504;
    if (Mode != (X.Negative ? 1 : 2) && lessInMagnitude(Largest, X))
      X = withSign(Largest, X.Negative);
    const int Unit = unitInLastPlace<Half>(X).Exponent;
    X = scale(roundToInteger(scale(X, -Unit), Rounding(Mode)), Unit);
  }
  return U16(device::pack<Half>(X));
}

CXO_X86_2(vcvtps2ph_128, Xmm<float>, I32, CXO_EACH(Xmm<U16>, I < 4 ? toHalf(A[I], B) : 0))
CXO_X86_2(vcvtps2ph_256, Floats, I32, CXO_EACH(Xmm<U16>, toHalf(A[I], B)))

} // namespace cxo::device::x86
