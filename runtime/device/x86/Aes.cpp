// The AES round instructions, as FIPS 197 defines the steps. Hash functions and random number
// generators use them. Unlike the hardware's, these do not run in constant time.

#include "runtime/device/x86/Vector.h"

namespace cxo::device::x86 {
namespace {

/// Four columns of four bytes.
using State = Xmm<U8>;

/// In GF(2^8).
constexpr U8 twice(U8 X) { return U8(X << 1 ^ (X & 0x80 ? 0x1b : 0)); }

struct Substitution {
  U8 Forward[256];
  U8 Inverse[256];

  consteval Substitution() : Forward(), Inverse() {
    // The powers of 3 are all the field's elements but zero.
    U8 Powers[256] = {1};
    for (int N = 1; N < 256; ++N)
      Powers[N] = twice(Powers[N - 1]) ^ Powers[N - 1];
    for (int N = 0; N < 256; ++N) {
      const U8 Input = N == 255 ? 0 : Powers[N];
      U8 Output = 0x63;
      for (U8 Turn = 0; Turn < 5 && Input != 0; ++Turn)
        Output ^= __builtin_rotateleft8(Powers[255 - N], Turn);
      Forward[Input] = Output;
      Inverse[Output] = Input;
    }
  }
};
constexpr Substitution Box;

State twice(State S) { return CXO_EACH(State, twice(S[I])); }
State rotateColumns(State S, int Rows) { return CXO_EACH(State, S[(I & 12) + (I + Rows) % 4]); }

State scramble(State S) { return CXO_EACH(State, Box.Forward[S[5 * I % 16]]); }
State unscramble(State S) { return CXO_EACH(State, Box.Inverse[S[13 * I % 16]]); }

State mix(State S) {
  const State Next = rotateColumns(S, 1);
  return twice(S ^ Next) ^ Next ^ rotateColumns(S ^ Next, 2);
}

State unmix(State S) { return mix(S ^ twice(twice(S ^ rotateColumns(S, 2)))); }

} // namespace

CXO_X86_2(aesni_aesenc, State, State, mix(scramble(A)) ^ B)
CXO_X86_2(aesni_aesenclast, State, State, scramble(A) ^ B)
CXO_X86_2(aesni_aesdec, State, State, unmix(unscramble(A)) ^ B)
CXO_X86_2(aesni_aesdeclast, State, State, unscramble(A) ^ B)
CXO_X86_1(aesni_aesimc, State, unmix(A))

CXO_X86(aesni_aeskeygenassist)(State Key, U8 RoundConstant) noexcept {
  const auto Words = Xmm<U32>(CXO_EACH(State, Box.Forward[Key[I]]));
  return Xmm<U32>{Words[1], __builtin_rotateright32(Words[1], 8) ^ RoundConstant, Words[3],
                  __builtin_rotateright32(Words[3], 8) ^ RoundConstant};
}

} // namespace cxo::device::x86
