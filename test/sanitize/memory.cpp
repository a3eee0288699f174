// Bad addresses are found before they are used, and stop their launch.
// RUN: %checked %s -o %t
// RUN: %exits 0 %t | count 0
// RUN: %exits 1 env CXO_SANITIZE=memcheck %t bug | FileCheck %s --implicit-check-not=error:
// RUN: %checked --device-opt=0 -O2 %s -o %t
// RUN: %exits 0 %t | count 0
// RUN: %exits 1 %t bug | FileCheck %s --implicit-check-not=error:
#include "Inputs/planted.hpp"

#include <cxo/cluster.hpp>

#include <cstdlib>
#include <cstring>

using cxo::slice;

[[cxo::kernel]] void off_by_one(bool bug, int *out, unsigned size) {
  if (const unsigned i = my_block() * 32 + me(); i < size + bug)
    out[i] = 1;
}
// CHECK: memory.cpp:[[@LINE-2]]: error: memcheck: write of 4 bytes at offset 200 of the buffer 'out', which has 200 bytes
// CHECK-NEXT: memory.cpp:[[@LINE-3]]: note: in kernel 'off_by_one', block (1, 0, 0), thread (18, 0, 0)
// CHECK-NEXT: stopped: off_by_one

[[cxo::kernel]] void before_start(bool bug, slice<int> data) {
  data[1] = data.data()[bug ? -1 : 0];
}
// CHECK: memory.cpp:[[@LINE-2]]: error: memcheck: read of 4 bytes at offset -4 of the buffer 'data'

[[cxo::kernel]] void into_another(bool bug, int *first, std::ptrdiff_t distance) {
  first[bug ? distance : 0] = 1;
}
// CHECK: memory.cpp:[[@LINE-2]]: error: memcheck: write {{.*}} of the buffer 'first', which has 200 bytes

[[cxo::kernel]] void long_copy(bool bug, slice<int> data) {
  std::memcpy(&data[40], &data[0], bug ? 25 * sizeof(int) : 24 * sizeof(int));
}
// CHECK: memory.cpp:[[@LINE-2]]: error: memcheck: write of 100 bytes at offset 160 of the buffer 'data', which has 256 bytes

[[cxo::kernel]] void unterminated(bool bug, slice<int> data) {
  std::memset(data.data(), 'a', 255 + bug);
  data[0] = static_cast<int>(std::strlen(reinterpret_cast<char *>(data.data())));
}
// CHECK: memory.cpp:[[@LINE-2]]: error: memcheck: read of 1 byte at offset 256 of the buffer 'data'

[[cxo::kernel]] void freed_buffer(bool, int *stale) { *stale = 1; }
// CHECK: memory.cpp:[[@LINE-1]]: error: memcheck: write {{.*}} 'stale', which has been freed

[[cxo::kernel]] void host_heap(bool, int *address) { *address = 1; }
// CHECK: memory.cpp:[[@LINE-1]]: error: memcheck: write of 4 bytes at 0x{{.*}} host address

[[cxo::kernel]] void host_stack(bool, int *address) { cxo::atomic_ref(*address).fetch_add(1); }
// CHECK: memory.cpp:[[@LINE-1]]: error: memcheck: atomic write of 4 bytes at 0x{{.*}} host address

[[cxo::kernel]] void null_pointer(bool bug, slice<int> data) { *data.get(bug ? 64 : 63) = 1; }
// CHECK: memory.cpp:[[@LINE-1]]: error: memcheck: write of 4 bytes through a null pointer

struct alignas(16) Four {
  int values[4];
};

[[cxo::kernel]] void misaligned(bool bug, slice<int> data) {
  *reinterpret_cast<Four *>(&data[16]) = *reinterpret_cast<Four *>(&data[bug ? 2 : 4]);
}
// CHECK: memory.cpp:[[@LINE-2]]: error: memcheck: read of 16 bytes at offset 8 of the buffer 'data' is not aligned to 16 bytes

