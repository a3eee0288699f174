// Copies and fills use wide accesses, and move the same bytes.
// RUN: %cxo inspect %s --arch sm_90 | FileCheck %s
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t
//
// With no GPU, the host runs the pass's output.
// RUN: clang++ -std=c++20 -O1 -DON_HOST -S -emit-llvm %s -o %t.ll
// RUN: %cxo-opt --passes=wide-copies %t.ll | clang++ -w -x ir - -o %t.host
// RUN: %t.host
#include <cstddef>
#include <cstring>

template <class Word> struct area {
  Word words[2048 / sizeof(Word)];
};
struct alignas(16) quad {
  float x, y, z, w;
};

enum class how { copy, overlap, fill };

// A `Bytes` of 0 leaves the length to `bytes`.
template <how How, class Word, std::size_t Bytes>
[[gnu::noinline]] void change(area<Word> &in, std::size_t bytes) {
  Word *middle = &in.words[1024 / sizeof(Word)];
  bytes = Bytes ? Bytes : bytes;
  if constexpr (How == how::copy)
    std::memcpy(middle, in.words, bytes);
  else if constexpr (How == how::overlap)
    std::memmove(middle + 1, middle, bytes);
  else
    std::memset(middle, *reinterpret_cast<unsigned char *>(in.words), bytes);
}

template <how How, class Word, std::size_t Bytes> bool holds(std::size_t bytes) {
  area<Word> changed;
  auto *all = reinterpret_cast<unsigned char *>(&changed);
  const auto first = [](std::size_t i) { return static_cast<unsigned char>(i * 7 % 251 + 1); };
  for (std::size_t i = 0; i < sizeof changed; ++i)
    all[i] = first(i);
  change<How, Word, Bytes>(changed, bytes);
  const std::size_t start = How == how::overlap ? 1024 + sizeof(Word) : 1024;
  for (std::size_t i = 0; i < sizeof changed; ++i) {
    const std::size_t source = How == how::fill ? 0 : i - start + (How == how::overlap ? 1024 : 0);
    if (all[i] != first(i - start < bytes ? source : i))
      return false;
  }
  return true;
}

template <class Word, std::size_t Bytes> bool all_hold(std::size_t bytes = Bytes) {
  return holds<how::copy, Word, Bytes>(bytes) && holds<how::overlap, Word, Bytes>(bytes) &&
         holds<how::fill, Word, Bytes>(bytes);
}

template <class Word> bool holds_for(std::size_t bytes) {
  return all_hold<Word, 0>(bytes) && all_hold<Word, 31>() && all_hold<Word, 100>() &&
         all_hold<Word, 999>();
}

bool everything_holds(std::size_t bytes) { return holds_for<int>(bytes) && holds_for<quad>(bytes); }

#ifdef ON_HOST
int main() {
  for (std::size_t bytes = 0; bytes < 64; ++bytes)
    if (!everything_holds(bytes))
      return 1;
}
#else
#include "../Inputs/kernels.hpp"

// CHECK-LABEL: .entry {{.*}}copies_quad
// CHECK: ld.global.v{{2.b64|4.b32}}
// CHECK: st.global.v{{2.b64|4.b32}}
[[cxo::kernel]] void copies_quad(const quad *in, quad *out) { *out = *in; }

struct record {
  int fields[24];
};

// CHECK-LABEL: .entry {{.*}}copies_record
// CHECK-COUNT-8: ld.global.b32
// CHECK-COUNT-8: st.global.b32
[[cxo::kernel]] void copies_record(const record *in, record *out) { *out = *in; }

int main() { return !holds_on_both<everything_holds>(); }
#endif
