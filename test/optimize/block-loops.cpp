// The loop over a block reaches every thread once, each with its own copy of the arguments.
// RUN: %cxx %s -o %t
// RUN: %run %t
#include <cxo/cxo.hpp>

struct offsets {
  unsigned along[8];
};

[[cxo::kernel]] void number(offsets own, cxo::slice<unsigned> out) {
  const cxo::dim3 id = cxo::thread::id();
  const unsigned place = (id.z * 3 + id.y) * 5 + id.x;
  own.along[place % 8] += place;
  out[place] += own.along[place % 8];
}

int main() {
  cxo::stream stream;
  auto out = cxo::buffer<unsigned>::zeroed(stream, 30);
  cxo::launch<number>(stream, {.block = {5, 3, 2}}, offsets{{7, 7, 7, 7, 7, 7, 7, 7}}, out);
  unsigned wanted = 7;
  for (const unsigned found : out.to_vector(stream))
    if (found != wanted++)
      return 1;
}
