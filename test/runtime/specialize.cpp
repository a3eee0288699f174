// Every specialised form gives the original's results, bit for bit, and sees the same variables.
// REQUIRES: gpu
// RUN: %cxx -O2 %s -o %t.ready
// RUN: %run CXO_SPECIALIZE=trace XDG_CACHE_HOME=/dev/null %t.ready 2>&1 | FileCheck %s --implicit-check-not=DIFFERS -DFORM='ready form'
// RUN: %cxx -O2 %s -o %t.built -DLAUNCH=unforeseen
// RUN: %run CXO_SPECIALIZE=trace XDG_CACHE_HOME=/dev/null %t.built 2>&1 | FileCheck %s --implicit-check-not=DIFFERS -DFORM='; form'
#include <cxo/cxo.hpp>
#include <cxo/fp.hpp>
#include <cxo/grid.hpp>
#include <cxo/specialize.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>

constexpr unsigned count = (1 << 22) + 777;
constexpr auto wide = cxo::launch_config::for_elements(count);

struct steps {
  std::int8_t back;
  std::uint8_t rounds;
  std::int16_t stride;
  float scale;
  std::int64_t far;
  int divisor, mask;
};

[[cxo::kernel]] void integers(steps s, short last, cxo::disjoint_slice<float> out) {
  auto i = cxo::thread::index_1d();
  std::int64_t sum = 0;
  for (int k = s.back; k < s.rounds; ++k) // NOLINT(bugprone-signed-char-misuse)
    for (short j = -3; j > last; --j)
      sum += ((int(i) + k * s.stride + j) / s.divisor & s.mask) + k * s.far % 1000;
  if (float *slot = out.get(i))
    *slot = float(sum) * s.scale + float(cxo::grid::dim().x * cxo::block::dim().x);
}

// The assembler would evaluate these more exactly than the GPU does.
[[cxo::kernel]] void approximations(int n, int rounds, cxo::disjoint_slice<float> out) {
  namespace approx = cxo::fp::approx;
  auto i = cxo::thread::index_1d();
  const float x = float(n) / 37, y = float(i % n + 1);
  const float results[] = {approx::sin(x), approx::log2(x),  approx::rsqrt(x),  approx::div(y, x),
                           std::exp(x),    std::erfc(x / 9), std::pow(x, 1.7f), std::tanh(x / 3)};
  float value = results[i % 8];
  for (int k = 0; k < rounds; ++k)
    value = (k + i) % 2 ? -value : std::sqrt(value * value);
  if (float *slot = out.get(i))
    *slot = value;
}

cxo::device_global<unsigned> launches = 0;
cxo::device_constant<std::array<float, 3>> weights({1, 2, 3});
float offset = 1;
constexpr std::array<int, 7> primes = {2, 3, 5, 7, 11, 13, 17};

[[cxo::kernel]] void variables(unsigned rounds, float speak, cxo::disjoint_slice<float> out) {
  auto i = cxo::thread::index_1d();
  float sum = offset;
  for (unsigned k = 0; k < rounds; ++k)
    sum += weights[k % 3] * float(primes[(i + k) % 7]);
  if (float *slot = out.get(i))
    *slot = sum;
  if (i == 0 && ++launches.get() > 0 && speak > 0)
    std::printf("%s %g\n", rounds % 2 ? "odd" : "even", double(sum));
}

[[cxo::kernel]] void together(unsigned rounds, cxo::slice<float> out) {
  const cxo::slice<float> shared = cxo::dynamic_shared<float>();
  for (std::size_t k = cxo::thread::rank(); k < shared.size(); k += cxo::block::size())
    shared[k] = float(k);
  cxo::grid::sync();
  for (auto i : cxo::thread::grid_stride(out.size())) {
    float sum = 0;
    for (unsigned k = 0; k < rounds; ++k)
      sum += shared[(i + k * rounds) % shared.size()];
    out[i] = sum;
  }
}

