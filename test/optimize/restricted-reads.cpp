// The read-only cache is not used for what the kernel itself writes.
// RUN: %cxx -O2 %s -o %t
// RUN: %run %t
#include <cxo/cxo.hpp>

#include <numeric>
#include <vector>

constexpr int threads = 64, rounds = 5;

// Each round passes the values on by one thread, and adds the table.
[[cxo::kernel]] void pass_on(const int *__restrict table, int *__restrict values,
                             const int *__restrict cast_away) {
  const int own = cxo::thread::id().x, next = (own + 1) % threads;
  for (int round = 0; round < rounds; ++round) {
    const int a = values[next], b = cast_away[next];
    cxo::block::sync();
    values[own] = a + table[round];
    const_cast<int *>(cast_away)[own] = b + table[round];
    cxo::block::sync();
  }
}

int main() {
  std::vector<int> counting(threads), wanted(threads);
  std::iota(counting.begin(), counting.end(), 0);
  for (int i = 0; i < threads; ++i)
    wanted[i] = (i + rounds) % threads + rounds * (rounds - 1) / 2;
  cxo::stream stream;
  const auto upload = [&] { return cxo::buffer<int>::from_host(stream, counting); };
  auto table = upload(), values = upload(), cast_away = upload();
  cxo::launch<pass_on>(stream, {.block = {threads}}, table, values, cast_away);
  return values.to_vector(stream) != wanted || cast_away.to_vector(stream) != wanted;
}
