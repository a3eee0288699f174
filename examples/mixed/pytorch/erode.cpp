// A kernel on PyTorch's memory and stream, behind a C function for ctypes.
#include <cxo/cxo.hpp>

#include <algorithm>
#include <exception>
#include <string>

// Each element becomes the least of itself and its neighbours.
[[cxo::kernel]] void least_of_three(cxo::slice<const float> in, cxo::disjoint_slice<float> out) {
  const auto i = cxo::thread::index_1d();
  if (float *slot = out.get(i))
    *slot = std::min({in[i > 0 ? i - 1 : 0], in[i], in[std::min(i + 1, in.size() - 1)]});
}

// Returns null, or what went wrong. A negative `gpu` means tensors in the host's memory.
extern "C" const char *erode(int gpu, CUstream_st *handle, const float *in, float *out,
                             std::size_t count) {
  thread_local std::string problem;
  try {
    cxo::stream stream = gpu < 0 ? cxo::stream(cxo::device::cpu())
                                 : cxo::stream::borrow(cxo::device::cuda(gpu), handle);
    cxo::launch<least_of_three>(stream, cxo::launch_config::for_elements(count),
                                cxo::slice<const float>(in, count), cxo::slice<float>(out, count));
    if (gpu < 0)
      stream.sync();
    return nullptr;
  } catch (const std::exception &error) {
    problem = error.what();
    return problem.c_str();
  }
}
