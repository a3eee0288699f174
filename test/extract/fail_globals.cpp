// A kernel that might see another value than the host is refused, each use in the same run.
// RUN: %cxx -c %s -o %t -Xclang -verify -Xclang -verify-ignore-unexpected=note
#include <cxo/device_variable.hpp>
#include <cxo/shared.hpp>

int changed;
struct cache {
  mutable int hits;
};
const cache with_mutable = {};
thread_local int per_thread;
int *const owned = new int(1);
int (*handler)();

struct box {
  int *inside = new int(1);
  box() = default;
  box(const box &);
  int &contents() const { return *inside; } // expected-error {{'leaky', a host variable that the}}
};
const box leaky;

int scale = 2;
struct scaled {
  const int *value = new int(scale);
  const scaled *self = this;
};
const scaled built_late;

extern const scaled declared_first;
extern const int early = *declared_first.value;
const scaled declared_first;

cxo::device_global<int> counter;
cxo::device_global<int> *const counters[] = {&counter, nullptr};
cxo::shared_array<int, 1> tile;
cxo::shared_array<int, 1> *const tiles[] = {&tile, nullptr};

[[cxo::kernel]] void uses(int *out) {
  out[0] = changed;           // expected-error {{'changed', a host variable that the program}}
  out[1] = with_mutable.hits; // expected-error {{'with_mutable', a host variable that the program}}
  out[2] = per_thread;        // expected-error {{'per_thread', which is thread_local}}
  out[3] = *owned;            // expected-error {{'owned', a host variable that the program}}
  out[4] = handler();         // expected-error {{'handler', which holds host addresses and may}}
  out[5] = leaky.contents();
  out[6] = *declared_first.value; // expected-error {{holds host addresses once it is initialised}}
  out[7] = *counters[*out];       // expected-error {{'counter', through a constant that holds its}}
  out[8] = (*tiles[*out])[0];     // expected-error {{cannot hold the address of 'tile'}}
}

// expected-error@+1 {{'built_late', which is built from 'scale': that may have changed}}
[[cxo::kernel]] void builds(int *out) { *out = *built_late.value; }

int count() {
  static int calls;
  return ++calls; // expected-error {{'calls', a static that host code changes too}}
}

int first_seen(int value) {
  static const int first = value; // expected-error {{keeps a value from the first call}}
  return first;                   // expected-error {{keeps a value from the first call}}
}

int late() {
  static const int copy = scale; // expected-error {{'copy', which is built from 'scale'}}
  return copy;
}

char next_letter() {
  static const char *cursor = "text";
  return *cursor++; // expected-error {{'cursor', a static that starts with addresses}}
}

[[cxo::kernel]] void statics(int *out) {
  *out = count() + first_seen(*out) + late() + next_letter();
}

int main() { changed = with_mutable.hits = *owned = leaky.contents() = count() + first_seen(1); }

// As with <cuda_runtime.h>, which defines __constant__ and __device__ as nothing.
extern "C" int cudaMemcpyToSymbolAsync(const void *symbol, const void *from, unsigned long size);
extern "C" int cudaGetSymbolAddress(void **address, const void *symbol);
template <class T> int to_symbol(const T &symbol, const void *from) {
  return cudaMemcpyToSymbolAsync(&symbol, from, sizeof(T));
}
float weights[4], source[4], located;
void fill(void **address) {
  to_symbol(weights, source);
  cudaGetSymbolAddress(address, &located);
}
[[cxo::kernel]] void half_ported(float *out) {
  out[0] = weights[1]; // expected-error {{'weights', a host variable that the program changes}}
  out[1] = located;    // expected-error {{'located', a host variable that the program changes}}
  out[2] = source[1];
}
