// A bad address on the CPU device names its kernel, and still ends the program by the signal.
// DEFINE: %{crash} = env CXO_DEVICE=cpu %S/../driver/Inputs/exits
// RUN: %cxx --offload-arch=cpu -O2 %s -o %t
// RUN: %{crash} 139 %t loop | FileCheck %s --check-prefix=LOOP --implicit-check-not=cxo:
// RUN: %{crash} 139 %t waits | FileCheck %s --check-prefix=WAITS
// RUN: %{crash} 139 %t wild | FileCheck %s --check-prefix=WILD
//
// Other crashes, and programs with a handler from before or after the first launch, are left alone.
// RUN: %{crash} 139 %t host | FileCheck %s --implicit-check-not=cxo:
// RUN: %{crash} 139 %t sent | FileCheck %s --implicit-check-not=cxo:
// RUN: %{crash} 7 %t early | FileCheck %s --implicit-check-not=cxo:
// RUN: %{crash} 7 %t late | FileCheck %s --implicit-check-not=cxo:
#include <cxo/cxo.hpp>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <sys/resource.h>

[[cxo::kernel]] void store(int *address) { *address = 1; }
// LOOP: cxo: error: kernel 'store' crashed on the CPU device: bad address 0x0
// LOOP-NEXT: cxo: note: 'cxo sanitize' checks each access
// WILD: cxo: error: kernel 'store' crashed on the CPU device: bad address{{$}}

[[cxo::kernel]] void store_later(int *address) {
  cxo::block::sync();
  if (cxo::block::rank() == 2 && cxo::thread::rank() == 37)
    address[4] = 1;
}
// WAITS: cxo: error: kernel 'store_later' crashed on the CPU device in block (2, 0, 0), thread (37, 0, 0): bad address 0x10

int main(int, char **argv) {
  const rlimit no_core = {};
  setrlimit(RLIMIT_CORE, &no_core);
  const std::string_view mode = argv[1];
  const auto leave = [](int) { std::_Exit(7); };
  if (mode == "early")
    std::signal(SIGSEGV, leave);

  cxo::stream stream;
  auto good = cxo::buffer<int>::zeroed(stream, 1);
  cxo::launch<store>(stream, {.grid = {1}, .block = {1}}, good);
  // CHECK: stored 1
  std::fprintf(stderr, "stored %d\n", good.to_vector(stream)[0]);

  int *const volatile bad = reinterpret_cast<int *>(std::uintptr_t{mode == "wild"} << 62);
  if (mode == "late")
    std::signal(SIGSEGV, leave);
  if (mode == "host")
    *bad = 1;
  else if (mode == "sent")
    std::raise(SIGSEGV);
  else if (mode == "waits")
    cxo::launch<store_later>(stream, {.grid = {4}, .block = {64}}, +bad);
  else
    cxo::launch<store>(stream, {.grid = {4096}, .block = {64}}, +bad);
  stream.sync();
}
