// A kernel's first launch loads its module and may size the stack and the heap. None of that spoils
// a graph that is being captured, by cxo or by another library.
// REQUIRES: gpu
// RUN: %cxx -O1 %s -o %t
// RUN: %run CXO_DEVICE=cuda %t ours | FileCheck %s
// RUN: %run CXO_DEVICE=cuda %t theirs | FileCheck %s
// CHECK: results: 110 20.
#include "Inputs/report.hpp"

#include <cxo/async.hpp>
#include <cxo/host_buffer.hpp>

#include <cstdlib>
#include <string_view>
#include <vector>

#include <dlfcn.h>

int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

[[cxo::kernel]] void recurse(cxo::slice<int> out, int n) { out[0] += fibonacci(n); }

[[cxo::kernel]] void allocate(cxo::slice<int> out, int n) {
  for (const int each : std::vector<int>(n, 1))
    out[1] += each;
}

template <class... Arguments> void driver(const char *name, Arguments... arguments) {
  void *function = ::dlsym(::dlopen("libcuda.so.1", RTLD_LAZY), name);
  if (const int status = reinterpret_cast<int (*)(Arguments...)>(function)(arguments...)) {
    std::printf("%s failed with %d\n", name, status);
    std::exit(1);
  }
}

int main(int, char **argv) {
  const cxo::device gpu;
  cxo::stream s;
  auto out = cxo::buffer<int>::from_host(s, {0, 0});
  auto dropped = cxo::buffer<int>::from_host(s, {0});
  const auto work = [&](cxo::stream &on) {
    cxo::launch<allocate>(on, {}, out, 10);
    cxo::launch<recurse>(on, {}, out, 10);
    dropped = {};
    (void)cxo::managed_buffer<int>::uninitialized(gpu, 1);
    (void)cxo::pinned_buffer<char>::uninitialized(gpu, 65 << 20);
  };

  if (std::string_view(argv[1]) == "ours") {
    const cxo::graph g(cxo::on_stream(work));
    (g.replay() >> g.replay()).sync();
  } else {
    constexpr int global_mode = 0;
    CUstream_st *handle = s.native_handle();
    void *graph = nullptr, *executable = nullptr;
    driver("cuStreamBeginCapture_v2", handle, global_mode);
    {
      cxo::stream borrowed = cxo::stream::borrow(gpu, handle);
      work(borrowed);
    }
    driver("cuStreamEndCapture", handle, &graph);
    driver("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);
    driver("cuGraphLaunch", executable, handle);
    driver("cuGraphLaunch", executable, handle);
  }
  show("results", s, out);
}