[[cxo::kernel]] void shared_overrun(bool bug, slice<int>) {
  static cxo::shared_array<int, 32> first, second;
  second[me()] = 0;
  first.data()[me() + bug] = 1;
}
// CHECK: memory.cpp:[[@LINE-2]]: error: memcheck: write of 4 bytes at offset 128 of the shared variable 'first', which has 128 bytes

[[cxo::kernel]] void dynamic_overrun(bool) { cxo::dynamic_shared<int>().data()[me()] = 1; }
// CHECK: memory.cpp:[[@LINE-1]]: error: memcheck: write of 4 bytes at offset 32 of dynamic shared memory, which has 32 bytes

[[cxo::kernel, cxo::cluster_dims(2)]] void early_visit(bool bug, slice<int>) {
  static cxo::shared_array<int, 1> inbox;
  if (!bug)
    cxo::cluster::sync();
  *cxo::cluster::map_shared(&inbox[0], my_block() ^ 1) = 1;
  cxo::cluster::sync();
}
// CHECK: memory.cpp:[[@LINE-3]]: error: memcheck: write {{.*}} 'inbox' in a block that has not started

[[cxo::kernel]] void local_overrun(bool bug, slice<int> data) {
  int window[4] = {};
  for (int i = 0; i < 4 + bug; ++i)
    window[i] = data[i];
  data[0] = window[data[1]];
}
// CHECK: memory.cpp:[[@LINE-3]]: error: memcheck: write of 4 bytes at offset 16 of a local variable, which has 16 bytes

[[cxo::kernel]] void variable_length(bool bug, slice<int> data) {
  const int size = 4 + data[0];
  auto *window = static_cast<int *>(__builtin_alloca(size * sizeof(int)));
  for (int i = 0; i < size + bug; ++i)
    window[i] = i;
  data[0] = window[data[1]];
}
// CHECK: memory.cpp:[[@LINE-3]]: error: memcheck: write of 4 bytes at offset 16 of a local variable, which has 16 bytes

[[cxo::kernel]] void misaligned_local(bool bug, slice<int> data) {
  alignas(int) char bytes[16] = {};
  const int *word = reinterpret_cast<int *>(bytes + data[1] + (bug ? 2 : 4));
  data[0] = *word;
}
// CHECK: memory.cpp:[[@LINE-2]]: error: memcheck: read of 4 bytes of a local variable is not aligned to 4 bytes

[[gnu::noinline]] void clear(int *values, int count) {
  std::memset(values, 0, count * sizeof(int));
}
// CHECK: memory.cpp:[[@LINE-2]]: error: memcheck: write of {{[0-9]+}} bytes starts in a local variable and ends outside the thread's stack

[[cxo::kernel]] void negative_count(bool bug, slice<int> data) {
  int window[4];
  clear(window, bug ? -1 : 4);
  data[0] = window[data[1]];
}

int first_letter = 1;

// No bug: the optimiser must not mix up a copy and its source, nor a check count as an escape.
[[cxo::kernel]] void local_copies(bool, slice<int> data) {
  unsigned char letters[] = "abcdefghijklmnopqrstuvwxyz";
  letters[first_letter] = 'A';
  data[0] = letters[data[1]];
}

[[cxo::kernel]] void lent_local(bool bug, slice<int> data) {
  static cxo::shared_array<int *, 2> addresses;
  int own = 1;
  addresses[me()] = &own;
  cxo::block::sync();
  data[me()] = *addresses[me() ^ bug];
  cxo::block::sync();
}
// CHECK: memory.cpp:[[@LINE-3]]: error: memcheck: read {{.*}} another thread's local variable

constexpr int primes[] = {2, 3, 5, 7};

[[cxo::kernel]] void table_overrun(bool bug, slice<int> data) { data[me()] = primes[me() + bug]; }
// CHECK: memory.cpp:[[@LINE-1]]: error: memcheck: read of 4 bytes at offset 16 of the constant 'primes', which has 16 bytes

[[cxo::kernel]] void constant_write(bool bug, slice<int> data) {
  *(bug ? const_cast<int *>(primes) : data.data()) = 1;
}
// CHECK: memory.cpp:[[@LINE-2]]: error: memcheck: write {{.*}} 'primes', which is read-only

