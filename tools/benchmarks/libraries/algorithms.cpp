// cxo's transform, reduction and scan beside CUB's, on 2^28 random elements.
#include "contest.hpp"

#include <cxo/algorithm.hpp>
#include <cxo/copy.hpp>

#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace {

constexpr int n = 1 << 28;

template <class T> T from_bits(std::uint64_t bits) {
  if constexpr (std::is_floating_point_v<T>)
    return static_cast<T>(static_cast<double>(bits) * 0x1p-63 - 1);
  else if constexpr (std::is_same_v<T, affine>) // An odd scale loses nothing of what came before.
    return {static_cast<std::uint32_t>(bits) | 1, static_cast<std::uint32_t>(bits >> 32)};
  else if constexpr (std::is_same_v<T, tagged>)
    return std::bit_cast<tagged>(bits);
  else
    return static_cast<T>(bits);
}

// SplitMix64.
template <class T> [[cxo::kernel]] void draw(cxo::disjoint_slice<T> out, std::uint64_t seed) {
  const auto i = cxo::thread::index_1d();
  std::uint64_t x = ((seed << 40) + i) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  if (T *slot = out.get(i))
    *slot = from_bits<T>(x ^ x >> 31);
}

template <class T> cxo::buffer<T> random_values(cxo::stream &s, std::uint64_t seed) {
  auto values = cxo::buffer<T>::uninitialized(s, n);
  cxo::launch<draw<T>>(s, cxo::launch_config::for_elements(n), values, seed);
  return values;
}

template <class T> void spoil(cxo::stream &s, cxo::buffer<T> &out) {
  cxo::fill(s, cxo::slice(reinterpret_cast<std::uint8_t *>(out.data()), out.size() * sizeof(T)),
            0xff);
}

//===--- References, which use none of the algorithms ---===//

template <class T> using exact = std::conditional_t<std::is_floating_point_v<T>, double, T>;

// Sums wander to about 10^4, and a float scan rounds at that size some thousands of times.
template <class T> bool agree(T got, exact<T> wanted) {
  if constexpr (std::is_floating_point_v<T>)
    return std::abs(got - wanted) < (sizeof(T) == 4 ? 0.25 : 1e-6);
  else if constexpr (std::is_class_v<T>)
    return std::bit_cast<std::uint64_t>(got) == std::bit_cast<std::uint64_t>(wanted);
  else
    return got == wanted;
}

// The sum of `wrong_in(i)` for each `i` below `count`.
template <class F> std::size_t count_wrong(cxo::stream &s, std::size_t count, F wrong_in) {
  auto total = cxo::buffer<unsigned>::zeroed(s, 1);
  const auto add = [=](cxo::slice<unsigned> sum) {
    if (const std::size_t i = cxo::thread::index_1d(); i < count)
      if (const unsigned wrong = wrong_in(i))
        cxo::atomic_ref(sum[0]) += wrong;
  };
  cxo::launch(s, cxo::launch_config::for_elements(count), add, total);
  return total.to_vector(s)[0];
}

constexpr std::size_t chunk = 2048, chunks = n / chunk;

// The inclusive scan at the end of each chunk. A thread folds a chunk, and the host does the rest.
template <class T, class In, class Op>
std::vector<T> chunk_ends(cxo::stream &s, const cxo::buffer<In> &in, Op op) {
  auto totals = cxo::buffer<T>::uninitialized(s, chunks);
  const auto fold = [op](cxo::slice<const In> all, cxo::disjoint_slice<T> out) {
    const auto i = cxo::thread::index_1d();
    const cxo::slice part = all.subslice(i * chunk, chunk);
    out[i] = std::accumulate(part.begin() + 1, part.end(), static_cast<T>(part[0]),
                             [op](T sum, T next) { return static_cast<T>(op(sum, next)); });
  };
  cxo::launch(s, cxo::launch_config::for_elements(chunks), fold, in, totals);
  std::vector<T> ends = totals.to_vector(s);
  std::partial_sum(ends.begin(), ends.end(), ends.begin(), op);
  return ends;
}

//===--- The cases ---===//

// Doubling is exact, so it does not matter whether the product and the sum are fused.
constexpr scale_and_shift double_and_shift = {2, 0.5};

template <class In, class Peer> void transform(contest &games, const char *name, Peer peer) {
  using T = decltype(double_and_shift(In()));
  cxo::stream &s = games.stream;
  const auto in = random_values<In>(s, 1);
  auto out = cxo::buffer<T>::uninitialized(s, n);
  const auto wrong_at = [given = cxo::slice<const In>(in), got = cxo::slice<const T>(out)](
                            std::size_t i) { return got[i] != double_and_shift(given[i]); };
  games.hold(
      name,
      {{"cxo", [&] { cxo::transform(s, in, out, double_and_shift); }},
       {"CUB", peer(in.data(), out.data(), double_and_shift)}},
      5, [&] { spoil(s, out); }, [&] { return count_wrong(s, n, wrong_at); });
}

