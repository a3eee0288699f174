// Two reductions over a whole grid in one cooperative launch.
#include <cxo/cxo.hpp>
#include <cxo/reduce.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <vector>

// Every thread of the grid passes a value and gets the result.
template <class Op> double reduce_grid(double value, cxo::slice<double> partials, Op op) {
  value = cxo::block::reduce(value, op);
  if (cxo::thread::rank() == 0)
    partials[cxo::block::rank()] = value;
  cxo::grid::sync();

  value = 0;
  for (std::size_t j = cxo::thread::rank(); j < partials.size(); j += cxo::block::size())
    value = op(value, partials[j]);
  return cxo::block::reduce(value, op);
}

// Takes away the mean, and divides by the largest distance from it.
[[cxo::kernel]] void normalise(cxo::slice<double> values, cxo::slice<double> sums,
                               cxo::slice<double> peaks) {
  double sum = 0, peak = 0;
  for (auto i : cxo::thread::grid_stride(values.size()))
    sum += values[i];
  const double mean = reduce_grid(sum, sums, std::plus()) / static_cast<double>(values.size());

  for (auto i : cxo::thread::grid_stride(values.size()))
    peak = std::max(peak, std::abs(values[i] - mean));
  peak = reduce_grid(peak, peaks, cxo::maximum());

  for (auto i : cxo::thread::grid_stride(values.size()))
    values[i] = (values[i] - mean) / peak;
}

int main() {
  // The mean is 500, and so is the largest distance from it.
  std::vector<double> values(100 * 1001);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<double>(i % 1001);

  // All the blocks must fit on the device at once.
  const cxo::device device;
  const unsigned blocks = std::min(64U, cxo::max_resident_blocks<normalise>(device, {128}));
  cxo::stream stream(device);
  auto data = cxo::buffer<double>::from_host(stream, values);
  auto sums = cxo::buffer<double>::uninitialized(stream, blocks);
  auto peaks = cxo::buffer<double>::uninitialized(stream, blocks);
  cxo::launch<normalise>(stream, {.grid = {blocks}, .block = {128}}, data, sums, peaks);

  for (double &value : values)
    value = (value - 500) / 500;
  const bool correct = data.to_vector(stream) == values;
  std::printf("grid-reduce: %zu values %s\n", values.size(), correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
