// Local search: build a small k-d tree with nanoflann and ask for the nearest neighbours.
// needs: libnanoflann-dev
#include <cstddef>
#include <cstdint>
#include <nanoflann.hpp>

struct cloud {
  double points[24][2];
  HD std::size_t kdtree_get_point_count() const { return 24; }
  HD double kdtree_get_pt(std::size_t index, std::size_t axis) const { return points[index][axis]; }
  template <class Box> HD bool kdtree_get_bbox(Box &) const { return false; }
};

HD inline double compute(std::uint32_t i) {
  cloud data;
  std::uint32_t state = i;
  for (auto &point : data.points)
    for (double &x : point)
      x = (state = state * 1664525u + 1013904223u) >> 22;
  using metric = nanoflann::L2_Simple_Adaptor<double, cloud>;
  nanoflann::KDTreeSingleIndexAdaptor<metric, cloud, 2> tree(2, data, {4});
  const double query[2] = {500.5, 480.25};
  std::uint32_t nearest[3];
  double distances[3];
  const std::size_t found = tree.knnSearch(query, 3, nearest, distances);
  return found + distances[0] + 2 * distances[1] + 3 * distances[2];
}
