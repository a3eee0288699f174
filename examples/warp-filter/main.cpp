// Keeping some elements of an array, with a vote and one atomic for each warp.
#include <cxo/cxo.hpp>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <numeric>
#include <vector>

bool is_prime(unsigned n) {
  for (unsigned d = 2; d * d <= n; ++d)
    if (n % d == 0)
      return false;
  return n >= 2;
}

[[cxo::kernel]] void keep_primes(cxo::slice<const unsigned> in, cxo::slice<unsigned> out,
                                 cxo::slice<unsigned> count) {
  const unsigned *value = in.get(cxo::thread::index_1d());
  const bool keep = value && is_prime(*value);
  const cxo::lane_mask keepers = cxo::warp::ballot(keep);

  unsigned first = 0;
  if (cxo::warp::lane() == 0)
    first = cxo::atomic_ref(count[0]).fetch_add(std::popcount(keepers));
  first = cxo::warp::shuffle(first, 0);
  if (keep)
    out[first + std::popcount(keepers & cxo::warp::lanes_below())] = *value;
}

int main() {
  std::vector<unsigned> values(50'000);
  std::iota(values.begin(), values.end(), 0U);

  cxo::stream stream;
  const auto in = cxo::buffer<unsigned>::from_host(stream, values);
  auto out = cxo::buffer<unsigned>::zeroed(stream, values.size());
  auto count = cxo::buffer<unsigned>::zeroed(stream, 1);
  cxo::launch<keep_primes>(stream, cxo::launch_config::for_elements(in.size()), in, out, count);

  // Warps finish in any order.
  std::vector<unsigned> kept = out.to_vector(stream);
  kept.resize(count.to_vector(stream)[0]);
  std::ranges::sort(kept);
  std::erase_if(values, [](unsigned n) { return !is_prime(n); });
  const bool correct = kept == values;
  std::printf("warp-filter: %zu primes %s\n", kept.size(), correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
