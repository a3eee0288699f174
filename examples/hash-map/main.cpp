// A hash map that threads fill with compare-and-swap and search in groups of eight.
#include <cxo/cxo.hpp>
#include <cxo/group.hpp>

#include <atomic>
#include <bit>
#include <cstdio>
#include <random>
#include <unordered_map>
#include <vector>

// Key 0 marks a free slot. The table must always have one.
struct slot {
  unsigned key, count;
};

constexpr unsigned slots = 1 << 14, team_size = 8;

unsigned home_of(unsigned key) { return key * 0x9e3779b1 >> 18; }

[[cxo::kernel]] void count_keys(cxo::slice<const unsigned> keys, cxo::slice<slot> table) {
  for (auto i : cxo::thread::grid_stride(keys.size())) {
    for (unsigned place = home_of(keys[i]);; ++place) {
      slot &candidate = table[place % slots];
      unsigned found = 0;
      cxo::atomic_ref(candidate.key)
          .compare_exchange_strong(found, keys[i], std::memory_order_relaxed);
      if (found == 0 || found == keys[i]) {
        cxo::atomic_ref(candidate.count).fetch_add(1, std::memory_order_relaxed);
        break;
      }
    }
  }
}

// A team reads eight adjacent slots at a time, and votes on what it saw.
[[cxo::kernel]] void look_up(cxo::slice<const slot> table, cxo::slice<unsigned> counts) {
  const cxo::subwarp<team_size> team;
  const auto key = static_cast<unsigned>(cxo::thread::index_1d() / team_size);
  if (key >= counts.size())
    return;
  for (unsigned place = home_of(key);; place += team_size) {
    const slot seen = table[(place + team.rank()) % slots];
    if (const unsigned ends = team.ballot(seen.key == key || seen.key == 0)) {
      const unsigned count = team.shuffle(seen.count, std::countr_zero(ends));
      if (team.rank() == 0)
        counts[key] = count;
      return;
    }
  }
}

int main() {
  constexpr unsigned key_limit = 20'000;
  std::vector<unsigned> keys(24'000);
  std::unordered_map<unsigned, unsigned> wanted;
  std::minstd_rand random;
  for (unsigned &key : keys) {
    key = random() % (key_limit - 1) + 1;
    ++wanted[key];
  }

  cxo::stream stream;
  const auto in = cxo::buffer<unsigned>::from_host(stream, keys);
  auto table = cxo::buffer<slot>::zeroed(stream, slots);
  auto counts = cxo::buffer<unsigned>::uninitialized(stream, key_limit);
  cxo::launch<count_keys>(stream, {.grid = {32}, .block = {256}}, in, table);
  cxo::launch<look_up>(stream, cxo::launch_config::for_elements(key_limit * team_size), table,
                       counts);

  bool correct = true;
  for (unsigned key = 0; const unsigned count : counts.to_vector(stream))
    correct &= count == wanted[key++];
  std::printf("hash-map: %u look-ups %s\n", key_limit, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
