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

// Whether `Function` gives the host's results for 0 to 63. Prints the first that differs.
template <auto Function> bool agrees() {
  constexpr unsigned threads = 64;
  cxo::stream stream;
  auto results = cxo::buffer<number>::zeroed(stream, threads);
  cxo::launch<call_each<Function>>(stream, {.block = {threads}}, results);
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

// An exit status: the number of functions that disagree with the host.
template <auto... Functions> int disagreements() { return (!agrees<Functions>() + ...); }
