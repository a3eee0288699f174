// Routing: Dijkstra with a priority_queue, a set of settled nodes and a multiset of distances.
#include <cstdint>
#include <functional>
#include <iterator>
#include <queue>
#include <set>
#include <utility>
#include <vector>

HD inline std::uint64_t compute(std::uint32_t i) {
  using entry = std::pair<unsigned, unsigned>;
  std::priority_queue<entry, std::vector<entry>, std::greater<>> frontier;
  std::set<unsigned> settled;
  std::multiset<unsigned> distances;
  for (frontier.emplace(0, i % 17); !frontier.empty();) {
    const auto [distance, node] = frontier.top();
    frontier.pop();
    if (!settled.insert(node).second)
      continue;
    distances.insert(distance);
    for (unsigned hop : {1u, 3u, 7u})
      frontier.emplace(distance + 1 + (i * hop + node * node + i / 23) % 23, (node + hop) % 17);
  }
  distances.erase(distances.begin(), distances.lower_bound(10));
  std::uint64_t hash = *std::prev(settled.end());
  for (unsigned distance : distances)
    hash = hash * 101 + distance;
  return hash;
}
