// One breadth-first search level: each frontier vertex claims and queues its unvisited neighbours.
#include "port.hpp"

constexpr int BLOCK = 256;
constexpr int UNVISITED = -1;

[[cxo::kernel]] void bfs_step(int frontier_size, int depth, cxo::slice<const int> frontier,
                              cxo::slice<const int> edge_start, cxo::slice<const int> edges,
                              cxo::slice<int> level, cxo::slice<int> next,
                              cxo::slice<int> next_size) {
  int i = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x;
  if (i >= frontier_size)
    return;

  int vertex = frontier[i];
  int end = edge_start[vertex + 1];
  for (int e = edge_start[vertex]; e < end; ++e) {
    int target = edges[e];
    int expected = UNVISITED;
    if (level[target] == UNVISITED &&
        cxo::atomic_ref(level[target])
            .compare_exchange_strong(expected, depth + 1, std::memory_order_relaxed))
      next[cxo::atomic_ref(next_size[0]).fetch_add(1, std::memory_order_relaxed)] = target;
  }
}

static int run() {
  // A random graph in mid-search: an eighth of it is the frontier and an eighth lies behind.
  const int n = 24'000'000, depth = 9;
  Random random(1);
  std::vector<int> edge_start(n + 1), level(n), frontier;
  for (int v = 0; v < n; ++v) {
    edge_start[v + 1] = edge_start[v] + random.uniform(1, 9);
    int group = random.uniform(0, 7);
    level[v] = group < 2 ? depth - group : UNVISITED;
    if (level[v] == depth)
      frontier.push_back(v);
  }
  auto edges = random_array(edge_start[n], 2, 0, n - 1);
  const int frontier_size = int(frontier.size());
  DeviceVector<int> d_frontier(frontier), d_edge_start(edge_start), d_edges(edges);
  DeviceVector<int> d_initial_level(level), d_level(n), d_next(n), d_next_size(1);

  auto reset = [&] {
    d_level.copy_from(d_initial_level);
    d_next_size.zero();
  };
  float ms = median_ms(reset, [&] {
    cxo::launch<bfs_step>(stream(), {{ceil_div(frontier_size, BLOCK)}, {BLOCK}}, frontier_size,
                          depth, d_frontier.view(), d_edge_start.view(), d_edges.view(),
                          d_level.view(), d_next.view(), d_next_size.view());
  });

  std::vector<bool> targeted(n), queued(n);
  for (int v : frontier)
    for (int e = edge_start[v]; e < edge_start[v + 1]; ++e)
      targeted[edges[e]] = true;
  for (int v = 0; v < n; ++v)
    if (targeted[v] && level[v] == UNVISITED)
      level[v] = depth + 1;
  const int reached = int(std::count(level.begin(), level.end(), depth + 1));
  bool ok = matches(d_level, {}, [&](size_t v) { return level[v]; }) &&
            matches(d_next_size, {}, [&](size_t) { return reached; });

  // The queue holds each newly reached vertex once, in any order.
  auto next = d_next.to_host();
  for (int i = 0; i < reached; ++i)
    if (next[i] >= 0 && next[i] < n)
      queued[next[i]] = true;
  for (int v = 0; v < n; ++v)
    ok &= queued[v] == (level[v] == depth + 1);
  return report("bfs_step", ms, ok);
}

static const Port port("bfs_step", run);
