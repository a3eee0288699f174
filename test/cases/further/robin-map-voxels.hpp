// Point clouds: count points in each voxel with tsl::robin_map, through growth and erasure.
// needs: robin-map-dev
#include <cstdint>
#include <tsl/robin_map.h>

HD inline std::uint64_t compute(std::uint32_t i) {
  tsl::robin_map<std::uint32_t, int> voxels;
  std::uint32_t state = i;
  for (int k = 0; k < 48; ++k) {
    state = state * 1664525u + 1013904223u;
    ++voxels[(state >> 27) * 37];
  }
  for (auto it = voxels.begin(); it != voxels.end();)
    it = it->second == 1 ? voxels.erase(it) : std::next(it);
  std::uint64_t hash = voxels.bucket_count() + voxels.contains(37);
  for (const auto &[voxel, count] : voxels)
    hash = hash * 8191 + voxel * count;
  return hash;
}
