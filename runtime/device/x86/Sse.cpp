// SSE to SSE4.1. What is missing here, Clang expresses without x86 intrinsics.

#include "runtime/device/x86/IntegerOperations.h"
#include "runtime/device/x86/RealOperations.h"

namespace cxo::device::x86 {

using Floats = Xmm<float>;
using Doubles = Xmm<double>;

CXO_X86_INTEGERS(Xmm, sse2, ssse3, sse41, _128)
CXO_X86_TESTS(sse41_ptest, , Xmm<U64>, ~U64(0))
CXO_X86_REALS(Floats, ps, sse, sse3, sse41)
CXO_X86_REALS(Doubles, pd, sse2, sse3, sse41)

#define CXO_COMPARISON(Set, Type, V, Name, Operator)                                               \
  CXO_X86_BINARY(Set##_comi##Name##_##Type, V, I32(A[0] Operator B[0]))                            \
  CXO_X86_BINARY(Set##_ucomi##Name##_##Type, V, I32(A[0] Operator B[0]))
#define CXO_SCALARS(Set, Type, V)                                                                  \
  CXO_COMPARISON(Set, Type, V, eq, ==)                                                             \
  CXO_COMPARISON(Set, Type, V, neq, !=)                                                            \
  CXO_COMPARISON(Set, Type, V, lt, <)                                                              \
  CXO_COMPARISON(Set, Type, V, le, <=)                                                             \
  CXO_COMPARISON(Set, Type, V, gt, >)                                                              \
  CXO_COMPARISON(Set, Type, V, ge, >=)                                                             \
  CXO_X86_BINARY(Set##_min_##Type, V, first(A, minimum(A, B)))                                     \
  CXO_X86_BINARY(Set##_max_##Type, V, first(A, maximum(A, B)))                                     \
  CXO_X86_3(Set##_cmp_##Type, V, V, U8, first(A, compare(A, B, C)))                                \
  CXO_X86_3(sse41_round_##Type, V, V, I32, first(A, round(B, C)))                                  \
  CXO_X86_1(Set##_cvt##Type##2si, V, toInteger<I32>(round(A, 0)[0]))                               \
  CXO_X86_1(Set##_cvt##Type##2si64, V, toInteger<I64>(round(A, 0)[0]))                             \
  CXO_X86_1(Set##_cvtt##Type##2si, V, toInteger<I32>(A[0]))                                        \
  CXO_X86_1(Set##_cvtt##Type##2si64, V, toInteger<I64>(A[0]))
CXO_SCALARS(sse, ss, Floats)
CXO_SCALARS(sse2, sd, Doubles)

CXO_X86_1(sse_rcp_ps, Floats, reciprocal(A))
CXO_X86_1(sse_rcp_ss, Floats, first(A, reciprocal(A)))
CXO_X86_1(sse_rsqrt_ps, Floats, reciprocalRoot(A))
CXO_X86_1(sse_rsqrt_ss, Floats, first(A, reciprocalRoot(A)))
CXO_X86_1(sse2_cvtps2dq, Floats, toIntegers<Xmm<I32>>(round(A, 0)))
CXO_X86_1(sse2_cvtpd2dq, Doubles, toIntegers<Xmm<I32>>(round(A, 0)))
CXO_X86_1(sse2_cvttps2dq, Floats, toIntegers<Xmm<I32>>(A))
CXO_X86_1(sse2_cvttpd2dq, Doubles, toIntegers<Xmm<I32>>(A))
CXO_X86_1(sse2_cvtpd2ps, Doubles, toFloats(A))
CXO_X86_2(sse2_cvtsd2ss, Floats, Doubles, first(A, toFloats(B)))
CXO_X86_3(sse2_maskmov_dqu, Xmm<I8>, Xmm<I8>, char *, maskedStore(C, B, A))
CXO_X86_1(sse3_ldu_dq, const void *, loadUnaligned<Xmm<I8>>(A))
CXO_X86_3(sse41_blendvps, Floats, Floats, Floats, blend(A, B, C))
CXO_X86_3(sse41_blendvpd, Doubles, Doubles, Doubles, blend(A, B, C))
CXO_X86_3(sse41_dpps, Floats, Floats, U8, dotProduct(A, B, C))
CXO_X86_3(sse41_dppd, Doubles, Doubles, U8, dotProduct(A, B, C))

CXO_X86(sse41_insertps)(Floats A, Floats B, U8 Control) noexcept {
  A[Control >> 4 & 3] = B[Control >> 6];
  return CXO_EACH(Floats, Control >> I & 1 ? 0 : A[I]);
}

CXO_X86(sse41_phminposuw)(Xmm<U16> A) noexcept {
  using Keys = Vector<U32, 32>;
  const U32 Least = __builtin_reduce_min(CXO_EACH(Keys, U32(A[I]) << 3 | U32(I)));
  return Xmm<U16>{U16(Least >> 3), U16(Least & 7)};
}

/// The register as a program starts with it: to nearest, subnormal numbers kept, no exception seen.
CXO_X86(sse_stmxcsr)(U32 *Register) noexcept { *Register = 0x1f80; }

/// There are no x87 registers to hand back.
CXO_X86(mmx_emms)() noexcept {}

} // namespace cxo::device::x86
