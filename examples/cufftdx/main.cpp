// A cuFFTDx transform inside a cxo kernel: the power spectra of many short signals.
#include <cxo/cxo.hpp>

#include <array>
#include <complex>
#include <cstdio>
#include <numbers>
#include <vector>

// Returns false if it was built without MathDx.
extern "C" [[cxo::device_function]] bool transform(void *values);

constexpr std::size_t length = 16, signals = 4096;
using spectrum = std::array<float, length>;

float sample(std::size_t signal, std::size_t t) {
  return static_cast<float>((signal + t * t) % 11);
}

[[cxo::kernel]] void analyse(cxo::disjoint_slice<spectrum> out) {
  const auto i = cxo::thread::index_1d();
  spectrum *power = out.get(i);
  if (!power)
    return;
  alignas(8) std::complex<float> values[length];
  for (std::size_t t = 0; t < length; ++t)
    values[t] = sample(i, t);
  const bool done = transform(values);
  for (std::size_t f = 0; f < length; ++f)
    (*power)[f] = done ? std::norm(values[f]) : -1;
}

int main() {
  const cxo::device gpu;
  cxo::stream stream(gpu);
  auto out = cxo::buffer<spectrum>::zeroed(stream, signals);
  if (gpu.is_gpu())
    cxo::launch<analyse>(stream, cxo::launch_config::for_elements(signals), out);
  const std::vector<spectrum> found = out.to_vector(stream);
  if (!gpu.is_gpu() || found[0][0] < 0) {
    std::puts("cufftdx: needs a GPU, and MathDx's headers when it is built");
    return 77;
  }

  bool correct = true;
  for (std::size_t i = 0; i < signals; ++i)
    for (std::size_t f = 0; f < length; ++f) {
      std::complex<double> sum;
      for (std::size_t t = 0; t < length; ++t)
        sum += std::polar<double>(sample(i, t), -2 * std::numbers::pi * double(f * t) / length);
      correct &= std::abs(found[i][f] - std::norm(sum)) < 1e-4 * (1 + std::norm(sum));
    }
  std::printf("cufftdx: %zu spectra %s\n", signals, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
