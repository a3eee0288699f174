// Concurrent batches through a small network: relu((batch * w0) * w1).
//
// The weights are uploaded once and shared. Each batch is a pipeline of its own, on its own stream,
// and the host waits only for the last results.
#include <cxo/async.hpp>
#include <cxo/cxo.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <utility>
#include <vector>

constexpr std::size_t width = 64, batch_rows = 48, batch_count = 8;

[[cxo::kernel]] void gemm(cxo::matrix_view<const float, width> a,
                          cxo::matrix_view<const float, width> b,
                          cxo::disjoint_slice<float, cxo::planar<width>> c) {
  auto i = cxo::thread::index_2d();
  if (float *out = c.get(i)) {
    float sum = 0;
    for (std::size_t k = 0; k < width; ++k)
      sum += a(i.row(), k) * b(k, i.col());
    *out = sum;
  }
}

[[cxo::kernel]] void matvec(cxo::matrix_view<const float, width> m, cxo::slice<const float> v,
                            cxo::disjoint_slice<float> products) {
  auto i = cxo::thread::index_1d();
  if (float *out = products.get(i)) {
    float sum = 0;
    for (std::size_t k = 0; k < width; ++k)
      sum += m(i, k) * v[k];
    *out = sum;
  }
}

[[cxo::kernel]] void relu(cxo::disjoint_slice<float> values) {
  if (float *value = values.get(cxo::thread::index_1d()))
    *value = std::max(*value, 0.0f);
}

using floats = cxo::buffer<float>;

struct network {
  cxo::shared_operation<floats> w0, w1;

  cxo::operation<std::vector<float>> forward(const std::vector<float> &batch) const {
    const std::size_t rows = batch.size() / width;
    return cxo::when_all(w0.use(), w1.use(), floats::from_host(batch),
                         floats::uninitialized(rows * width), floats::uninitialized(rows))
        .let_value([rows](const floats &first, const floats &second, const floats &input,
                          floats &hidden, floats &output) {
          const auto per_row = cxo::launch_config::for_elements(rows);
          return cxo::launch<gemm>(cxo::launch_config::for_matrix(rows, width), input, first,
                                   hidden) >>
                 cxo::launch<matvec>(per_row, hidden, second, output) >>
                 cxo::launch<relu>(per_row, output) >> output.to_vector();
        });
  }
};

// Values from -0.5 to 0.5.
std::vector<float> make_values(std::size_t count, unsigned seed) {
  std::vector<float> values(count);
  for (float &value : values) {
    seed = seed * 1664525 + 1013904223;
    value = static_cast<float>(seed >> 8) / (1 << 24) - 0.5f;
  }
  return values;
}

int main() {
  const std::vector<float> w0 = make_values(width * width, 1), w1 = make_values(width, 2);
  const network model = {floats::from_host(w0).split(), floats::from_host(w1).split()};

  std::vector<std::vector<float>> batches;
  std::vector<cxo::operation<std::vector<float>>> passes;
  for (unsigned b = 0; b < batch_count; ++b) {
    batches.push_back(make_values(batch_rows * width, 100 + b));
    passes.push_back(model.forward(batches.back()));
  }
  // Nothing has run until here.
  const std::vector<std::vector<float>> outputs = cxo::when_all(std::move(passes)).sync();

  for (std::size_t b = 0; b < batch_count; ++b) {
    for (std::size_t row = 0; row < batch_rows; ++row) {
      double sum = 0;
      for (std::size_t k = 0; k < width; ++k)
        for (std::size_t col = 0; col < width; ++col)
          sum += double{batches[b][row * width + k]} * w0[k * width + col] * w1[col];
      if (!(std::abs(outputs[b][row] - std::max(sum, 0.0)) < 1e-4)) {
        std::printf("async_mlp: row %zu of batch %zu is %g\n", row, b, outputs[b][row]);
        return 1;
      }
    }
    std::printf("batch %zu: %td of %zu outputs are active\n", b,
                std::ranges::count_if(outputs[b], [](float each) { return each > 0; }), batch_rows);
  }
  std::printf("async_mlp: all %zu batches correct\n", batch_count);
}
