// The C library in a kernel. The unit tests try each function harder; this shows that each links
// and survives lowering, under the names that glibc's headers give it with and without fortifying.
//
// RUN: %cxx -O0 -fno-builtin -w %s -o %t.plain
// RUN: %run %t.plain
// RUN: %cxx -O2 -D_FORTIFY_SOURCE=2 -w %s -o %t.fortified
// RUN: %run %t.fortified

#include "Inputs/agree.hpp"

#include <arpa/inet.h>
#include <strings.h>

#include <cctype>
#include <cerrno>
#include <cinttypes>
#include <clocale>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <cwchar>
#include <cwctype>

int sign(int order) { return int(order > 0) - int(order < 0); }

template <class Char> struct operands {
  Char a[64] = {};
  Char b[16] = {};
  std::size_t n;

  explicit operands(auto &t) : n(t.between(0, 8)) {
    for (int i = t.between(0, 10); i-- > 0;)
      a[i] = "aabB,"[t.between(0, 4)];
    for (int i = t.between(0, 3); i-- > 0;)
      b[i] = "aabB,"[t.between(0, 4)];
  }

  long at(const void *p) const { return p ? static_cast<const Char *>(p) - a : -1; }
};

// A function that returns a place in `a`, which it may have changed.
#define PLACE(...)                                                                                 \
  do {                                                                                             \
    SAME(o.at(__VA_ARGS__));                                                                       \
    t.note(#__VA_ARGS__, t.digest(a));                                                             \
  } while (false)

#define FAMILY(text, stp, mem)                                                                     \
  SAME(text##len(a) + 16 * text##nlen(a, n));                                                      \
  SAME(text##spn(a, b) + 16 * text##cspn(a, b));                                                   \
  SAME(sign(text##cmp(a, b)) + 3 * sign(text##ncmp(a, b, n)) + 9 * sign(text##coll(a, b)));        \
  SAME(sign(text##casecmp(a, b)) + 3 * sign(text##ncasecmp(a, b, n)) +                             \
       9 * sign(mem##cmp(a, b, n)));                                                               \
  PLACE(text##chr(a, 'b'));                                                                        \
  PLACE(text##rchr(a, 'b'));                                                                       \
  PLACE(text##chrnul(a, 'b'));                                                                     \
  PLACE(mem##chr(a, 'b', n));                                                                      \
  PLACE(text##str(a, b));                                                                          \
  PLACE(text##pbrk(a, b));                                                                         \
  PLACE(text##cat(a, b));                                                                          \
  PLACE(text##ncat(a, b, n));                                                                      \
  PLACE(mem##move(a + 2, a, n));                                                                   \
  PLACE(text##cpy(a + 20, b));                                                                     \
  PLACE(stp##cpy(a + 24, b));                                                                      \
  PLACE(text##ncpy(a + 28, b, n));                                                                 \
  PLACE(stp##ncpy(a + 32, b, n));                                                                  \
  PLACE(mem##cpy(a + 36, b, n));                                                                   \
  PLACE(mem##pcpy(a + 40, b, n));                                                                  \
  PLACE(mem##set(a + 44, 'x', n));                                                                 \
  PLACE(a + text##xfrm(a + 52, b, 8));                                                             \
  auto *copy = text##dup(a);                                                                       \
  SAME(text##cmp(copy, a));                                                                        \
  free(copy)

void narrow_strings(auto &t) {
  operands<char> o(t);
  auto &[a, b, n] = o;
  FAMILY(str, stp, mem);
  PLACE(memrchr(a, 'a', n));
  PLACE(rawmemchr(a, 0));
  PLACE(memmem(a, n, b, strlen(b)));
  PLACE(strcasestr(a, b));
  PLACE(memccpy(a + 50, b, 'b', n));
  char *rest = nullptr;
  PLACE(strtok_r(a, ",", &rest));
  PLACE(strsep(&rest, "b"));
  explicit_bzero(a, n);
  PLACE(a);
  SAME(strerror(int(n)));
}

void wide_strings(auto &t) {
  operands<wchar_t> o(t);
  auto &[a, b, n] = o;
  FAMILY(wcs, wcp, wmem);
  wchar_t *rest = nullptr;
  PLACE(wcstok(a, L",", &rest));
  PLACE(a + swprintf(a, 64, L"%zu %ls %.1f", n, b, double(n) / 4));
  SAME(wcstol(a, &rest, 10));
  SAME(wcstod(a, &rest));
}

void characters(auto &t) {
  const int c = t.between(-1, 255);
#define CLASS(name) SAME(bool(is##name(c)) + 2 * bool(isw##name(c)))
  CLASS(alnum);
  CLASS(alpha);
  CLASS(blank);
  CLASS(cntrl);
  CLASS(digit);
  CLASS(graph);
  CLASS(lower);
  CLASS(print);
  CLASS(punct);
  CLASS(space);
  CLASS(upper);
  CLASS(xdigit);
  SAME(tolower(c) + 256 * toupper(c));
  SAME(towlower(c) + 256 * towupper(c));
  SAME((*__ctype_b_loc())[c] + (*__ctype_tolower_loc())[c] + (*__ctype_toupper_loc())[c]);
  SAME(localeconv()->decimal_point);
}

void integers(auto &t) {
  const auto n = long(t.bits());
  const int d = t.between(1, 1000);
  SAME(abs(int(n >> 33)) + labs(n >> 3) + llabs(n >> 4) + imaxabs(n >> 5));
  SAME(div(int(n), d).rem + ldiv(n, d + 3).quot + lldiv(n, d).rem + imaxdiv(n, d).rem);
  SAME(ffs(d) + 64 * ffsll(n));
  SAME(ntohs(htons(d) + 1) + ntohl(htonl(d) + 1));
  unsigned seed = d;
  unsigned short state[] = {1, 2, std::uint16_t(d)};
  SAME(rand_r(&seed));
  SAME(erand48(state));
  SAME(nrand48(state));
  SAME(jrand48(state));

  int values[40];
  for (int &value : values)
    value = t.between(0, 255);
  const auto by_tens = [](const void *x, const void *y) {
    return *static_cast<const int *>(x) / 10 - *static_cast<const int *>(y) / 10;
  };
  qsort(values, 40, sizeof(int), by_tens);
  SAME(values);
  const int key = d / 4;
  const auto *found = static_cast<int *>(bsearch(&key, values, 40, sizeof(int), by_tens));
  SAME(found ? found - values : -1);
}

int format(char (&text)[128], const char *pattern, ...) {
  va_list args;
  va_start(args, pattern);
  const int length = vsnprintf(text, sizeof(text), pattern, args);
  va_end(args);
  return length;
}

void numbers_as_text(auto &t) {
  const auto x = t.template real<double>();
  const auto n = long(t.bits());
  const int places = t.between(0, 20);
  char text[128];
  char *end = nullptr;
  SAME(snprintf(text, sizeof(text), "%.*e|%8.3g|%a|%f", places, std::abs(x), std::abs(x),
                std::abs(x), std::abs(x)));
  SAME(text);
  errno = 0;
  SAME(strtod(text, &end));
  SAME(end - text);
  SAME(strtof(text, &end));
  SAME(errno);
  SAME(strtold(text, &end));
  SAME(atof(text));
  SAME(format(text, "%d %.20Lg %s", places, n / 7.0L, "end"));
  SAME(text);
  SAME(sprintf(text, "%ld %#x %-4c|%05hd", n, unsigned(n), 'c', short(n)));
  SAME(text);
  SAME(strtol(text, &end, 10));
  SAME(strtoul(end, &end, 0));
  SAME(strtoll(text, nullptr, 16) ^ strtoull(text, nullptr, 8) ^ strtoimax(text, nullptr, 36));
  SAME(atoi(text + 12) + (atol(text) ^ atoll(text + 1)));

  float first = 0;
  unsigned second = 0;
  char word[8] = {};
  SAME(sscanf(text, "%f %x %7[a-z]", &first, &second, word));
  SAME(first);
  SAME(second);
  SAME(word);
}

void memory(auto &t) {
  const std::size_t size = t.between(1, 200);
  auto *bytes = static_cast<char *>(calloc(size, 2));
  bytes[size] = 7;
  bytes = static_cast<char *>(reallocarray(bytes, size, 8));
  SAME(std::string_view(bytes, 2 * size));
  bytes = static_cast<char *>(realloc(bytes, size + 1));
  SAME(std::string_view(bytes, size + 1));
  free(bytes);

  void *aligned = nullptr;
  SAME(posix_memalign(&aligned, 256, size));
  for (void *volatile block : {aligned, aligned_alloc(256, 256)}) {
    SAME(reinterpret_cast<std::uintptr_t>(block) % 256);
    free(block);
  }
  void *volatile too_much = malloc(size << 50);
  SAME(too_much == nullptr);
  free(too_much);
}

int main() {
  return agree::run(256, [](auto &t) {
    narrow_strings(t);
    wide_strings(t);
    characters(t);
    integers(t);
    numbers_as_text(t);
    memory(t);
  });
}
