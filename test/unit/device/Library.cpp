#include "Library.h"

#include <dlfcn.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace cxo::test {
namespace {

void *open(const char *Path) {
  if (void *Library = dlopen(Path, RTLD_LAZY | RTLD_LOCAL))
    return Library;
  throw std::runtime_error(dlerror());
}

} // namespace

void *deviceSymbol(const std::string &Name) {
  static void *const Library = open(CXO_DEVICE_FOR_HOST);
  if (void *Symbol = dlsym(Library, Name.c_str()))
    return Symbol;
  throw std::runtime_error("the device library lacks " + Name);
}

void *hostSymbol(const std::string &Name) {
  for (void *Library : {static_cast<void *>(RTLD_DEFAULT), open("libgcc_s.so.1")})
    if (void *Symbol = dlsym(Library, Name.c_str()))
      return Symbol;
  throw std::runtime_error("the host lacks " + Name);
}

std::vector<std::string> &printed() {
  static std::vector<std::string> Pieces;
  return Pieces;
}

std::string show(long double X) {
  char Text[64];
  std::snprintf(Text, sizeof(Text), "%La (%Lg)", X, X);
  return Text;
}

} // namespace cxo::test

// What the compiler and the runtime give the library on a device.
extern "C" {

int *__cxo_errno() { return &errno; }
void *__cxo_heap_allocate(std::size_t Bytes) { return Bytes > 1 << 24 ? nullptr : malloc(Bytes); }
void __cxo_heap_free(void *Memory) { free(Memory); }
void __cxo_write_stdout(const char *Text) { cxo::test::printed().emplace_back(Text); }

void __cxo_fault(unsigned, const char *Text, std::uint64_t A, std::uint64_t) {
  std::fprintf(stderr, "fault: %s, %lu\n", Text ? Text : "no text", A);
  std::_Exit(1);
}
}
