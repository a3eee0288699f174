// All-pairs gravitational accelerations, with bodies staged through shared memory.
#include "port.hpp"

#include <cxo/fp.hpp>

constexpr int BLOCK = 256;

struct alignas(16) float4 {
  float x, y, z, w;
};

// A body is its position in x, y and z and its mass in w. Accelerations are three planes of n.
[[cxo::kernel]] void nbody(int n, float softening, cxo::slice<const float4> bodies,
                           cxo::slice<float> acceleration) {
  static cxo::shared_array<float4, BLOCK> tile;
  const float4 massless = {0.0f, 0.0f, 0.0f, 0.0f};
  int i = cxo::block::id().x * BLOCK + cxo::thread::id().x;
  float4 self = i < n ? bodies[i] : massless;

  float ax = 0.0f, ay = 0.0f, az = 0.0f;
  for (int base = 0; base < n; base += BLOCK) {
    int source = base + cxo::thread::id().x;
    tile[cxo::thread::id().x] = source < n ? bodies[source] : massless;
    cxo::block::sync();
    for (int j = 0; j < BLOCK; ++j) {
      float4 other = tile[j];
      float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
      float inverse = cxo::fp::approx::rsqrt(dx * dx + dy * dy + dz * dz + softening);
      float pull = other.w * inverse * inverse * inverse;
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    cxo::block::sync();
  }
  if (i < n) {
    acceleration[i] = ax;
    acceleration[n + i] = ay;
    acceleration[2 * n + i] = az;
  }
}

static int run() {
  const int n = 100'000;
  const float softening = 1e-3f;
  auto bodies = random_array(n, 1, [](Random &random) {
                  return float4{random.uniform(-1.0f, 1.0f), random.uniform(-1.0f, 1.0f),
                                random.uniform(-1.0f, 1.0f), random.uniform(0.5f, 1.5f) / n};
                }).to_vector();
  DeviceVector<float4> d_bodies(bodies);
  DeviceVector<float> d_acceleration(3 * n);

  float ms = median_ms([&] {
    cxo::launch<nbody>(stream(), {{ceil_div(n, BLOCK)}, {BLOCK}}, n, softening, d_bodies.view(),
                       d_acceleration.view());
  });

  bool ok = matches(d_acceleration, {.abs = 1e-4, .samples = 384}, [&](size_t i) {
    float4 self = bodies[i % n];
    double sum = 0;
    for (float4 other : bodies) {
      double d[] = {other.x - self.x, other.y - self.y, other.z - self.z};
      double squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + softening;
      sum += other.w * d[i / n] / (squared * std::sqrt(squared));
    }
    return sum;
  });
  return report("nbody", ms, ok);
}

static const Port port("nbody", run);
