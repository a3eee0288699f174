// What ../baselines/baseline.h gives the CUDA programs, for their ports: the same data, timing and
// checks under the same names. Inputs are made on the device and compared on all of the host's
// cores.
#pragma once

#include <cxo/copy.hpp>
#include <cxo/cxo.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <type_traits>
#include <vector>

using std::size_t, std::uint8_t, std::uint32_t, std::uint64_t;

// A static one makes `run` part of the program, under that name.
struct Port {
  Port(const char *name, int (*run)());
};

cxo::stream &stream();

constexpr unsigned ceil_div(size_t a, size_t b) { return unsigned((a + b - 1) / b); }

// Calls part(first, last) at once for ranges that together are 0 to `count`.
void on_all_cores(size_t count, const std::function<void(size_t, size_t)> &part);

// Host memory that lasts until the next call. Fresh pages would cost more than a download.
void *scratch(size_t bytes);

// Hashes a counter, giving the same sequence on every platform. Each index starts 16 draws on.
class Random {
public:
  explicit Random(uint64_t seed, uint64_t index = 0) : counter_((seed << 48) + index * 16) {}

  uint32_t bits() {
    uint64_t x = ++counter_ * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 32) * 0xd1342543de82ef95;
    x = (x ^ x >> 29) * 0xd1342543de82ef95;
    return uint32_t(x >> 32);
  }
  int uniform(int lo, int hi) { return lo + int(bits() * uint64_t(hi - lo + 1) >> 32); }
  float uniform(float lo, float hi) {
    const float unit = (bits() >> 8 | 1) * 0x1p-24f;
    // The device must round the product, as the host does, and not fuse it with the sum.
    return lo + (cxo::target::is_device() ? std::fma(hi - lo, unit, 0.0f) : (hi - lo) * unit);
  }

private:
  uint64_t counter_;
};

// A read-only array whose elements the host and the device compute on demand.
template <class Make> struct RandomArray {
  size_t count;
  uint64_t seed;
  Make make;

  size_t size() const { return count; }
  auto operator[](size_t i) const {
    Random random(seed, i);
    return make(random);
  }
  auto to_vector() const {
    std::vector<decltype((*this)[0])> values(count);
    for (size_t i = 0; i < count; ++i)
      values[i] = (*this)[i];
    return values;
  }
};

template <class Make> RandomArray<Make> random_array(size_t n, uint64_t seed, Make make) {
  return {n, seed, make};
}

template <class T> auto random_array(size_t n, uint64_t seed, T lo, T hi) {
  return random_array(n, seed, [=](Random &random) { return random.uniform(lo, hi); });
}

void fill_bytes(void *device, uint8_t value, size_t bytes);

template <class T> class DeviceVector {
public:
  // Elements start with every bit set (NaN or -1), so unwritten outputs show up in checks.
  explicit DeviceVector(size_t size) : buffer_(cxo::buffer<T>::uninitialized(stream(), size)) {
    fill_bytes(buffer_.data(), 0xff, size * sizeof(T));
  }
  explicit DeviceVector(const std::vector<T> &source)
      : buffer_(cxo::buffer<T>::from_host(stream(), source)) {}
  template <class Make>
  explicit DeviceVector(const RandomArray<Make> &source) : DeviceVector(source.size()) {
    assign(source);
  }

  template <class Make> void assign(RandomArray<Make> source) {
    const auto generate = [source](cxo::disjoint_slice<T> all) {
      auto i = cxo::thread::index_1d();
      if (T *element = all.get(i))
        *element = source[i];
    };
    cxo::launch(stream(), cxo::launch_config::for_elements(size()), generate, buffer_);
  }

  cxo::slice<T> view() { return buffer_; }
  size_t size() const { return buffer_.size(); }
  void zero() { fill_bytes(buffer_.data(), 0, size() * sizeof(T)); }
  void copy_from(const DeviceVector &other) { cxo::copy(stream(), other.buffer_, buffer_); }
  std::vector<T> to_host() const { return buffer_.to_vector(stream()); }

  // The elements, in `scratch`.
  std::span<const T> download() const {
    const std::span<T> host(static_cast<T *>(scratch(size() * sizeof(T))), size());
    buffer_.copy_to(stream(), host);
    return host;
  }

  // Whether test(index, element) holds throughout.
  template <class Test> bool all_of(Test test) const {
    const std::span<const T> host = download();
    std::atomic<bool> holds = true;
    on_all_cores(size(), [&](size_t first, size_t last) {
      for (size_t i = first; i < last; ++i)
        if (!test(i, host[i]))
          holds = false;
    });
    return holds;
  }

private:
  cxo::buffer<T> buffer_;
};

// Median of 21 timed calls of launch() after a warm-up. reset() runs untimed before each call.
float median_ms(const std::function<void()> &reset, const std::function<void()> &launch);

inline float median_ms(const std::function<void()> &launch) {
  return median_ms([] {}, launch);
}

// How closely results must agree with the reference. The default is every element, exactly.
struct Check {
  double abs = 0, rel = 0;   // allowed error: abs + rel * |reference|
  size_t samples = SIZE_MAX; // elements compared, spread from the first to the last
  size_t outliers = 0;       // samples that may differ, where rounding can flip a branch

  bool accepts(double got, double want) const {
    return std::abs(got - want) <= abs + rel * std::abs(want);
  }
};

// The elements of `size` that the baselines compare. Empty if that is all of them.
std::vector<size_t> sample(size_t size, size_t samples);
// Adds to the hash of results that `report` prints.
void digest(std::span<const std::byte> result);
void print_mismatch(size_t index, double got, double want);

// Compares element i with reference(i). A NaN anywhere fails, whether sampled or not.
template <class T, class Reference>
bool matches(const DeviceVector<T> &output, Check check, Reference reference) {
  const std::span<const T> host = output.download();
  digest(std::as_bytes(host));
  std::atomic<size_t> outliers = 0;
  std::atomic<bool> ok = true;
  const auto compare = [&](size_t i) {
    const double got = host[i], want = reference(i);
    if (check.accepts(got, want) || (!std::isnan(got - want) && outliers++ < check.outliers))
      return;
    if (ok.exchange(false))
      print_mismatch(i, got, want);
  };

  const std::vector<size_t> chosen = sample(host.size(), check.samples);
  on_all_cores(host.size(), [&](size_t first, size_t last) {
    for (size_t i = first; i < last && ok; ++i)
      if (chosen.empty() || std::isnan(double(host[i])))
        compare(i);
  });
  on_all_cores(chosen.size(), [&](size_t first, size_t last) {
    for (size_t k = first; k < last && ok; ++k)
      compare(chosen[k]);
  });
  return ok;
}

// Prints the result line and returns the exit status.
int report(const char *name, float ms, bool ok);
