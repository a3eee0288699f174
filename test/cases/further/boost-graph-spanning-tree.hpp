// Network design: a minimum spanning tree of an adjacency list, with Boost.Graph.
// needs: libboost1.81-dev
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/kruskal_min_spanning_tree.hpp>
#include <cstdint>
#include <iterator>
#include <vector>

HD inline std::uint64_t compute(std::uint32_t i) {
  using network =
      boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS, boost::no_property,
                            boost::property<boost::edge_weight_t, int>>;
  constexpr unsigned towns = 7;
  network roads(towns);
  std::uint32_t state = i;
  for (unsigned town = 0; town < towns; ++town)
    for (unsigned hop : {1u, 3u})
      add_edge(town, (town + hop) % towns, int((state = state * 1664525u + 1013904223u) >> 22),
               roads);
  std::vector<network::edge_descriptor> tree;
  boost::kruskal_minimum_spanning_tree(roads, std::back_inserter(tree));
  std::uint64_t hash = 0;
  for (const auto &road : tree)
    hash = hash * 1031 + get(boost::edge_weight, roads, road) + source(road, roads);
  return hash;
}
