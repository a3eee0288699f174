// Cache simulation: an LRU list with an unordered_map index, and a deque of recent misses.
#include <cstdint>
#include <deque>
#include <list>
#include <unordered_map>

HD inline std::uint64_t compute(std::uint32_t i) {
  std::list<int> lru;
  std::unordered_map<int, std::list<int>::iterator> index;
  std::deque<int> misses;
  std::uint32_t state = i;
  for (int k = 0; k < 40; ++k) {
    const int page = (state = state * 1664525u + 1013904223u) >> 28;
    if (const auto hit = index.find(page); hit != index.end()) {
      lru.splice(lru.begin(), lru, hit->second);
      continue;
    }
    if (lru.size() == 6) {
      index.erase(lru.back());
      lru.pop_back();
    }
    index[page] = lru.insert(lru.begin(), page);
    misses.push_front(page);
    if (misses.size() > 5)
      misses.pop_back();
  }
  std::uint64_t hash = lru.front();
  lru.sort();
  lru.reverse();
  for (int page : lru)
    hash = hash * 17 + page;
  for (int page : misses)
    hash = hash * 19 + page;
  return hash;
}