[[cxo::kernel]] void gather(int rounds, float shift, cxo::slice<const float> in,
                            cxo::slice<float> out) {
  auto i = cxo::thread::index_1d();
  if (i >= out.size())
    return;
  float sum = 0;
  for (int k = 0; k < rounds; ++k)
    sum += in[(i + k * 33) / rounds + std::size_t(shift * float(i == 3'000'001))];
  out[i] = sum;
}

// The compiler cannot tell what this is given, so the runtime builds the forms.
template <auto Kernel, class... Args>
void unforeseen(cxo::stream &s, cxo::launch_config config, Args &&...args) {
  void (*const start)(cxo::stream &, const cxo::launch_config &, Args &&...) =
      cxo::launch<Kernel, Args...>;
  start(s, config, static_cast<Args &&>(args)...);
}

#ifndef LAUNCH
#define LAUNCH cxo::launch
#endif

cxo::stream stream;
auto out = cxo::buffer<float>::zeroed(stream, count);

// Compares the result of every launch, so that the forms that lose are tested too.
template <class Launch> void compare(const char *name, Launch launch) {
  const auto result = [&] {
    out = cxo::buffer<float>::zeroed(stream, count);
    launch();
    return out.to_vector(stream);
  };
  cxo::enable_specialization(stream.get_device(), false);
  const std::vector<float> wanted = result();
  cxo::enable_specialization(stream.get_device(), true);
  cxo::specialize(stream, [&] {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits must be the same.
    if (std::memcmp(result().data(), wanted.data(), count * sizeof(float)) != 0)
      std::printf("%s DIFFERS\n", name);
  });
  std::printf("%s done\n", name);
}

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);

  // CHECK: kernel 'integers' {{.*}}: kept {{.*}}[[FORM]] 1{{.*}} took
  // CHECK: integers done
  compare("integers", [] {
    LAUNCH<integers>(stream, wide, steps{-2, 3, -300, 0.25f, -(1LL << 40), 7, 1023}, -6, out);
  });

  // CHECK: kernel 'approximations' {{.*}}: kept {{.*}} form 1{{.*}} took
  // CHECK: approximations done
  for (const int n : {59, 101})
    compare("approximations", [&] { LAUNCH<approximations>(stream, wide, n, 4, out); });

  // CHECK: kernel 'variables' {{.*}}: kept {{.*}}[[FORM]] 1{{.*}} took
  // CHECK: variables done
  unsigned expected = 0;
  const auto launch_variables = [&](float speak) {
    LAUNCH<variables>(stream, wide, 21, speak, out);
    ++expected;
  };
  compare("variables", [&] { launch_variables(0); });
  // Each prime meets each weight once: 58 * 60 + 5.
  // CHECK-NEXT: odd 3485
  // CHECK-NEXT: launches missed: 0
  weights.write(stream, {10, 20, 30});
  std::sscanf("5", "%f", &offset); // NOLINT(bugprone-unchecked-*)
  launch_variables(1);
  std::printf("launches missed: %u\n", expected - launches.read(stream));

  // CHECK: kernel 'together' {{.*}}: kept {{.*}} form 1{{.*}} took
  // CHECK: together done
  constexpr std::size_t bytes = 60'000;
  const unsigned blocks = cxo::max_resident_blocks<together>(stream.get_device(), {256}, bytes);
  compare("together", [&] {
    LAUNCH<together>(stream, {.grid = {blocks}, .block = {256}, .shared_bytes = bytes}, 9, out);
  });

  // CHECK: kernel 'gather' {{.*}}: kept {{.*}}[[FORM]] 1{{.*}} took
  // CHECK: gather done
  const auto in = cxo::buffer<float>::from_host(stream, std::vector<float>(count, 1.5f));
  compare("gather", [&] { LAUNCH<gather>(stream, wide, 24, 0.0f, in, out); });
  try {
    LAUNCH<gather>(stream, wide, 24, 1e7f, in, out);
    stream.sync();
  } catch (const cxo::error &thrown) {
    // CHECK-NEXT: kernel 'gather' faulted at {{.*}}specialize.cpp:90 in block (11718, 0, 0), thread (193, 0, 0): index 101250{{..}} is out of bounds for size 4195081
    std::puts(thrown.what());
  }
}