[[cxo::kernel]] void heap_overrun(bool bug, slice<int>) {
  char *text = new char[5];
  text[4 + bug] = 0;
  delete[] text;
}
// CHECK: memory.cpp:[[@LINE-3]]: error: memcheck: write of 1 byte at offset 5 of a block of the device heap, which has 5 bytes
// CHECK: memory.cpp:[[@LINE-5]]: note: it was allocated here

[[cxo::kernel]] void heap_underrun(bool bug, slice<int>) {
  int *values = static_cast<int *>(std::malloc(16));
  values[-bug] = 0;
  std::free(values);
}
// CHECK: memory.cpp:[[@LINE-3]]: error: memcheck: write of 4 bytes at offset -4 of a block of the device heap

[[cxo::kernel]] void stale_element(bool bug, slice<int> data) {
  std::vector<int> values(1, 3);
  const int *first = values.data();
  values.resize(bug ? 100 : 1);
  data[0] = *first;
}
// CHECK: memory.cpp:[[@LINE-2]]: error: memcheck: read {{.*}} device heap, which has been freed
// CHECK: memory.cpp:[[@LINE-4]]: note: it was freed here
// CHECK: memory.cpp:[[@LINE-7]]: note: it was allocated here

[[cxo::kernel]] void double_free(bool bug, slice<int>) {
  int *value = new int;
  if (bug)
    delete value;
  delete value;
}
// CHECK: memory.cpp:[[@LINE-2]]: error: memcheck: a block of the device heap is freed twice
// CHECK: memory.cpp:[[@LINE-4]]: note: it was freed here

[[cxo::kernel]] void wrong_free(bool bug, slice<int> data) { std::free(bug ? &data[0] : nullptr); }
// CHECK: memory.cpp:[[@LINE-1]]: error: memcheck: the pointer that is freed here is not one that the device heap gave

// CHECK: cxo: the sanitizer found 25 errors

int main(int argc, char **) {
  Planted test(argc);
  auto data = test.zeros(50), other = test.zeros(50);
  test.run<off_by_one>(shape(2, 32), data, 50U);
  test.on_zeros<before_start>(1, 1);
  test.run<into_another>(shape(1, 1), data, other.data() - data.data());
  test.on_zeros<long_copy>(1, 1);
  test.on_zeros<unterminated>(1, 1);

  int *const stale = other.data();
  if (test.bug)
    other = test.zeros(50);
  test.run<freed_buffer>(shape(1, 1), stale);
  std::vector<int> on_heap(1);
  int on_stack = 0;
  test.run<host_heap>(shape(1, 1), test.bug ? on_heap.data() : data.data());
  test.run<host_stack>(shape(1, 1), test.bug ? &on_stack : data.data());

  test.on_zeros<null_pointer>(1, 1);
  test.on_zeros<misaligned>(1, 1);
  test.on_zeros<shared_overrun>(1, 32);
  test.run<dynamic_overrun>({.grid = {1}, .block = {32}, .shared_bytes = test.bug ? 32U : 128U});
  test.on_zeros<early_visit>(2, 1);
  test.on_zeros<local_overrun>(1, 1);
  test.on_zeros<variable_length>(1, 1);
  test.on_zeros<misaligned_local>(1, 1);
  test.on_zeros<negative_count>(1, 1);
  std::sscanf("2", "%d", &first_letter); // NOLINT(bugprone-unchecked-*)
  test.on_zeros<local_copies>(1, 1);
  test.on_zeros<lent_local>(1, 2);
  test.on_zeros<table_overrun>(1, 4);
  test.on_zeros<constant_write>(1, 1);
  test.on_zeros<heap_overrun>(1, 1);
  test.on_zeros<heap_underrun>(1, 1);
  test.on_zeros<stale_element>(1, 1);
  test.on_zeros<double_free>(1, 1);
  test.on_zeros<wrong_free>(1, 1);
}
