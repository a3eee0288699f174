// The integer functions of <stdlib.h>, <inttypes.h>, <strings.h> and <arpa/inet.h>, and the random
// number generators whose state is the caller's.

#include "runtime/device/libc/Libc.h"

namespace cxo::device {
namespace {

/// The 48-bit generator of POSIX.
U64 advance(std::uint16_t *State) {
  const U64 Old = U64(State[2]) << 32 | U64(State[1]) << 16 | State[0];
  const U64 New = (Old * 0x5deece66d + 11) << 16 >> 16;
  for (int Word = 0; Word < 3; ++Word)
    State[Word] = std::uint16_t(New >> (16 * Word));
  return New;
}

} // namespace

struct Quotient32 {
  int Quotient, Remainder;
};
struct Quotient64 {
  long Quotient, Remainder;
};

extern "C" {

int abs(int N) noexcept { return __builtin_elementwise_abs(N); }
long labs(long N) noexcept { return __builtin_elementwise_abs(N); }
long long llabs(long long N) noexcept { return labs(N); }
long imaxabs(long N) noexcept { return labs(N); }

Quotient32 div(int A, int B) noexcept { return {A / B, A % B}; }
Quotient64 ldiv(long A, long B) noexcept { return {A / B, A % B}; }
Quotient64 lldiv(long long A, long long B) noexcept { return ldiv(A, B); }
Quotient64 imaxdiv(long A, long B) noexcept { return ldiv(A, B); }

int ffs(int N) noexcept { return __builtin_ffs(N); }
int ffsl(long N) noexcept { return __builtin_ffsl(N); }
int ffsll(long long N) noexcept { return __builtin_ffsll(N); }

U32 htonl(U32 N) noexcept { return __builtin_bswap32(N); }
U32 ntohl(U32 N) noexcept { return __builtin_bswap32(N); }
std::uint16_t htons(std::uint16_t N) noexcept { return __builtin_bswap16(N); }
std::uint16_t ntohs(std::uint16_t N) noexcept { return __builtin_bswap16(N); }

/// Three steps of the C standard's sample generator give 11, 10 and 10 bits.
int rand_r(unsigned *State) noexcept {
  const auto Draw = [State](int Bits) {
    *State = *State * 1103515245 + 12345;
    return *State >> 16 & ((1U << Bits) - 1);
  };
  const unsigned Top = Draw(11);
  const unsigned Middle = Draw(10);
  return int(Top << 20 | Middle << 10 | Draw(10));
}

double erand48(std::uint16_t *State) noexcept { return double(advance(State)) * 0x1p-48; }
long nrand48(std::uint16_t *State) noexcept { return long(advance(State) >> 17); }
long jrand48(std::uint16_t *State) noexcept { return int(advance(State) >> 16); }
}

} // namespace cxo::device
