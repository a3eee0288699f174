// The assignment step of k-means: labels each point with its nearest centroid.
#include "port.hpp"

constexpr int BLOCK = 256;
constexpr int MAX_CENTROID_FLOATS = 2048; // the limit on k * dims

// Points are stored one dimension after another, so neighbouring threads read adjacent floats.
[[cxo::kernel]] void kmeans_assign(int n, int dims, int k, cxo::slice<const float> points,
                                   cxo::slice<const float> centroids, cxo::slice<int> labels) {
  static cxo::shared_array<float, MAX_CENTROID_FLOATS> centres;
  for (int j = cxo::thread::id().x; j < k * dims; j += cxo::block::dim().x)
    centres[j] = centroids[j];
  cxo::block::sync();

  int i = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x;
  if (i >= n)
    return;
  int nearest = 0;
  float best = INFINITY;
  for (int c = 0; c < k; ++c) {
    float distance = 0.0f;
    for (int d = 0; d < dims; ++d) {
      float delta = points[d * n + i] - centres[c * dims + d];
      distance += delta * delta;
    }
    if (distance < best) {
      best = distance;
      nearest = c;
    }
  }
  labels[i] = nearest;
}

static int run() {
  const int n = 4'000'000, dims = 16, k = 64;
  auto points = random_array(n * dims, 1, -1.0f, 1.0f);
  auto centroids = random_array(k * dims, 2, -1.0f, 1.0f);
  DeviceVector<float> d_points(points), d_centroids(centroids);
  DeviceVector<int> d_labels(n);

  float ms = median_ms([&] {
    cxo::launch<kmeans_assign>(stream(), {{ceil_div(n, BLOCK)}, {BLOCK}}, n, dims, k,
                               d_points.view(), d_centroids.view(), d_labels.view());
  });

  auto labels = d_labels.to_host();
  bool ok = matches(d_labels, {.samples = 50'000}, [&](size_t i) {
    double distances[k] = {};
    for (int c = 0; c < k; ++c) {
      for (int d = 0; d < dims; ++d) {
        double delta = double(points[d * n + i]) - centroids[c * dims + d];
        distances[c] += delta * delta;
      }
    }
    // Rounding may settle a near tie either way.
    int nearest = int(std::min_element(distances, distances + k) - distances), label = labels[i];
    bool tied = label >= 0 && label < k && distances[label] - distances[nearest] < 1e-5;
    return tied ? label : nearest;
  });
  return report("kmeans_assign", ms, ok);
}

static const Port port("kmeans_assign", run);
