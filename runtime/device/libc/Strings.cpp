// <string.h>, <strings.h> and their counterparts in <wchar.h>. `memcpy`, `memmove` and `memset`
// are the compiler's.

#include "runtime/device/libc/Libc.h"
#include "runtime/device/text/Ascii.h"

namespace cxo::device {
namespace {

/// What comparisons return: a difference of unsigned bytes, or the sign for wide characters.
int order(char A, char B) { return int(std::uint8_t(A)) - int(std::uint8_t(B)); }
int order(wchar_t A, wchar_t B) { return int(A > B) - int(A < B); }
int caselessOrder(char A, char B) { return toLower(std::uint8_t(A)) - toLower(std::uint8_t(B)); }
int caselessOrder(wchar_t A, wchar_t B) { return int(U32(toLower(A)) - U32(toLower(B))); }

template <class Char> Size length(const Char *Text) {
  Size Count = 0;
  while (Text[Count])
    ++Count;
  return Count;
}

template <class Char> Size length(const Char *Text, Size Limit) {
  Size Count = 0;
  while (Count < Limit && Text[Count])
    ++Count;
  return Count;
}

template <class Char> int compareArrays(const Char *A, const Char *B, Size Count) {
  for (Size I = 0; I < Count; ++I)
    if (A[I] != B[I])
      return order(A[I], B[I]);
  return 0;
}

template <bool Caseless, class Char>
int compare(const Char *A, const Char *B, Size Limit = Unbounded) {
  for (Size I = 0; I < Limit; ++I) {
    const int Order = Caseless ? caselessOrder(A[I], B[I]) : order(A[I], B[I]);
    if (Order != 0 || !A[I])
      return Order;
  }
  return 0;
}

template <class Char> const Char *findInArray(const Char *Array, Char Wanted, Size Count) {
  for (Size I = 0; I < Count; ++I)
    if (Array[I] == Wanted)
      return Array + I;
  return nullptr;
}

template <class Char> const Char *findLastInArray(const Char *Array, Char Wanted, Size Count) {
  while (Count-- > 0)
    if (Array[Count] == Wanted)
      return Array + Count;
  return nullptr;
}

template <class Char> const Char *findOrEnd(const Char *Text, Char Wanted) {
  while (*Text && *Text != Wanted)
    ++Text;
  return Text;
}

template <class Char> const Char *find(const Char *Text, Char Wanted) {
  Text = findOrEnd(Text, Wanted);
  return *Text == Wanted ? Text : nullptr;
}

template <bool Caseless, class Char> const Char *findText(const Char *Text, const Char *Wanted) {
  const Size Count = length(Wanted);
  for (; compare<Caseless>(Text, Wanted, Count) != 0; ++Text)
    if (!*Text)
      return nullptr;
  return Text;
}

/// The length of the prefix whose characters are all in `Set`, or all outside it.
template <class Char> Size span(const Char *Text, const Char *Set, bool Inside) {
  Size Count = 0;
  while (Text[Count] && (find(Set, Text[Count]) != nullptr) == Inside)
    ++Count;
  return Count;
}

template <class Char> const Char *findAny(const Char *Text, const Char *Set) {
  Text += span(Text, Set, false);
  return *Text ? Text : nullptr;
}

/// Returns the end of the copy, as do the next two.
template <class Char> Char *copyArray(Char *To, const Char *From, Size Count) {
  __builtin_memcpy(To, From, Count * sizeof(Char));
  return To + Count;
}

template <class Char> Char *copyTerminated(Char *To, const Char *From, Size Limit = Unbounded) {
  for (; Limit > 0 && *From; --Limit)
    *To++ = *From++;
  *To = 0;
  return To;
}

template <class Char> Char *copyPadded(Char *To, const Char *From, Size Count) {
  const Size Length = length(From, Count);
  __builtin_memset(To + Length, 0, (Count - Length) * sizeof(Char));
  return copyArray(To, From, Length);
}

/// Returns the length that the whole copy would have had.
template <class Char> Size copyTruncated(Char *To, const Char *From, Size Capacity) {
  if (Capacity != 0)
    copyTerminated(To, From, Capacity - 1);
  return length(From);
}

template <class Char> Char *duplicate(const Char *Text, Size Length) {
  auto *Copy = static_cast<Char *>(malloc((Length + 1) * sizeof(Char)));
  if (Copy)
    *copyArray(Copy, Text, Length) = 0;
  return Copy;
}

template <class Char> Char *nextToken(Char *Text, const Char *Separators, Char **Rest) {
  if (!Text)
    Text = *Rest;
  if (!Text)
    return nullptr;
  Text += span(Text, Separators, true);
  Char *End = Text + span(Text, Separators, false);
  *Rest = *End ? End + 1 : End;
  if (End == Text)
    return nullptr;
  *End = 0;
  return Text;
}

} // namespace

#define CXO_DEFINE(Char, Int, Str, Stp, Mem)                                                       \
  Size Str##len(const Char *Text) noexcept { return length(Text); }                                \
  Size Str##nlen(const Char *Text, Size Limit) noexcept { return length(Text, Limit); }            \
  int Mem##cmp(const Char *A, const Char *B, Size N) noexcept { return compareArrays(A, B, N); }   \
  int Str##cmp(const Char *A, const Char *B) noexcept { return compare<false>(A, B); }             \
  int Str##coll(const Char *A, const Char *B) noexcept { return compare<false>(A, B); }            \
  int Str##ncmp(const Char *A, const Char *B, Size N) noexcept { return compare<false>(A, B, N); } \
  int Str##casecmp(const Char *A, const Char *B) noexcept { return compare<true>(A, B); }          \
  int Str##ncasecmp(const Char *A, const Char *B, Size N) noexcept {                               \
    return compare<true>(A, B, N);                                                                 \
  }                                                                                                \
  const Char *Mem##chr(const Char *Array, Int C, Size N) noexcept {                                \
    return findInArray(Array, Char(C), N);                                                         \
  }                                                                                                \
  const Char *Str##chr(const Char *Text, Int C) noexcept { return find(Text, Char(C)); }           \
  const Char *Str##chrnul(const Char *Text, Int C) noexcept { return findOrEnd(Text, Char(C)); }   \
  const Char *Str##rchr(const Char *Text, Int C) noexcept {                                        \
    return findLastInArray(Text, Char(C), length(Text) + 1);                                       \
  }                                                                                                \
  const Char *Str##str(const Char *Text, const Char *Wanted) noexcept {                            \
    return findText<false>(Text, Wanted);                                                          \
  }                                                                                                \
  const Char *Str##pbrk(const Char *Text, const Char *Set) noexcept { return findAny(Text, Set); } \
  Size Str##spn(const Char *Text, const Char *Set) noexcept { return span(Text, Set, true); }      \
  Size Str##cspn(const Char *Text, const Char *Set) noexcept { return span(Text, Set, false); }    \
  Char *Mem##pcpy(Char *To, const Char *From, Size N) noexcept { return copyArray(To, From, N); }  \
  Char *Stp##cpy(Char *To, const Char *From) noexcept { return copyTerminated(To, From); }         \
  Char *Stp##ncpy(Char *To, const Char *From, Size N) noexcept { return copyPadded(To, From, N); } \
  Char *Str##cpy(Char *To, const Char *From) noexcept {                                            \
    copyTerminated(To, From);                                                                      \
    return To;                                                                                     \
  }                                                                                                \
  Char *Str##ncpy(Char *To, const Char *From, Size N) noexcept {                                   \
    copyPadded(To, From, N);                                                                       \
    return To;                                                                                     \
  }                                                                                                \
  Char *Str##ncat(Char *To, const Char *From, Size N) noexcept {                                   \
    copyTerminated(To + length(To), From, N);                                                      \
    return To;                                                                                     \
  }                                                                                                \
  Char *Str##cat(Char *To, const Char *From) noexcept { return Str##ncat(To, From, Unbounded); }   \
  Size Str##xfrm(Char *To, const Char *From, Size N) noexcept {                                    \
    return copyTruncated(To, From, N);                                                             \
  }                                                                                                \
  Size Str##lcpy(Char *To, const Char *From, Size N) noexcept {                                    \
    return copyTruncated(To, From, N);                                                             \
  }                                                                                                \
  Size Str##lcat(Char *To, const Char *From, Size N) noexcept {                                    \
    const Size Used = length(To, N);                                                               \
    return Used + copyTruncated(To + Used, From, N - Used);                                        \
  }                                                                                                \
  Char *Str##dup(const Char *Text) noexcept { return duplicate(Text, length(Text)); }

