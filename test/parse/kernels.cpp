// Every form of kernel, and every kind of parameter, arrives with the host's layout.
// RUN: %cxx %s -o %t -Wno-cxo-long-double
// RUN: %run %t | FileCheck %s
#include <cxo/cxo.hpp>

#include <cstdio>

enum class colour : unsigned char { red = 200 };
struct empty {};
struct floats {
  float x, y, z;
};
struct mixed {
  char tag;
  double value;
};
struct [[gnu::packed]] packed {
  char tag;
  long value;
  int low : 3, high : 13;
};
struct alignas(64) aligned : empty {
  short values[5];
};
union either {
  float real;
  int whole;
};

[[cxo::kernel]] void scalars(long *out, bool b, signed char c, unsigned short s, colour e, float f,
                             __int128 wide, long double precise, _Float16 half, int mixed::*none) {
  const long seen[] = {
      b, c, s, long(e), long(f), long(wide >> 100), long(precise), long(half), none == nullptr};
  for (const long each : seen)
    *out++ = each;
}

[[cxo::kernel]] void structs(long *out, empty, floats f, mixed m, packed p, aligned a, either e) {
  const long seen[] = {long(f.x), long(f.z), m.tag,       long(m.value), p.value,
                       p.low,     p.high,    a.values[4], e.whole};
  for (const long each : seen)
    *out++ = each;
}

template <class T, int Times> [[cxo::kernel]] void scaled(cxo::slice<long> out, T value) {
  out[sizeof(T)] = static_cast<int>(value * Times);
}

namespace outer {
struct widget {
  [[cxo::kernel]] static void member(cxo::slice<long> out) { out[0] = 1; }
};
extern "C" [[cxo::kernel]] void plain_c(long *out) { out[1] = 2; }
} // namespace outer

int main() {
  cxo::stream s;
  auto out = cxo::buffer<long>::zeroed(s, 9);
  const auto print = [&] {
    for (const long each : out.to_vector(s))
      std::printf(" %ld", each);
    std::puts(".");
    out = cxo::buffer<long>::zeroed(s, 9);
  };

  // CHECK: 1 -2 65535 200 5 -6 7 8 1.
  cxo::launch<scalars>(s, {}, out, true, -2, 65535, colour::red, 5.5F, -(__int128{6} << 100), 7.5L,
                       8, nullptr);
  print();

  // CHECK-NEXT: 1 3 4 5 6 -3 4000 8 9.
  cxo::launch<structs>(s, {}, out, empty{}, floats{1, 2, 3}, mixed{4, 5}, packed{0, 6, -3, 4000},
                       aligned{{}, {0, 0, 0, 0, 8}}, either{.whole = 9});
  print();

  // CHECK-NEXT: 1 2 0 34 6 0 0 0 15.
  cxo::launch<outer::widget::member>(s, {}, out);
  cxo::launch<outer::plain_c>(s, {}, out);
  cxo::launch<scaled<int, 3>>(s, {}, out, 2);
  cxo::launch<scaled<double, 10>>(s, {}, out, 1.5);
  cxo::launch(s, {}, [m = mixed{4, 3}, ten = 10](long *to) { to[3] = m.tag + ten * m.value; }, out);
  print();
}
