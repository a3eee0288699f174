// Everyday C++ that one compiler may handle worse than the other. Both programs run the same text,
// and check each result against what that text gives on the host.
#pragma once

#include "timing.hpp"

#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

constexpr int floats = 1 << 24, block = 256, row_count = 16, row_length = floats / row_count;

template <int N> struct alignas(16) record {
  float at[N];
};

// Thread `i` of an idiom writes `width` floats. `rows` points at the rows of `in`.

template <int N> struct gather_records {
  static constexpr const char *name = N == 4 ? "gather 16 bytes" : "gather 128 bytes";
  static constexpr int width = N;
  ANYWHERE static void step(int i, int n, const float *in, const float *const *, float *out) {
    reinterpret_cast<record<N> *>(out)[i] = reinterpret_cast<const record<N> *>(in)[(i ^ 5) % n];
  }
};

struct record_or_default {
  static constexpr const char *name = "record or default";
  static constexpr int width = 4;
  ANYWHERE static void step(int i, int n, const float *in, const float *const *, float *out) {
    const auto *records = reinterpret_cast<const record<4> *>(in);
    const record<4> edge = {{float(i % 3), 1, 2, 3}};
    record<4> sum = {};
    for (int j = i; j < i + 4 * block; j += block) {
      const record<4> next = j < n ? records[j] : edge;
      for (int k = 0; k < 4; ++k)
        sum.at[k] += next.at[k];
    }
    reinterpret_cast<record<4> *>(out)[i] = sum;
  }
};

struct strided_sum {
  static constexpr const char *name = "strided sum";
  static constexpr int width = 1, threads = 1 << 16;
  ANYWHERE static void step(int i, int n, const float *in, const float *const *, float *out) {
    float sum = 0;
    for (int j = i; j < floats; j += n)
      sum += in[j];
    out[i] = sum;
  }
};

struct sum_of_rows {
  static constexpr const char *name = "rows by pointer";
  static constexpr int width = 1, threads = row_length;
  ANYWHERE static void step(int i, int, const float *, const float *const *rows, float *out) {
    float sum = 0;
    for (int row = 0; row < row_count; ++row)
      sum += rows[row][i];
    out[i] = sum;
  }
};

template <class Real> struct harmonics {
  static constexpr const char *name = sizeof(Real) == 4 ? "sine and cosine" : "the same in double";
  static constexpr int width = 1, threads = 1 << 20;
  ANYWHERE static void step(int i, int, const float *in, const float *const *, float *out) {
    Real sum = 0;
    for (int k = 1; k <= 16; ++k) {
      const Real angle = Real(in[i]) * Real(k);
      sum += std::sin(angle) - 2 * std::cos(angle);
    }
    out[i] = float(sum);
  }
};

template <class Idiom> constexpr int threads_of() {
  if constexpr (requires { Idiom::threads; })
    return Idiom::threads;
  else
    return floats / Idiom::width;
}

inline std::vector<float> random_input() {
  std::minstd_rand engine(1);
  std::vector<float> values(floats);
  for (float &value : values)
    value = float(engine()) * 0x1p-30f - 1;
  return values;
}

inline std::vector<const float *> rows_of(const float *in) {
  std::vector<const float *> rows;
  for (int row = 0; row < row_count; ++row)
    rows.push_back(in + row * row_length);
  return rows;
}

/// Prints the time if every result is right.
template <class Idiom>
bool report(const char *contender, double milliseconds, const std::vector<float> &in,
            const std::vector<float> &found) {
  constexpr int n = threads_of<Idiom>();
  std::vector<float> wanted(n * Idiom::width);
  const std::vector<const float *> rows = rows_of(in.data());
  for (int i = 0; i < n; ++i)
    Idiom::step(i, n, in.data(), rows.data(), wanted.data());
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (!(std::abs(found[i] - wanted[i]) <= 1e-4f)) {
      std::fprintf(stderr, "%s: element %zu is %g, expected %g\n", Idiom::name, i, found[i],
                   wanted[i]);
      return false;
    }
  }
  std::printf("%s | %s | %.5f\n", Idiom::name, contender, milliseconds);
  return true;
}

/// Calls `measure` with each idiom until one is wrong. Returns the exit status.
template <class Measure> int measure_all(Measure measure) {
  return !(measure(gather_records<4>()) && measure(gather_records<32>()) &&
           measure(record_or_default()) && measure(strided_sum()) && measure(sum_of_rows()) &&
           measure(harmonics<float>()) && measure(harmonics<double>()));
}