extern "C" {

CXO_DEFINE(char, int, str, stp, mem)
CXO_DEFINE(wchar_t, wchar_t, wcs, wcp, wmem)

int bcmp(const char *A, const char *B, Size N) noexcept { return memcmp(A, B, N); }
int __memcmpeq(const char *A, const char *B, Size N) noexcept { return memcmp(A, B, N); }
void bcopy(const void *From, void *To, Size N) noexcept { __builtin_memmove(To, From, N); }
void bzero(void *To, Size N) noexcept { __builtin_memset(To, 0, N); }
const char *index(const char *Text, int C) noexcept { return strchr(Text, C); }
const char *rindex(const char *Text, int C) noexcept { return strrchr(Text, C); }
const char *rawmemchr(const char *Array, int C) noexcept { return memchr(Array, C, Unbounded); }
char *strndup(const char *Text, Size N) noexcept { return duplicate(Text, length(Text, N)); }

void explicit_bzero(volatile char *To, Size N) noexcept {
  for (Size I = 0; I < N; ++I)
    To[I] = 0;
}

const char *memrchr(const char *Array, int C, Size N) noexcept {
  return findLastInArray(Array, char(C), N);
}

char *memccpy(char *To, const char *From, int C, Size N) noexcept {
  const char *Stop = memchr(From, C, N);
  char *End = copyArray(To, From, Stop ? Size(Stop - From) + 1 : N);
  return Stop ? End : nullptr;
}

const char *memmem(const char *Array, Size N, const char *Wanted, Size WantedSize) noexcept {
  for (; N >= WantedSize; ++Array, --N)
    if (memcmp(Array, Wanted, WantedSize) == 0)
      return Array;
  return nullptr;
}

const char *strcasestr(const char *Text, const char *Wanted) noexcept {
  return findText<true>(Text, Wanted);
}

char *strtok_r(char *Text, const char *Separators, char **Rest) noexcept {
  return nextToken(Text, Separators, Rest);
}

wchar_t *wcstok(wchar_t *Text, const wchar_t *Separators, wchar_t **Rest) noexcept {
  return nextToken(Text, Separators, Rest);
}

char *strsep(char **Rest, const char *Separators) noexcept {
  char *Text = *Rest;
  if (Text) {
    char *End = Text + strcspn(Text, Separators);
    *Rest = *End ? End + 1 : nullptr;
    *End = 0;
  }
  return Text;
}

wchar_t *wmemcpy(wchar_t *To, const wchar_t *From, Size N) noexcept {
  copyArray(To, From, N);
  return To;
}

wchar_t *wmemmove(wchar_t *To, const wchar_t *From, Size N) noexcept {
  __builtin_memmove(To, From, N * sizeof(wchar_t));
  return To;
}

wchar_t *wmemset(wchar_t *To, wchar_t C, Size N) noexcept {
  for (Size I = 0; I < N; ++I)
    To[I] = C;
  return To;
}
}

} // namespace cxo::device
