// The tile examples' kernels, as a shared library for compare.py. They run on the default stream.
#include "examples/tile_add/add.hpp"
#include "examples/tile_attention/attention.hpp"
#include "examples/tile_gemm/gemm.hpp"
#include "examples/tile_softmax/softmax.hpp"

#include <cxo/device.hpp>

#include <cstddef>

namespace {

cxo::stream &stream() {
  static cxo::stream legacy = cxo::stream::borrow(cxo::device::cuda(), nullptr);
  return legacy;
}

template <class T, class... Extents> auto view(T *data, Extents... extents) {
  return cxo::tensor_view<T, sizeof...(Extents)>(
      cxo::slice<T>(data, (std::size_t{1} * ... * extents)), {extents...});
}

} // namespace

using cxo::half;

extern "C" void run_add(const float *a, const float *b, float *c, int n) {
  cxo::launch<add>(stream(), view(a, n), view(b, n), view(c, n));
}

extern "C" void run_softmax(const float *x, float *y, int rows, int cols) {
  cxo::launch<softmax<1, 4096>>(stream(), view(x, rows, cols), view(y, rows, cols));
}

extern "C" void run_gemm(const half *a, const half *b, half *c, int n) {
  cxo::launch<gemm<128, 128, 64>>(stream(), view(a, n, n), view(b, n, n),
                                  ct::grouped(view(c, n, n), 8));
}

extern "C" void run_attention(const half *q, const half *k, const half *v, half *out, int heads,
                              int length, int depth, float scale) {
  const auto whole = [&](auto *data) { return view(data, heads, length, depth); };
  cxo::launch<causal_attention<64, 64, 128>>(stream(), whole(q), whole(k), whole(v), whole(out),
                                             scale);
}

extern "C" void finish() { stream().sync(); }
