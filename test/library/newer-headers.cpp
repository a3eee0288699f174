// What libstdc++ 13's headers call, whichever release built the device library.
// RUN: %cxx -O2 %s -o %t && %run %t
#include <cxo/cxo.hpp>

#include <string>

void replace_cold(void *, char *, std::size_t, const char *, std::size_t, std::size_t) asm(
    "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm");

// Each thread replaces one part of a text with another part of it.
[[cxo::kernel]] void check(cxo::slice<int> wrong) {
  const std::size_t i = cxo::thread::index_1d(), size = 7;
  const std::size_t at = i % 8, old = i / 8 % 8, from = i / 64 % 8, count = i / 512;
  if (at + old > size || from + count > size)
    return;
  const std::string_view original = "abcdefg";
  char text[16] = "abcdefg";
  replace_cold(nullptr, text + at, old, text + from, count, size - at - old);
  const std::string_view found(text, size - old + count);
  if (found.substr(0, at) != original.substr(0, at) ||
      found.substr(at, count) != original.substr(from, count) ||
      found.substr(at + count) != original.substr(at + old))
    wrong[0] = 1;
}

int main() {
  cxo::stream stream;
  auto wrong = cxo::buffer<int>::zeroed(stream, 1);
  cxo::launch<check>(stream, cxo::launch_config::for_elements(4096), wrong);
  return wrong.to_vector(stream)[0];
}