void addition(contest &games, const char *name) {
  cxo::stream &s = games.stream;
  const auto left = random_values<float>(s, 1), right = random_values<float>(s, 2);
  auto out = cxo::buffer<float>::uninitialized(s, n);
  const cxo::slice<const float> a = left, b = right, c = out;
  games.hold(
      name,
      {{"cxo", [&] { cxo::transform(s, a, b, out, std::plus<>()); }},
       {"CUB", PEER(games, cub_add_f32, a.data(), b.data(), out.data(), n)}},
      5, [&] { spoil(s, out); },
      [&] { return count_wrong(s, n, [=](std::size_t i) { return c[i] != a[i] + b[i]; }); });
}

template <class In, class T, class Op, class Peer>
void reduction(contest &games, const char *name, Op op, Peer peer) {
  cxo::stream &s = games.stream;
  const auto in = random_values<In>(s, 3);
  auto out = cxo::buffer<T>::uninitialized(s, 1);
  const exact<T> wanted = chunk_ends<exact<T>>(s, in, op).back();
  games.hold(
      name,
      {{"cxo", [&] { cxo::reduce_into(s, in, out, T(), op); }},
       {"CUB", peer(in.data(), out.data())}},
      5, [&] { cxo::fill(s, out, T()); }, [&] { return !agree(out.to_vector(s)[0], wanted); });
}

template <class T, class Op, class Peer>
void scan(contest &games, const char *name, Op op, Peer peer) {
  cxo::stream &s = games.stream;
  const auto in = random_values<T>(s, 4);
  auto out = cxo::buffer<T>::uninitialized(s, n);
  const auto ends = cxo::buffer<exact<T>>::from_host(s, chunk_ends<exact<T>>(s, in, op));
  const auto wrong_in_chunk = [op, given = cxo::slice<const T>(in), got = cxo::slice<const T>(out),
                               before = cxo::slice<const exact<T>>(ends)](std::size_t number) {
    exact<T> sum = number > 0 ? before[number - 1] : exact<T>();
    unsigned wrong = 0;
    for (std::size_t i = number * chunk; i < (number + 1) * chunk; ++i) {
      sum = i > 0 ? static_cast<exact<T>>(op(sum, given[i])) : given[0];
      wrong += !agree(got[i], sum);
    }
    return wrong;
  };
  games.hold(
      name,
      {{"cxo", [&] { cxo::inclusive_scan(s, in, out, op); }}, {"CUB", peer(in.data(), out.data())}},
      5, [&] { spoil(s, out); }, [&] { return count_wrong(s, chunks, wrong_in_chunk); });
}

} // namespace

#define CUB(function)                                                                              \
  [&](auto in, auto out, auto... more) { return PEER(games, function, in, out, n, more...); }

int main(int argc, char **argv) {
  using std::uint32_t, std::uint8_t;
  contest games(argc, argv);
  // cxo gets a closure that it can know nothing about.
  const auto add = [](auto a, auto b) { return a + b; };
  const auto larger = [](uint32_t a, uint32_t b) { return a < b ? b : a; };
  transform<float>(games, "transform a*x+b, float", CUB(cub_transform_f32));
  transform<double>(games, "transform a*x+b, double", CUB(cub_transform_f64));
  transform<uint8_t>(games, "transform a*x+b, uint8 to float", CUB(cub_transform_u8));
  addition(games, "transform x+y, float");
  reduction<float, float>(games, "reduce sum, float", add, CUB(cub_sum_f32));
  reduction<double, double>(games, "reduce sum, double", add, CUB(cub_sum_f64));
  reduction<uint32_t, uint32_t>(games, "reduce max, uint32", larger, CUB(cub_max_u32));
  reduction<uint8_t, uint32_t>(games, "reduce sum, uint8 to uint32", add, CUB(cub_sum_u8));
  reduction<tagged, tagged>(games, "reduce best pair, 8 bytes", best(), CUB(cub_best));
  scan<uint8_t>(games, "scan sum, uint8", add, CUB(cub_scan_u8));
  scan<uint32_t>(games, "scan sum, uint32", add, CUB(cub_scan_u32));
  scan<float>(games, "scan sum, float", add, CUB(cub_scan_f32));
  scan<double>(games, "scan sum, double", add, CUB(cub_scan_f64));
  scan<affine>(games, "scan affine maps, 8 bytes", compose(), CUB(cub_scan_affine));
}
