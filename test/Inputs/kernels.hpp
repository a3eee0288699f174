// Runs ordinary functions in kernels, for the compiler's tests.
#pragma once

#include <cxo/cxo.hpp>

#include <cstdio>

using number = unsigned long long;

template <auto Function> [[cxo::kernel]] void call_each(number *results) {
  const unsigned thread = cxo::thread::id().x;
  results[thread] = static_cast<number>(Function(thread));
}

// Prints what `Function(0)` returns in a kernel, or the error.
template <auto Function> void show(const char *label) {
  static cxo::stream stream;
  try {
    auto result = cxo::buffer<number>::zeroed(stream, 1);
    cxo::launch<call_each<Function>>(stream, {}, result);
    const auto value = static_cast<long long>(result.to_vector(stream)[0]);
    std::printf("%s: %lld.\n", label, value);
  } catch (const cxo::error &thrown) {
    std::printf("%s: %s.\n", label, thrown.what());
  }
  std::fflush(stdout);
}

constexpr unsigned compared_threads = 64;

// Whether `Function` gives the host's results for 0 to 63. Prints the first that differs.
template <auto Function> bool agrees() {
  cxo::stream stream;
  auto results = cxo::buffer<number>::zeroed(stream, compared_threads);
  cxo::launch<call_each<Function>>(stream, {.block = {compared_threads}}, results);
  unsigned thread = 0;
  for (const number found : results.to_vector(stream)) {
    if (const auto wanted = static_cast<number>(Function(thread)); found != wanted) {
      std::printf("%s: %u gives %llu, not %llu\n", __PRETTY_FUNCTION__, thread, found, wanted);
      return false;
    }
    ++thread;
  }
  return true;
}

// Whether `Property` is true of 0 to 63, on the host and in a kernel.
template <auto Property> bool holds_on_both() {
  for (unsigned thread = 0; thread < compared_threads; ++thread) {
    if (!Property(thread)) {
      std::printf("%s: false of %u on the host\n", __PRETTY_FUNCTION__, thread);
      return false;
    }
  }
  return agrees<Property>();
}

// An exit status: the number of functions that disagree with the host.
template <auto... Functions> int disagreements() { return (!agrees<Functions>() + ...); }
